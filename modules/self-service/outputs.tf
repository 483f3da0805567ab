output "application_set" {
  description = "The name of the set, for `argosync status` and for dependencies of other sets."
  value       = argosync_application_set.this.name
}

output "project" {
  description = "The name of the Applications' project, for Argo CD's RBAC."
  value       = local.manifest.spec.template.spec.project
}

output "summary" {
  description = "The set's policy, in a few lines."
  value       = argosync_application_set.this.summary
}
