resource "argosync_rollout_class" "waves" {
  name    = "waves"
  changes = ["any"]
  waves = [
    { name = "dev", match_labels = { env = "dev" } },
    { name = "prod", match_labels = { env = "prod" } },
  ]
}

resource "argosync_application_set" "web" {
  manifest = file("${path.module}/web.yaml")
  rules    = [argosync_rollout_class.waves.rule]
  labels   = { env = "{{ .env }}" }

  deletion_protection = true

  wait = true
  timeouts {
    create = "30m"
    update = "30m"
  }
}
