resource "argosync_freeze" "holidays" {
  name   = "holidays"
  from   = "2026-12-23T00:00:00Z"
  until  = "2027-01-04T00:00:00Z"
  waves  = ["prod"]
  reason = "Year end"
}

# Pass this to the `rules` of a target.
output "freeze_rule" {
  value = argosync_freeze.holidays.rule
}
