locals {
  more_rules  = [argosync_check.errors.rule, argosync_change_guard.data.rule]
  sync_policy = { automated = { prune = true } }
}

resource "argosync_rollout_class" "charts" {
  waves = [merge(local.dev, { checks = ["errors"] }), merge(local.prod, { approval = true })]
}
