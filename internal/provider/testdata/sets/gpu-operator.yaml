# An add-on for each cluster that opts in, with a chart from one repository and values from another.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: addon
spec:
  generators:
    - clusters:
        selector:
          matchLabels: { enable_gpu_operator: "true" }
  template:
    metadata:
      name: "{{name}}-gpu-operator"
    spec:
      project: default
      destination:
        name: "{{name}}"
        namespace: "{{name}}"
      sources:
        - repoURL: https://charts.example.com
          chart: gpu-operator
          targetRevision: 23.9.1
          helm:
            releaseName: gpu-operator
            ignoreMissingValueFiles: true
            valueFiles:
              - $git/environments/default/addons/gpu-operator/values.yaml
              - $git/environments/{{metadata.labels.environment}}/addons/gpu-operator/values.yaml
        - repoURL: "{{metadata.annotations.addons_repo_url}}"
          targetRevision: main
          ref: git
      syncPolicy:
        automated: {}
