# An umbrella chart in Git: a dependency bump rolls out in waves, while an edit of the values waits for a person.

terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

variable "repo_url" {
  description = "Git repository with a chart in the folder shop."
  type        = string
}

resource "argosync_rollout_class" "charts" {
  name            = "charts"
  changes         = ["create", "chart_version", "image"]
  inspect_commits = true
  on_mixed        = "split"
  waves           = [for env in ["dev", "staging", "prod"] : { name = env, match_labels = { env = env } }]
}

resource "argosync_change_guard" "data" {
  name          = "data"
  hold          = [{ kind = "PersistentVolumeClaim", actions = ["delete"] }]
  max_deletions = 10
}

resource "argosync_application_set" "shop" {
  manifest = templatefile("${path.module}/shop.yaml", { repo_url = var.repo_url })
  rules    = [argosync_rollout_class.charts.rule, argosync_change_guard.data.rule]
}
