# Every change goes to dev, then to the rest. Argo CD enforces this by itself.
resource "argosync_rollout_class" "everything" {
  name    = "everything"
  changes = ["any"]
  waves = [
    { name = "dev", match_labels = { env = "dev" } },
    { name = "rest", max_update = "25%" },
  ]
}

# Chart upgrades roll out by themselves, while values wait for a person. This needs the agent.
resource "argosync_rollout_class" "charts" {
  name     = "charts"
  changes  = ["create", "chart_version"]
  on_mixed = "split"
  waves = [
    { name = "dev", match_labels = { env = "dev" } },
    { name = "staging", match_labels = { env = "staging" }, soak = "10m" },
    { name = "prod", match_labels = { env = "prod" }, max_update = "25%", approval = true },
  ]
}
