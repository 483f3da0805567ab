# The same roles as deploy/rbac.yaml and deploy/people.yaml, which say what each right is for.
locals {
  cluster_roles = {
    argosync-agent = [
      { group = "argoproj.io", resources = ["applications"], verbs = ["get", "list", "watch", "patch", "delete"] },
      { group = "argoproj.io", resources = ["applicationsets"], verbs = ["list", "watch", "patch"] },
      { group = "argoproj.io", resources = ["appprojects"], verbs = ["list", "watch"] },
      { group = "", resources = ["events"], verbs = ["create", "patch"] },
    ]
    argosync-viewer = [
      { group = "argoproj.io", resources = ["applications", "applicationsets", "appprojects"], verbs = ["list", "watch"] },
    ]
  }

  roles = {
    argosync-agent = [
      { group = "", resources = ["configmaps"], verbs = ["list", "watch", "create", "update", "delete"] },
      { group = "coordination.k8s.io", resources = ["leases"], verbs = ["get", "create", "update"] },
    ]
    argosync-viewer = [
      { group = "", resources = ["configmaps"], verbs = ["list", "watch"] },
      { group = "coordination.k8s.io", resources = ["leases"], verbs = ["list"] },
    ]
    argosync-operator = [
      { group = "", resources = ["configmaps"], verbs = ["get", "list", "watch", "create", "update"] },
      { group = "coordination.k8s.io", resources = ["leases"], verbs = ["list"] },
    ]
  }
}

resource "kubernetes_service_account_v1" "agent" {
  metadata {
    name      = local.name
    namespace = local.namespace
  }
}

resource "kubernetes_cluster_role_v1" "this" {
  for_each = local.cluster_roles

  metadata {
    name = each.key
  }

  dynamic "rule" {
    for_each = each.value
    content {
      api_groups = [rule.value.group]
      resources  = rule.value.resources
      verbs      = rule.value.verbs
    }
  }
}

resource "kubernetes_role_v1" "this" {
  for_each = local.roles

  metadata {
    name      = each.key
    namespace = local.namespace
  }

  dynamic "rule" {
    for_each = each.value
    content {
      api_groups = [rule.value.group]
      resources  = rule.value.resources
      verbs      = rule.value.verbs
    }
  }
}

resource "kubernetes_cluster_role_binding_v1" "agent" {
  metadata {
    name = local.name
  }

  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = kubernetes_cluster_role_v1.this[local.name].metadata[0].name
  }

  subject {
    kind      = "ServiceAccount"
    name      = kubernetes_service_account_v1.agent.metadata[0].name
    namespace = local.namespace
  }
}

resource "kubernetes_role_binding_v1" "agent" {
  metadata {
    name      = local.name
    namespace = local.namespace
  }

  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = kubernetes_role_v1.this[local.name].metadata[0].name
  }

  subject {
    kind      = "ServiceAccount"
    name      = kubernetes_service_account_v1.agent.metadata[0].name
    namespace = local.namespace
  }
}
