# An Application for each folder in Git. A renamed folder deletes no object, and a deleted one goes after a grace.

terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

variable "repo_url" {
  description = "Git repository with a folder of manifests for each app in apps/."
  type        = string
}

resource "argosync_rollout_class" "apps" {
  name    = "apps"
  changes = ["create", "manifests", "remove"]
}

resource "argosync_application_set" "apps" {
  manifest = templatefile("${path.module}/apps.yaml", { repo_url = var.repo_url })
  rules    = [argosync_rollout_class.apps.rule]
}
