resource "argosync_resource_dependency" "schema_first" {
  name     = "schema-first"
  resource = "apps/Deployment//api"
  requires = ["batch/Job//migrate"]
}

# Pass this to the `rules` of a target.
output "schema_first_rule" {
  value = argosync_resource_dependency.schema_first.rule
}
