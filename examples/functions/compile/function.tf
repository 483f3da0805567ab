resource "argosync_rollout_class" "everything" {
  name    = "everything"
  changes = ["any"]
  waves = [
    { name = "dev", match_labels = { stage = "dev" } },
    { name = "rest" },
  ]
}

output "compiled" {
  value = provider::argosync::compile(
    file("${path.module}/web.yaml"),
    [argosync_rollout_class.everything.rule],
    { labels = { stage = "{{.env}}" } },
  )
}
