{{- /* The same as deploy/rbac.yaml, which says what each right is for. */ -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: argosync-agent
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "argosync.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argosync-agent{{ include "argosync.suffix" . }}
  labels: {{- include "argosync.labels" . | nindent 4 }}
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [applicationsets]
    verbs: [list, watch, patch]
  - apiGroups: [argoproj.io]
    resources: [appprojects]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argosync-agent{{ include "argosync.suffix" . }}
  labels: {{- include "argosync.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: argosync-agent{{ include "argosync.suffix" . }}
subjects:
  - kind: ServiceAccount
    name: argosync-agent
    namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argosync-agent
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "argosync.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch, create, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argosync-agent
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "argosync.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: argosync-agent
subjects:
  - kind: ServiceAccount
    name: argosync-agent
    namespace: {{ quote .Release.Namespace }}
