resource "argosync_termination_rule" "retry" {
  name  = "retry"
  retry = { limit = 2 }
}

data "argosync_compiled" "web" {
  manifest    = file("${path.module}/web.yaml")
  rules       = [argosync_termination_rule.retry.rule]
  labels      = { env = "{{ .env }}" }
  enforcement = "auto"
}

output "review" {
  value = {
    summary     = data.argosync_compiled.web.summary
    patch       = data.argosync_compiled.web.patch
    needs_agent = data.argosync_compiled.web.needs_agent
  }
}

# Commit this to Git, or pass it to another provider.
output "manifest" {
  value     = data.argosync_compiled.web.document
  sensitive = true
}
