apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: legacy, namespace: argocd}
spec:
  generators: [{list: {elements: []}}]
  template:
    metadata: {name: "legacy-{{env}}"}
    spec:
      project: default
      source: {repoURL: "http://127.0.0.1:1", path: legacy}
      destination: {name: in-cluster}
      syncPolicy: {automated: {prune: true, selfHeal: true}, retry: {limit: 5}, syncOptions: [PruneLast=true]}
