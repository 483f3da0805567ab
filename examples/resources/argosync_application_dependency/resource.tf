resource "argosync_application_dependency" "api_after_db" {
  name        = "api-after-db"
  application = { match_labels = { tier = "api" } }
  requires    = [{ match_labels = { tier = "db" } }]
  teardown    = "reverse"
}

# Each Application waits for the operators of its own cluster, from another set. This needs the agent.
resource "argosync_application_dependency" "after_operators" {
  name        = "after-operators"
  requires    = [{ application_set = "operators" }]
  same_labels = ["cluster"]
}
