variable "tokens" {
  type      = object({ argocd = string, proxy = string })
  sensitive = true
}

# Behind a proxy that serves Argo CD under a path, and has a login of its own.
provider "argosync" {
  alias              = "proxy"
  server_addr        = "tools.example.com:443"
  auth_token         = var.tokens.argocd
  grpc_web           = true
  grpc_web_root_path = "argo-cd"
  headers            = ["Proxy-Authorization: Bearer ${var.tokens.proxy}"]
  cert_file          = "certs/ca.pem"
  client_cert_file   = "certs/client.pem"
  client_cert_key    = "certs/client.key"
  user_agent         = "platform-pipeline"
  request_timeout    = "2m"
  render_diff        = false
}
