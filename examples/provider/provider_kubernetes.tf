# Through a port-forward, to an argocd-server that runs without TLS.
provider "argosync" {
  alias                       = "tunnel"
  port_forward                = true
  port_forward_with_namespace = "gitops"
  plain_text                  = true

  kubernetes {
    config_path              = pathexpand("~/.kube/config")
    config_context           = "hub"
    config_context_cluster   = "hub-private"
    config_context_auth_info = "deployer"
  }
}

variable "cluster" {
  type = object({
    endpoint    = string
    ca          = string
    token       = optional(string)
    certificate = optional(string)
    key         = optional(string)
  })
  sensitive = true
}

# Through the Kubernetes API alone, with a credential plugin.
provider "argosync" {
  alias = "core"
  core  = true

  kubernetes {
    host                   = var.cluster.endpoint
    cluster_ca_certificate = base64decode(var.cluster.ca)

    exec {
      api_version = "client.authentication.k8s.io/v1beta1"
      command     = "aws"
      args        = ["eks", "get-token", "--cluster-name", "hub"]
      env         = { AWS_PROFILE = "platform" }
    }
  }
}

# The same on a throwaway cluster, with a token or a client certificate.
provider "argosync" {
  alias = "scratch"
  core  = true

  kubernetes {
    host               = var.cluster.endpoint
    insecure           = true
    token              = var.cluster.token
    client_certificate = var.cluster.certificate
    client_key         = var.cluster.key
  }
}
