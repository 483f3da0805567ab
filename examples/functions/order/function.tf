resource "argosync_resource_dependency" "schema_first" {
  name     = "schema-first"
  resource = "Deployment/api"
  requires = ["Job/migrate"]
}

output "ordered" {
  value = provider::argosync::order(
    file("${path.module}/api.yaml"),
    [argosync_resource_dependency.schema_first.rule],
  )
}
