resource "argosync_application_dependency" "api_after_db" {
  name        = "api-after-db"
  application = { match_labels = { tier = "api" } }
  requires    = [{ match_labels = { tier = "db" } }]
  teardown    = "reverse"
}

# All but the databases wait for the operators of their own cluster, from another set. This needs the agent.
resource "argosync_application_dependency" "after_operators" {
  name        = "after-operators"
  application = { match_expressions = [{ key = "tier", operator = "NotIn", values = ["db"] }] }
  requires    = [{ application_set = "operators" }]
  same_labels = ["cluster"]
}

# Every Application waits for one that stands alone. This needs the agent.
resource "argosync_application_dependency" "after_vault" {
  name     = "after-vault"
  requires = [{ application = "vault" }]
}

# Pass this to the `rules` of a target.
output "api_after_db_rule" {
  value = argosync_application_dependency.api_after_db.rule
}
