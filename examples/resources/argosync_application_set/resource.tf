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

  enforcement         = "native" # fail the plan if a rule needs the agent
  deletion_protection = true
  release_held        = false

  wait = true
  timeouts {
    create = "30m"
    update = "30m"
    delete = "10m"
  }
}

output "web" {
  value = {
    id          = argosync_application_set.web.id
    namespace   = argosync_application_set.web.namespace
    summary     = argosync_application_set.web.summary
    patch       = argosync_application_set.web.patch
    needs_agent = argosync_application_set.web.needs_agent
    hand_edits  = argosync_application_set.web.hand_edits
  }
}
