# What `make demo` applies: chart upgrades roll out in waves while values wait for a person.

terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

# The address and the token come from ARGOCD_SERVER and ARGOCD_AUTH_TOKEN.
provider "argosync" {}

variable "chart_url" {
  description = "Helm repository with the chart \"web\"."
  type        = string
}

variable "values_url" {
  description = "Git repository with a values.yaml on its main branch."
  type        = string
}

locals {
  dev     = { name = "dev", match_labels = { env = "dev" } }
  staging = { name = "staging", match_labels = { env = "staging" } }
  prod    = { name = "prod", match_labels = { env = "prod" } }
}

resource "argosync_rollout_class" "first" {
  name    = "first"
  changes = ["create"]
  waves   = [local.dev, local.staging, local.prod]
}

resource "argosync_rollout_class" "charts" {
  name     = "charts"
  changes  = ["chart_version"]
  on_mixed = "split"
  waves    = [local.dev, local.staging, merge(local.prod, { approval = true })]
}

resource "argosync_termination_rule" "stuck" {
  name      = "stuck"
  timeout   = "10m"
  supersede = true
}

resource "argosync_drift_policy" "heal" {
  name = "heal"
  mode = "correct"
}

resource "argosync_application_set" "web" {
  manifest = templatefile("${path.module}/web.yaml", { chart_url = var.chart_url, values_url = var.values_url })
  rules = [
    argosync_rollout_class.first.rule,
    argosync_rollout_class.charts.rule,
    argosync_termination_rule.stuck.rule,
    argosync_drift_policy.heal.rule,
  ]
}
