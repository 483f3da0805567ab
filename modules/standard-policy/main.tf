resource "argosync_rollout_class" "this" {
  name    = "${var.name}-rollout"
  changes = var.automatic_changes

  degraded_grace = var.degraded_grace
  group_by       = var.group_by
  on_failure     = var.on_failure
  on_newer       = var.on_newer
  removal_grace  = var.removal_grace
  max_removals   = var.max_removals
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

resource "argosync_check" "this" {
  for_each = var.checks

  name         = each.key
  endpoint     = each.value.endpoint
  prometheus   = each.value.prometheus
  http         = each.value.http
  delay        = each.value.delay
  interval     = each.value.interval
  passes       = each.value.passes
  max_failures = each.value.max_failures
}

resource "argosync_freeze" "this" {
  for_each = var.freezes

  name   = each.key
  from   = each.value.from
  until  = each.value.until
  waves  = each.value.environments
  reason = each.value.reason
}
