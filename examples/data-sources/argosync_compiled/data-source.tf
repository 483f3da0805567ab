resource "argosync_termination_rule" "retry" {
  name  = "retry"
  retry = { limit = 2 }
}

data "argosync_compiled" "web" {
  manifest = file("${path.module}/web.yaml")
  rules    = [argosync_termination_rule.retry.rule]
}

output "patch" {
  value = data.argosync_compiled.web.patch
}
