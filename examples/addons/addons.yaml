apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: addons
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - list:
              elements: ${jsonencode([for addon, version in versions : { addon = addon, version = version }])}
          # A real fleet has a clusters generator here.
          - list:
              elements: [{ env: dev }, { env: staging }, { env: prod }]
  template:
    metadata:
      name: "{{ .addon }}-{{ .env }}"
      labels:
        addon: "{{ .addon }}"
        env: "{{ .env }}"
    spec:
      project: default
      source:
        repoURL: ${chart_url}
        chart: "{{ .addon }}"
        targetRevision: "{{ .version }}"
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{ .addon }}-{{ .env }}"
      syncPolicy:
        syncOptions: [CreateNamespace=true]
