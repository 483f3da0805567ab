variable "argocd_password" {
  type      = string
  sensitive = true
}

# A local account.
provider "argosync" {
  alias       = "account"
  server_addr = "argocd.example.com:443"
  username    = "terraform"
  password    = var.argocd_password
}

# The login of the argocd CLI, SSO included.
provider "argosync" {
  alias            = "cli"
  use_local_config = true
  config_path      = pathexpand("~/.config/argocd/config")
  context          = "production"
}
