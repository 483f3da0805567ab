apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  chartVersion: {{ quote .Chart.Version }}
  message: {{ quote .Values.message }}
  image: {{ quote .Values.image }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  progressDeadlineSeconds: {{ .Values.progressDeadlineSeconds }}
  selector:
    matchLabels:
      app: {{ quote .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ quote .Release.Name }}
      annotations:
        chartVersion: {{ quote .Chart.Version }}
        message: {{ quote .Values.message }}
    spec:
      containers:
        - name: app
          image: {{ quote .Values.image }}
{{- with .Values.hook.image }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-hook
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: {{ $.Values.hook.deletePolicy | default "BeforeHookCreation" }}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: hook
          image: {{ quote . }}
{{- end }}
