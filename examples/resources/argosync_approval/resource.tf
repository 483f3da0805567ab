resource "argosync_approval" "prod" {
  name      = "prod"
  wave      = "prod"
  source    = "web" # the chart; needed if the wave deploys several
  revisions = ["1.1.0"]
  reason    = "CHG-1234"
}

# Pass this to the `rules` of a target.
output "approval_rule" {
  value = argosync_approval.prod.rule
}
