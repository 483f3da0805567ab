apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: web
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - list:
        elements:
          - env: dev
          - env: prod
  template:
    metadata:
      name: web-{{.env}}
      labels:
        env: "{{.env}}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/web.git
        path: overlays/{{.env}}
        kustomize: {}
      destination:
        server: https://kubernetes.default.svc
        namespace: web-{{.env}}
      syncPolicy:
        automated:
          prune: true
