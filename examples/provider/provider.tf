terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

# The token comes from ARGOCD_AUTH_TOKEN.
provider "argosync" {
  server_addr = "argocd.example.com:443"
}
