resource "argosync_drift_policy" "heal" {
  name = "heal"
  mode = "correct"
  exclude = [
    { kind = "ConfigMap", name = "scratch-*" },
    { namespace = "debug", labels = { "app.kubernetes.io/component" = "toolbox" } },
  ]
  ignore = [
    { group = "apps", kind = "Deployment", json_pointers = ["/spec/replicas"] },
    { group = "admissionregistration.k8s.io", jq_path_expressions = [".webhooks[]?.clientConfig.caBundle"] },
    { kind = "Service", managed_fields_managers = ["cloud-controller-manager"] },
  ]
}

# Pass this to the `rules` of a target.
output "heal_rule" {
  value = argosync_drift_policy.heal.rule
}
