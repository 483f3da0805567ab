apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: web
spec:
  goTemplate: true
  generators:
    - list:
        elements:
          - env: dev
          - env: prod
  template:
    metadata:
      name: "web-{{ .env }}"
    spec:
      project: default
      source:
        repoURL: https://charts.example.com
        chart: web
        targetRevision: 1.2.0
      destination:
        server: https://kubernetes.default.svc
        namespace: "web-{{ .env }}"
      syncPolicy:
        automated:
          prune: true
        syncOptions:
          - CreateNamespace=true
