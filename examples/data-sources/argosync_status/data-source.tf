data "argosync_status" "web" {
  target = { kind = "ApplicationSet", name = "web" }
}

output "held" {
  value = { for name, app in data.argosync_status.web.applications : name => app.message if app.state == "Held" }
}

check "no_drift" {
  assert {
    condition     = data.argosync_status.web.acknowledged && !data.argosync_status.web.drifted
    error_message = "web has drifted, or no agent watches it."
  }
}
