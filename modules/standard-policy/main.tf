resource "argosync_rollout_class" "this" {
  name    = "${var.name}-rollout"
  changes = var.automatic_changes

  degraded_grace = var.degraded_grace
  waves = [
    for environment in var.environments :
    merge(environment, { match_labels = { (var.environment_label) = environment.name } })
  ]
}

resource "argosync_termination_rule" "this" {
  name      = "${var.name}-termination"
  timeout   = var.sync_timeout
  supersede = true
  retry     = { limit = var.retries }
}

resource "argosync_drift_policy" "this" {
  count = var.drift == "off" ? 0 : 1

  name = "${var.name}-drift"
  mode = var.drift
  ignore = [
    for kind in ["Deployment", "StatefulSet"] :
    { group = "apps", kind = kind, json_pointers = ["/spec/replicas"] } if var.ignore_replicas
  ]
}
