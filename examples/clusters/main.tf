# Add-ons come up in order on each enrolled cluster, and go in reverse before the cluster does.

terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

variable "chart_url" {
  description = "Helm repository with the charts \"network\" and \"ingress\"."
  type        = string
}

variable "clusters" {
  description = "The clusters that get the add-ons, by their names in Argo CD."
  type        = set(string)
}

resource "argosync_rollout_class" "addons" {
  name    = "addons"
  changes = ["create", "chart_version"]
}

resource "argosync_application_dependency" "network" {
  name        = "network"
  requires    = [{ application_set = "network" }]
  same_labels = ["cluster"]
}

resource "argosync_application_set" "network" {
  manifest = templatefile("${path.module}/addon.yaml", { name = "network", chart_url = var.chart_url })
  rules    = [argosync_rollout_class.addons.rule]
}

resource "argosync_application_set" "ingress" {
  manifest   = templatefile("${path.module}/addon.yaml", { name = "ingress", chart_url = var.chart_url })
  rules      = [argosync_rollout_class.addons.rule, argosync_application_dependency.network.rule]
  depends_on = [argosync_application_set.network]
}

resource "argosync_enrollment" "this" {
  for_each = var.clusters

  cluster    = each.key
  labels     = { addons = "on" }
  depends_on = [argosync_application_set.network, argosync_application_set.ingress]
}
