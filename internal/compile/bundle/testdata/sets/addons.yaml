# One chart for each cluster, with values from Git.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: metrics
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  syncPolicy: {preserveResourcesOnDeletion: true}
  generators:
    - merge:
        mergeKeys: [server]
        generators:
          - clusters:
              values: &defaults {chart: metrics, version: "3.10"}
          - clusters:
              selector: {matchLabels: {env: dev}}
              values:
                <<: *defaults
                version: 3.11.0
  template:
    metadata:
      name: "{{name}}-{{values.chart}}"
      labels:
        env: "{{metadata.labels.env}}"
    spec:
      project: default
      sources:
        - {repoURL: "https://git.example.com/fleet.git", ref: values}
        - repoURL: https://charts.example.com
          chart: "{{values.chart}}"
          targetRevision: "{{values.version}}"
          helm:
            valueFiles: ["$values/{{name}}/values.yaml"]
            valuesObject: {replicas: 0, tolerations: [], limits: null, ratio: 0.5, enabled: off}
            values: |
              # Kept as text.
              cluster: {{name}}
      destination: {server: "{{server}}", namespace: metrics}
      syncPolicy:
        automated: {}
        syncOptions: [CreateNamespace=true]
