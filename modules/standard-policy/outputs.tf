output "rules" {
  description = "The rules, for a target's `rules`."
  value = concat(
    [argosync_rollout_class.this.rule, argosync_termination_rule.this.rule],
    argosync_drift_policy.this[*].rule,
    [for check in argosync_check.this : check.rule],
    [for freeze in argosync_freeze.this : freeze.rule],
  )
}
