apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: web
spec:
  goTemplate: true
  generators:
    - list:
        elements: [{ env: dev }, { env: staging }, { env: prod }]
  template:
    metadata:
      name: web-{{ .env }}
      labels:
        env: "{{ .env }}"
    spec:
      project: default
      sources:
        - repoURL: ${chart_url}
          chart: web
          targetRevision: 1.*
          helm:
            valueFiles: [$values/values.yaml]
        - repoURL: ${values_url}
          targetRevision: main
          ref: values
      destination:
        server: https://kubernetes.default.svc
        namespace: web-{{ .env }}
      syncPolicy:
        syncOptions: [CreateNamespace=true]
