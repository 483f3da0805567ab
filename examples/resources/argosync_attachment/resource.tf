resource "argosync_rollout_class" "waves" {
  name    = "waves"
  changes = ["any"]
  waves = [
    { name = "dev", match_labels = { env = "dev" } },
    { name = "rest" },
  ]
}

# The set stays its owner's. It gains the waves, and a label for them to select.
resource "argosync_attachment" "legacy" {
  target = { kind = "ApplicationSet", name = "legacy" }
  rules  = [argosync_rollout_class.waves.rule]
  labels = { env = "{{ .env }}" }
}

resource "argosync_termination_rule" "retry" {
  name  = "retry"
  retry = { limit = 2 }
}

resource "argosync_attachment" "billing" {
  target = { kind = "Application", namespace = "team-a", name = "billing" }
  rules  = [argosync_termination_rule.retry.rule]

  enforcement  = "native" # fail the plan if a rule needs the agent
  release_held = false

  timeouts {
    create = "5m"
    update = "5m"
  }
}

output "legacy" {
  value = {
    id          = argosync_attachment.legacy.id
    owner       = argosync_attachment.legacy.owner
    summary     = argosync_attachment.legacy.summary
    patch       = argosync_attachment.legacy.patch
    needs_agent = argosync_attachment.legacy.needs_agent
    hand_edits  = argosync_attachment.legacy.hand_edits
  }
}
