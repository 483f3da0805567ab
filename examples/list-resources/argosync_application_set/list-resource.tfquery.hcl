# `terraform query -generate-config-out=sets.tf` writes a resource and an import block for each.
list "argosync_application_set" "team_a" {
  provider = argosync

  config {
    namespace = "argocd"
    selector  = "team=a"
  }
}
