resource "argosync_change_guard" "data" {
  name = "data"
  hold = [
    { kind = "PersistentVolumeClaim", actions = ["delete"] },
    { kind = "CustomResourceDefinition", actions = ["update", "delete"] },
    { group = "apps", kind = "StatefulSet", namespace = "db-*" },
  ]
  max_deletions = 10
}

# Pass this to the `rules` of a target.
output "data_rule" {
  value = argosync_change_guard.data.rule
}
