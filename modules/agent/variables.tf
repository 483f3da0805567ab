variable "image" {
  description = "The agent's image, with a tag or a digest. Use the provider's version."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^\\S+:[^/\\s]+$", var.image))
    error_message = "The image needs a tag or a digest, as in registry.example.com/argosync:0.1.0."
  }
}

variable "image_pull_secrets" {
  description = "Names of Secrets in the agent's namespace that can pull the image."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "namespace" {
  description = "The namespace to create for the agent and its records. The CLI needs --namespace for any but the default."
  type        = string
  default     = "argosync"
  nullable    = false

  validation {
    condition     = var.namespace != var.argocd_namespace
    error_message = "The agent needs a namespace of its own, because whoever can write ConfigMaps there can approve a wave."
  }
}

variable "replicas" {
  description = "How many agents run. One leads, and the others stand by."
  type        = number
  default     = 2
  nullable    = false

  validation {
    condition     = var.replicas >= 0 && floor(var.replicas) == var.replicas
    error_message = "The number of replicas is a whole number, 0 or more."
  }
}

variable "memory_limit_mib" {
  description = "Each agent's memory limit, in MiB."
  type        = number
  default     = 512
  nullable    = false

  validation {
    condition     = var.memory_limit_mib >= 128 && floor(var.memory_limit_mib) == var.memory_limit_mib
    error_message = "The limit is a whole number of MiB, and no less than the request of 128."
  }
}

variable "node_selector" {
  description = "Labels of the nodes that may run the agent."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "git_credentials" {
  description = "Names of Secrets in the agent's namespace, each a read-only Git credential with the keys of an Argo CD repo-creds Secret. One that does not exist is left out."
  type        = list(string)
  default     = ["argosync-git"]
  nullable    = false

  validation {
    condition     = alltrue([for name in var.git_credentials : can(regex("^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$", name))]) && length(distinct(var.git_credentials)) == length(var.git_credentials)
    error_message = "List each Secret once, by its name: lower-case letters, digits, '-' and '.'."
  }
}

variable "endpoints_secret" {
  description = "The name of a Secret in the agent's namespace. Its key endpoints.yaml has the addresses that checks may read, and its other keys are the files that those name: tokens, passwords, headers and CAs. It need not exist."
  type        = string
  default     = "argosync-endpoints"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$", var.endpoints_secret))
    error_message = "Write the Secret's name: lower-case letters, digits, '-' and '.'."
  }
}

variable "extra_args" {
  description = "More flags for `argosync agent`, such as --log-level=debug."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "argocd_namespace" {
  description = "The namespace of Argo CD."
  type        = string
  default     = "argocd"
  nullable    = false
}

variable "argocd_server" {
  description = "Host and port of the Argo CD API, as the agent's Pods reach it. The default is the Service argocd-server."
  type        = string
  default     = null

  validation {
    condition     = !can(regex("^$|/", var.argocd_server))
    error_message = "Write a host and a port with no scheme, such as argocd.example.com:443."
  }
}

variable "argocd_ca_certificate" {
  description = "PEM that verifies the Argo CD API. Without it, the agent trusts the public authorities."
  type        = string
  default     = null

  validation {
    condition     = var.argocd_ca_certificate != null || var.argocd_server != null || var.argocd_insecure
    error_message = "No public authority vouches for the Service argocd-server. Set argocd_ca_certificate to its certificate, or argocd_server to a name with a public one, or argocd_insecure."
  }

  validation {
    condition     = var.argocd_ca_certificate == null || can(regex("-----BEGIN CERTIFICATE-----", var.argocd_ca_certificate))
    error_message = "This is not a PEM certificate. Pass the text of the file, and decode it first if it comes from a Secret."
  }
}

variable "argocd_insecure" {
  description = "Do not verify the certificate of the Argo CD API."
  type        = bool
  default     = false
  nullable    = false
}

variable "authentication" {
  description = "How the agent logs in to Argo CD: with a \"password\" that this module makes, or with the \"token\" that you pass."
  type        = string
  default     = "password"
  nullable    = false

  validation {
    condition     = contains(["password", "token"], var.authentication)
    error_message = "Write \"password\" or \"token\"."
  }
}

variable "token" {
  description = "An API token of the account. Argo CD issues one only once the account exists, so it may be null at first."
  type        = string
  default     = null
  sensitive   = true

  validation {
    condition     = var.token == null || var.authentication == "token"
    error_message = "A token is used only with authentication = \"token\"."
  }
}

variable "manage_account" {
  description = "Declare the account in argocd-cm and argocd-rbac-cm. Turn it off where Helm or Git owns those, and declare it there."
  type        = bool
  default     = true
  nullable    = false
}
