resource "argosync_drift_policy" "heal" {
  name    = "heal"
  mode    = "correct"
  exclude = [{ kind = "ConfigMap", name = "scratch-*" }]
  ignore  = [{ group = "apps", kind = "Deployment", json_pointers = ["/spec/replicas"] }]
}
