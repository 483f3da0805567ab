variable "name" {
  description = "The name of the ApplicationSet and of its project, and the start of each Application's."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z]([-a-z0-9]{0,18}[a-z0-9])?$", var.name))
    error_message = "Write up to 20 lower-case letters, digits and '-', with a letter first."
  }
}

variable "repo_url" {
  description = "The Git repository of the developers' files and of their manifests."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[^\\s{}*?!]+$", var.repo_url))
    error_message = "Write the URL of one repository, with no glob or template."
  }
}

variable "revision" {
  description = "The branch, tag or commit that is deployed."
  type        = string
  default     = "HEAD"
  nullable    = false

  validation {
    condition     = can(regex("^[^\\s{}]+$", var.revision))
    error_message = "Write a branch, a tag or a commit, with no template."
  }
}

variable "folder" {
  description = "The folder that holds one NAME.yaml for each app, and no other YAML."
  type        = string
  default     = "apps"
  nullable    = false

  validation {
    condition     = can(regex("^\\w[-\\w.]*(/\\w[-\\w.]*)*$", var.folder))
    error_message = "Write a path inside the repository, such as \"teams/shop\", with no glob and no slash at either end."
  }
}

variable "environments" {
  description = "Where each environment is: a namespace, and a cluster by its name in Argo CD or by its URL. With neither, it is Argo CD's own cluster."
  type = map(object({
    namespace = string
    cluster   = optional(string)
    server    = optional(string)
  }))
  nullable = false

  validation {
    condition     = length(var.environments) > 0 && alltrue([for name in keys(var.environments) : can(regex("^[a-z]([-a-z0-9]{0,13}[a-z0-9])?$", name))])
    error_message = "Name at least one environment, each with up to 15 lower-case letters, digits and '-', with a letter first."
  }

  validation {
    condition     = !anytrue([for pair in setproduct(keys(var.environments), keys(var.environments)) : endswith(pair[0], "-${pair[1]}")])
    error_message = "One environment's name ends with another's, as \"eu-prod\" does with \"prod\", so two apps could claim one Application. Rename one."
  }

  validation {
    condition     = alltrue([for e in values(var.environments) : e.cluster == null || e.server == null])
    error_message = "An environment takes cluster or server, not both."
  }

  validation {
    condition = alltrue([
      for e in values(var.environments) :
      can(regex("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", e.namespace)) && !can(regex("^$|[{}*?!]", e.cluster)) && !can(regex("^$|[{}*?!]", e.server))
    ])
    error_message = "An environment is one namespace of one cluster. Write each in full, with no glob or template."
  }

  validation {
    condition     = !contains(values(var.environments)[*].namespace, var.argocd_namespace)
    error_message = "Whoever deploys to Argo CD's namespace controls Argo CD. Give the environment another one."
  }
}

variable "rules" {
  description = "Rules for the set, such as those of standard-policy. Each Application has the labels env and app."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "existing_project" {
  description = "An AppProject to use, in place of the one that this module creates. It alone then limits what manifests may touch."
  type        = string
  default     = null

  validation {
    condition     = var.existing_project == null || can(regex("^[a-z0-9][-a-z0-9.]*$", var.existing_project))
    error_message = "Write the name of one project."
  }
}

variable "preserve_resources" {
  description = "Leave an app's objects in the cluster when its file, or one of its environments, is removed."
  type        = bool
  default     = false
  nullable    = false
}

variable "deletion_protection" {
  description = "Refuse a Terraform apply or destroy that would delete Applications, and have a person release each removal that a commit causes."
  type        = bool
  default     = true
  nullable    = false
}

variable "argocd_namespace" {
  description = "The namespace of Argo CD."
  type        = string
  default     = "argocd"
  nullable    = false
}
