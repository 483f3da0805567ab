# Preview environments. A hung migration ends by itself, a pushed fix does not
# wait for it, and an environment goes a minute after its pull request.

terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

provider "argosync" {}

variable "repo_url" {
  description = "Git repository with a Helm chart in chart/, and a values file for each preview in previews/."
  type        = string
}

resource "argosync_rollout_class" "previews" {
  name          = "previews"
  changes       = ["any", "remove"]
  removal_grace = "1m"
  max_removals  = "100%" # every pull request may close at once
}

resource "argosync_termination_rule" "previews" {
  name      = "previews"
  timeout   = "15m"
  supersede = true
  resources = [{ group = "batch", kind = "Job", status = "Progressing", timeout = "5m" }]
  retry     = { limit = 2 }
}

resource "argosync_application_set" "previews" {
  manifest = templatefile("${path.module}/previews.yaml", { repo_url = var.repo_url })
  rules    = [argosync_rollout_class.previews.rule, argosync_termination_rule.previews.rule]
}
