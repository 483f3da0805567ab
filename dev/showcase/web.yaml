apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: web, namespace: argocd}
spec:
  goTemplate: true
  generators:
    - list:
        elements: [{env: dev, cluster: dev-1}, {env: staging, cluster: staging-1}, {env: prod, cluster: prod-1}]
  template:
    metadata:
      name: "web-{{ .env }}"
      labels: {env: "{{ .env }}", cluster: "{{ .cluster }}"}
    spec:
      project: default
      sources:
        - {repoURL: "${charts}", chart: web, targetRevision: "${web}", helm: {valueFiles: [$values/values.yaml]}}
        - {repoURL: "${repository}", targetRevision: main, ref: values}
      destination: {server: https://kubernetes.default.svc, namespace: default}
---
apiVersion: argosync.io/v1alpha1
kind: RolloutClass
metadata: {name: charts}
spec:
  changes: [chart_version]
  onMixed: split
  waves:
    - {name: dev, matchLabels: {env: dev}}
    - {name: staging, matchLabels: {env: staging}}
    - {name: prod, matchLabels: {env: prod}, approval: true}
---
apiVersion: argosync.io/v1alpha1
kind: RolloutClass
metadata: {name: first}
spec: {changes: [create]}
---
apiVersion: argosync.io/v1alpha1
kind: DriftPolicy
metadata: {name: watch}
spec: {mode: warn}
