# At most 1% of the requests in the Application's namespace fail.
resource "argosync_check" "errors" {
  name     = "errors"
  endpoint = "metrics" # a name from the agent's --endpoints file
  prometheus = {
    query = "error_ratio{namespace=\"{{ .namespace }}\"}"
    min   = 0
    max   = 0.01
  }
  delay = "7m" # the ratio's range of [5m], one scrape and one evaluation
}

# A smoke test answers {"ok": true} five times, and may fail once.
resource "argosync_check" "smoke" {
  name         = "smoke"
  endpoint     = "tests"
  http         = { path = "/smoke/{{ .name }}", status = 200, jq = ".ok" }
  interval     = "10s"
  passes       = 5
  max_failures = 1
}

# Name the checks in a wave, and pass these to the `rules` of the same target.
output "check_rules" {
  value = [argosync_check.errors.rule, argosync_check.smoke.rule]
}
