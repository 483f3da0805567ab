# The sandbox has one cluster, so a label stands in for each of a fleet's.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: "${set}", namespace: argocd}
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - list: {elements: [${addons}]}
          - list: {elements: [${clusters}]}
  template:
    metadata:
      name: "{{ .addon }}-{{ .cluster }}"
      labels: {addon: "{{ .addon }}", env: "{{ .env }}", cluster: "{{ .cluster }}"}
    spec:
      project: default
      source: {repoURL: "${charts}", chart: "{{ .addon }}", targetRevision: "{{ .version }}"}
      destination: {server: https://kubernetes.default.svc, namespace: default}
      syncPolicy: {retry: {limit: 0}}
---
apiVersion: argosync.io/v1alpha1
kind: RolloutClass
metadata: {name: charts}
spec:
  changes: [chart_version]
  groupBy: [addon]
  waves:
    - {name: dev, matchLabels: {env: dev}, checks: [smoke], soak: 45m}
    - {name: staging, matchLabels: {env: staging}}
    - {name: prod, matchLabels: {env: prod}, maxUpdate: 25%}
---
apiVersion: argosync.io/v1alpha1
kind: RolloutClass
metadata: {name: first}
spec: {changes: [create]}
---
apiVersion: argosync.io/v1alpha1
kind: Check
metadata: {name: smoke}
spec: {endpoint: tests, http: {path: /index.yaml}, interval: 10s, passes: 2}
---
apiVersion: argosync.io/v1alpha1
kind: Freeze
metadata: {name: launch}
spec: {from: "${from}", until: "${until}", waves: [prod], reason: Product launch}
