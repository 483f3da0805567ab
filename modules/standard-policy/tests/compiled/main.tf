# Compiles rules into a small set.
terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

variable "rules" {
  type = list(string)
}

data "argosync_compiled" "web" {
  rules = var.rules
  manifest = yamlencode({
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "ApplicationSet"
    metadata   = { name = "web" }
    spec = {
      generators = [{ list = { elements = [for env in ["dev", "staging", "prod"] : { env = env }] } }]
      template = {
        metadata = { name = "web-{{env}}", labels = { env = "{{env}}", addon = "web" } }
        spec = {
          project     = "default"
          source      = { repoURL = "https://git.example.com/web.git", path = "." }
          destination = { name = "{{env}}", namespace = "web" }
        }
      }
    }
  })
}
