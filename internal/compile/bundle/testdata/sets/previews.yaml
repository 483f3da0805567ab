apiVersion: v1
kind: Namespace
metadata:
  name: previews
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: previews
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - pullRequest:
        gitea: {owner: shop, repo: web, api: "https://git.example.com"}
        requeueAfterSeconds: 60
  ignoreApplicationDifferences:
    - jsonPointers: [/spec/source/targetRevision]
  template:
    metadata:
      name: web-{{ .number }}
    spec:
      project: previews
      source:
        repoURL: https://git.example.com/shop/web.git
        targetRevision: "{{ .head_sha }}"
        path: deploy
      destination: {name: in-cluster, namespace: previews}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        retry: {limit: 5, refresh: true}
  templatePatch: |
    metadata:
      annotations:
        {{- range .labels }}
        example.com/{{ . }}: "true"
        {{- end }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: gateway
spec:
  project: previews
  source: {repoURL: "https://git.example.com/shop/gateway.git", path: ., directory: {recurse: true}}
  destination: {name: in-cluster, namespace: previews}
  ignoreDifferences:
    - {kind: Secret, jsonPointers: [/data]}
