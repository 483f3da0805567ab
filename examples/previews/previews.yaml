apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: previews
spec:
  goTemplate: true
  generators:
    # Files stand in for pull requests, so that the example needs no Git host. A pullRequest generator works alike.
    - git:
        repoURL: ${repo_url}
        revision: main
        files:
          - path: previews/*.yaml
  template:
    metadata:
      name: preview-{{ .path.filename | trimSuffix ".yaml" }}
    spec:
      project: default
      source:
        repoURL: ${repo_url}
        targetRevision: main
        path: chart
        helm:
          valueFiles: ["/previews/{{ .path.filename }}"]
      destination:
        server: https://kubernetes.default.svc
        namespace: preview-{{ .path.filename | trimSuffix ".yaml" }}
      syncPolicy:
        automated:
          prune: true
        syncOptions: [CreateNamespace=true]
