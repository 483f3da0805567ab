data "argosync_status" "web" {
  target = { kind = "ApplicationSet", namespace = "argocd", name = "web" }
}

output "settled" {
  value = data.argosync_status.web.settled
}

output "applications" {
  value = {
    for name, app in data.argosync_status.web.applications : name => {
      wave   = app.wave
      argocd = "${app.sync}, ${app.health}"
      agent  = "${app.state} (${app.reason}): ${app.message}"
      held   = [for change in app.pending : "${join("+", change.kinds)}: ${change.summary}" if change.held]
      drift  = [for object in app.drift : "${object.group}/${object.kind}/${object.namespace}/${object.name}: ${object.action}"]
    }
  }
}

output "left_behind" {
  value = [for name, app in data.argosync_status.web.applications : name if app.left_behind]
}

check "no_drift" {
  assert {
    condition     = data.argosync_status.web.acknowledged && !data.argosync_status.web.drifted
    error_message = "web has drifted, or no agent watches it."
  }
}
