terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

provider "argosync" {}

variable "chart" {
  type = object({ repository = string, name = string, version = string, values = optional(any, {}) })
}

resource "argosync_rollout_class" "charts" {
  name     = "charts"
  changes  = ["create", "chart_version"]
  on_mixed = "split"
  waves = [
    { name = "dev", match_labels = { env = "dev" } },
    { name = "prod", match_labels = { env = "prod" }, approval = true },
  ]
}

resource "argosync_application_set" "trial" {
  rules = [argosync_rollout_class.charts.rule]
  manifest = yamlencode({
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "ApplicationSet"
    metadata   = { name = "trial" }
    spec = {
      goTemplate = true
      generators = [{ list = { elements = [{ env = "dev" }, { env = "prod" }] } }]
      template = {
        metadata = { name = "trial-{{ .env }}", labels = { env = "{{ .env }}" } }
        spec = {
          project = "default"
          source = {
            repoURL        = var.chart.repository
            chart          = var.chart.name
            targetRevision = var.chart.version
            helm           = { valuesObject = var.chart.values }
          }
          destination = { server = "https://kubernetes.default.svc", namespace = "trial-{{ .env }}" }
          syncPolicy  = { syncOptions = ["CreateNamespace=true"] }
        }
      }
    }
  })
}
