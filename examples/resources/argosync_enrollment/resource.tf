# Apply returns when the add-ons that select these labels are Healthy on eu3.
# Destroy returns when they are gone, dependents first.
resource "argosync_enrollment" "eu3" {
  cluster = "eu3" # refer to the resource that registers it, so that the cluster outlasts the drain
  labels  = { addons = "on", env = "prod" }

  timeouts {
    create = "30m"
    update = "30m"
    delete = "30m"
  }
}

output "eu3" {
  value = {
    id         = argosync_enrollment.eu3.id
    hand_edits = argosync_enrollment.eu3.hand_edits
  }
}
