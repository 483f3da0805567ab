# Objects that Kubernetes defaults, normalises or adds to. Each has a label that the values change.
{{- define "meta" }}
metadata:
  name: store
  creationTimestamp: null
  labels: {message: {{ quote .Values.message }}, empty: ""}
  annotations: {}
{{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
{{- template "meta" . }}
spec:
  serviceName: store
  updateStrategy: {}
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}, creationTimestamp: null}
    spec:
      hostNetwork: false
      serviceAccountName: store
      securityContext: {}
      tolerations: []
      containers:
        - name: store
          image: store:1
          args: [serve, --port=53]
          env:
            - {name: EMPTY, value: ""}
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          ports:
            - {name: udp, containerPort: 53, protocol: UDP}
            - {name: tcp, containerPort: 54}
          resources: {requests: {cpu: 1000m, memory: 1024Mi}, limits: {cpu: 1.5}}
          readinessProbe: {httpGet: {port: tcp}, initialDelaySeconds: 0}
          volumeMounts: [{name: data, mountPath: /data, readOnly: false}]
      volumes: [{name: scratch, emptyDir: {}}, {name: login, secret: {secretName: store}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}
---
apiVersion: v1
kind: Service
{{- template "meta" . }}
spec:
  type: NodePort
  selector: {app: store}
  ports:
    - {name: udp, port: 53, protocol: UDP}
    - {name: tcp, port: 53, targetPort: tcp, nodePort: null}
---
apiVersion: v1
kind: ServiceAccount
{{- template "meta" . }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{- template "meta" . }}
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{- template "meta" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: store}
subjects: [{kind: ServiceAccount, name: store, apiGroup: ""}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{- template "meta" . }}
spec:
  podSelector: {}
  ingress: [{}, {ports: [{port: 53}]}]
---
apiVersion: batch/v1
kind: CronJob
{{- template "meta" . }}
spec:
  schedule: "0 0 1 1 *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: tidy, image: tidy, resources: {}}]}}}}
---
apiVersion: v1
kind: Secret
{{- template "meta" . }}
data: {user: c3RvcmU=, blank: ""}
stringData: {host: store}
