resource "argosync_resource_dependency" "schema_first" {
  name     = "schema-first"
  resource = "apps/Deployment//api"
  requires = ["batch/Job//migrate"]
}
