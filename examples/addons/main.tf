# A fleet of add-ons. Each rolls out by itself, is checked on its way, and is rolled back if it fails.

terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

provider "argosync" {}

variable "chart_url" {
  description = "Helm repository with a chart for each add-on."
  type        = string
}

variable "versions" {
  description = "The chart version of each add-on."
  type        = map(string)
}

variable "pace" {
  description = "How long staging soaks, how long after Healthy a check is first read, and how often after that."
  type        = object({ soak = string, delay = optional(string), interval = string })
  default     = { soak = "10m", delay = "7m", interval = "30s" }
}

resource "argosync_check" "errors" {
  name       = "errors"
  endpoint   = "metrics"
  prometheus = { query = "error_ratio{namespace=\"{{ .namespace }}\"}", max = 0.01 }
  delay      = var.pace.delay
  interval   = var.pace.interval
}

resource "argosync_rollout_class" "charts" {
  name       = "charts"
  changes    = ["create", "chart_version"]
  on_mixed   = "split"
  group_by   = ["addon"]
  on_failure = "rollback"
  waves = [
    { name = "dev", match_labels = { env = "dev" } },
    { name = "staging", match_labels = { env = "staging" }, checks = ["errors"], soak = var.pace.soak },
    { name = "prod", match_labels = { env = "prod" }, max_update = "25%", max_failures = "10%" },
  ]
}

resource "argosync_application_set" "addons" {
  manifest = templatefile("${path.module}/addons.yaml", { chart_url = var.chart_url, versions = var.versions })
  rules    = [argosync_rollout_class.charts.rule, argosync_check.errors.rule]
}
