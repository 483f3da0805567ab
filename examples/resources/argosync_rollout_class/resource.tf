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

# Images go to the canaries first. This needs the agent.
resource "argosync_rollout_class" "images" {
  name       = "images"
  changes    = ["image"]
  sync       = "automatic"
  image_keys = ["image.tag", "sidecar.version"]

  inspect_commits = true # also when a bot commits them
  degraded_grace  = "5m"

  waves = [
    { name = "canary", match_expressions = [{ key = "ring", operator = "In", values = ["0", "1"] }] },
    { name = "rest" },
  ]
}

# A commit that changes only dashboards ships at once. This needs the agent.
resource "argosync_rollout_class" "dashboards" {
  name  = "dashboards"
  paths = ["**/dashboards/*.json"]
}

# Each add-on rolls out by itself, and goes back if it fails. This needs the agent, and an argosync_check named errors.
resource "argosync_rollout_class" "addons" {
  name       = "addons"
  changes    = ["create", "chart_version"]
  group_by   = ["addon"]
  on_failure = "rollback"
  on_newer   = "finish"
  waves = [
    { name = "staging", match_labels = { env = "staging" }, checks = ["errors"], soak = "10m" },
    { name = "prod", match_labels = { env = "prod" }, max_update = "25%", max_failures = "10%" },
  ]
}

# An Application that the set no longer generates goes after an hour, unless more than five go at once. This needs the agent.
resource "argosync_rollout_class" "removals" {
  name          = "removals"
  changes       = ["remove"]
  removal_grace = "1h"
  max_removals  = "5"
}

# Pass this to the `rules` of a target. Classes on one target must share their waves.
output "chart_rule" {
  value = argosync_rollout_class.charts.rule
}
