apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
spec:
  goTemplate: true
  generators:
    - list:
        elements: [{ env: dev }, { env: staging }, { env: prod }]
  template:
    metadata:
      name: shop-{{ .env }}
      labels:
        env: "{{ .env }}"
    spec:
      project: default
      source:
        repoURL: ${repo_url}
        targetRevision: main
        path: shop
      destination:
        server: https://kubernetes.default.svc
        namespace: shop-{{ .env }}
      syncPolicy:
        syncOptions: [CreateNamespace=true]
