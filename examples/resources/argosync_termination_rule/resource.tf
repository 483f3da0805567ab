resource "argosync_termination_rule" "stuck" {
  name      = "stuck"
  timeout   = "10m"
  supersede = true
  resources = [{ group = "batch", kind = "Job", name = "upgrade-database-*", timeout = "1m" }]
  retry     = { limit = 2, backoff = { duration = "10s", factor = 2, max_duration = "1m" } }
}
