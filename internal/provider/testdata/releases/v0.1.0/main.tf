resource "argosync_rollout_class" "charts" {
  name       = "charts"
  changes    = ["create", "chart_version", "image"]
  sync       = "automatic"
  on_mixed   = "split"
  image_keys = ["image.tag"]
  waves = [
    { name = "dev", match_labels = { env = "dev" }, soak = "10m" },
    { name = "prod", match_expressions = [{ key = "env", operator = "In", values = ["prod"] }], max_update = "25%", approval = true },
  ]
}

resource "argosync_application_dependency" "after_db" {
  name        = "after-db"
  application = { match_labels = { tier = "api" } }
  requires    = [{ match_labels = { tier = "db" } }, { application_set = "operators" }, { application = "vault" }]
  same_labels = ["env"]
}

resource "argosync_resource_dependency" "schema_first" {
  name     = "schema-first"
  resource = "apps/Deployment//api"
  requires = ["batch/Job//migrate"]
}

resource "argosync_termination_rule" "stuck" {
  name      = "stuck"
  timeout   = "10m"
  supersede = true
  resources = [{ group = "batch", kind = "Job", namespace = "web", name = "migrate-*", status = "Progressing", timeout = "1m" }]
  retry     = { limit = 2, backoff = { duration = "10s", factor = 2, max_duration = "1m" } }
}

resource "argosync_drift_policy" "heal" {
  name    = "heal"
  mode    = "correct"
  exclude = [{ kind = "ConfigMap", name = "scratch-*", labels = { scratch = "true" } }]
  ignore  = [{ group = "apps", kind = "Deployment", json_pointers = ["/spec/replicas"], jq_path_expressions = [".spec.paused"], managed_fields_managers = ["autoscaler"] }]
}

resource "argosync_application_set" "web" {
  manifest = <<-YAML
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: web}
    spec:
      generators: [{list: {elements: []}}]
      template:
        metadata: {name: "web-{{env}}"}
        spec:
          project: default
          source: {repoURL: "http://127.0.0.1:1", path: web, kustomize: {}}
          destination: {name: in-cluster}
          syncPolicy: {automated: {prune: true}}
  YAML
  rules = [
    argosync_rollout_class.charts.rule,
    argosync_application_dependency.after_db.rule,
    argosync_resource_dependency.schema_first.rule,
    argosync_termination_rule.stuck.rule,
    argosync_drift_policy.heal.rule,
  ]
  labels              = { env = "{{env}}" }
  enforcement         = "auto"
  release_held        = false
  deletion_protection = true
  wait                = false
  timeouts {
    create = "5m"
  }
}

resource "argosync_attachment" "legacy" {
  target = { kind = "ApplicationSet", name = "legacy" }
  rules  = [argosync_rollout_class.charts.rule, argosync_termination_rule.stuck.rule, argosync_drift_policy.heal.rule]
  labels = { env = "{{env}}" }
}
