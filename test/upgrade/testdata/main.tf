# Every release applies this, so it uses only what the oldest one knows.

terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

provider "argosync" {}

variable "name" { type = string }
variable "chart_url" { type = string }
variable "values_url" { type = string }
variable "sets" { type = map(object({ envs = list(string), syncOptions = list(string) })) }

variable "automatic" {
  type    = list(string)
  default = ["chart_version"]
}

locals {
  dev  = { name = "dev", match_labels = { env = "dev" } }
  prod = { name = "prod", match_labels = { env = "prod" } }

  more_rules  = []
  sync_policy = {}
}

resource "argosync_rollout_class" "first" {
  name    = "first"
  changes = ["create"]
  waves   = [local.dev, local.prod]
}

resource "argosync_rollout_class" "charts" {
  name     = "charts"
  changes  = var.automatic
  on_mixed = "split"
  waves    = [local.dev, merge(local.prod, { approval = true })]
}

resource "argosync_drift_policy" "heal" {
  name = "heal"
  mode = "correct"
}

resource "argosync_application_set" "set" {
  for_each = var.sets
  rules    = concat([argosync_rollout_class.first.rule, argosync_rollout_class.charts.rule, argosync_drift_policy.heal.rule], local.more_rules)
  manifest = yamlencode({
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "ApplicationSet"
    metadata   = { name = "${var.name}-${each.key}", labels = { shard = var.name } }
    spec = {
      goTemplate = true
      generators = [{ list = { elements = [for env in each.value.envs : { env = env }] } }]
      template = {
        metadata = { name = "${var.name}-${each.key}-{{ .env }}", labels = { env = "{{ .env }}" } }
        spec = {
          project = "default"
          sources = [
            { repoURL = var.chart_url, chart = var.name, targetRevision = "1.*", helm = { valueFiles = ["$values/values.yaml"] } },
            { repoURL = var.values_url, targetRevision = "main", ref = "values" },
          ]
          destination = { server = "https://kubernetes.default.svc", namespace = var.name }
          syncPolicy  = merge(local.sync_policy, { syncOptions = each.value.syncOptions })
        }
      }
    }
  })
}
