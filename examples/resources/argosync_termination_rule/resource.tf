resource "argosync_termination_rule" "stuck" {
  name      = "stuck"
  timeout   = "10m"
  supersede = true
  resources = [
    { group = "batch", kind = "Job", name = "upgrade-database-*", timeout = "1m" },
    { kind = "Deployment", namespace = "preview-*", status = "Degraded", timeout = "30s" },
  ]
  retry = { limit = 2, backoff = { duration = "10s", factor = 2, max_duration = "1m" } }
}

# Pass this to the `rules` of a target.
output "stuck_rule" {
  value = argosync_termination_rule.stuck.rule
}
