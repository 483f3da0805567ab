apiVersion: v1
kind: ServiceAccount
metadata:
  name: argosync-agent
  namespace: argosync
---
# Cluster-wide, because Applications and sets can live in any namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argosync-agent
rules:
  # Patches start and end syncs, request refreshes, and write annotations. Deletes are removals.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [applicationsets]
    verbs: [list, watch, patch]
  # Projects hold the sync windows.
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
  name: argosync-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: argosync-agent
subjects:
  - kind: ServiceAccount
    name: argosync-agent
    namespace: argosync
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argosync-agent
  namespace: argosync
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
  namespace: argosync
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: argosync-agent
subjects:
  - kind: ServiceAccount
    name: argosync-agent
    namespace: argosync
