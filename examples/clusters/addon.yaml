apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: ${name}
spec:
  goTemplate: true
  generators:
    - clusters:
        selector:
          matchLabels: { addons: "on" }
  template:
    metadata:
      name: ${name}-{{ .nameNormalized }}
      labels:
        cluster: "{{ .nameNormalized }}"
    spec:
      project: default
      source:
        repoURL: ${chart_url}
        chart: ${name}
        targetRevision: 1.*
        helm:
          releaseName: ${name}
      destination:
        server: "{{ .server }}"
        namespace: ${name}
      syncPolicy:
        syncOptions: [CreateNamespace=true]
