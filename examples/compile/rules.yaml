# yaml-language-server: $schema=../../schema/rules.json
apiVersion: argosync.io/v1alpha1
kind: RolloutClass
metadata:
  name: infra
spec:
  changes: [create, chart_version, image]
  waves:
    - name: dev
      matchLabels: {env: dev}
      soak: 10m
    - name: prod
      matchLabels: {env: prod}
      maxUpdate: 25%
      approval: true
---
apiVersion: argosync.io/v1alpha1
kind: ApplicationDependency
metadata:
  name: after-db
spec:
  requires:
    - applicationSet: db
  sameLabels: [env]
---
apiVersion: argosync.io/v1alpha1
kind: ResourceDependency
metadata:
  name: schema-first
spec:
  resource: Deployment/api
  requires: [Job/migrate]
---
apiVersion: argosync.io/v1alpha1
kind: TerminationRule
metadata:
  name: stuck
spec:
  timeout: 10m
  supersede: true
  retry: {limit: 2}
---
apiVersion: argosync.io/v1alpha1
kind: DriftPolicy
metadata:
  name: heal
spec:
  mode: correct
  ignore:
    - group: apps
      kind: Deployment
      jsonPointers: [/spec/replicas]
