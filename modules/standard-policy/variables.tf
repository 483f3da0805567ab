variable "name" {
  description = "The start of the names of the class, the termination rule and the drift policy."
  type        = string
  default     = "standard"
  nullable    = false
}

variable "environments" {
  description = "The waves, in order. Each takes the Applications whose environment label is its name. With none, changes go everywhere at once."
  type = list(object({
    name         = string
    soak         = optional(string)
    approval     = optional(bool)
    max_update   = optional(string)
    checks       = optional(list(string))
    max_failures = optional(string)
  }))
  default = [
    { name = "dev" },
    { name = "staging", soak = "10m" },
    { name = "prod", approval = true, max_update = "25%" },
  ]
  nullable = false
}

variable "environment_label" {
  description = "The label that names an Application's environment."
  type        = string
  default     = "env"
  nullable    = false
}

variable "automatic_changes" {
  description = "The kinds of change that roll out by themselves. The others wait for a person. The default leaves out source, a change of repository, path or destination; render, other content from the same inputs; and remove."
  type        = set(string)
  default     = ["create", "chart_version", "image", "manifests", "values"]
  nullable    = false

  validation {
    condition     = length(var.automatic_changes) > 0
    error_message = "List at least one kind of change. To hold them all, write an argosync_rollout_class with sync = \"manual\"."
  }
}

variable "removal_grace" {
  description = "How long an Application stays after its set has stopped generating it. Null means 5m."
  type        = string
  default     = null

  validation {
    condition     = var.removal_grace == null || contains(var.automatic_changes, "remove") || contains(var.automatic_changes, "any")
    error_message = "Every removal waits for a person, so this would have no effect. Add \"remove\" to automatic_changes."
  }
}

variable "max_removals" {
  description = "How many Applications may be removed at once without a person: a count, or a percentage of the set. Null means 50%."
  type        = string
  default     = null

  validation {
    condition     = var.max_removals == null || contains(var.automatic_changes, "remove") || contains(var.automatic_changes, "any")
    error_message = "Every removal waits for a person, so this would have no effect. Add \"remove\" to automatic_changes."
  }
}

variable "group_by" {
  description = "Labels that divide the Applications into groups. Each group goes through the environments by itself."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "on_failure" {
  description = "What happens when a rollout fails: \"halt\" or \"rollback\". Null means halt."
  type        = string
  default     = null
}

variable "on_newer" {
  description = "What happens when a newer revision comes during a rollout: \"restart\" or \"finish\". Null means restart."
  type        = string
  default     = null
}

variable "checks" {
  description = "Checks by name, with the arguments of argosync_check. An environment lists those that it must pass."
  type = map(object({
    endpoint     = string
    prometheus   = optional(object({ query = string, min = optional(number), max = optional(number) }))
    http         = optional(object({ path = string, status = optional(number), jq = optional(string) }))
    delay        = optional(string)
    interval     = optional(string)
    passes       = optional(number)
    max_failures = optional(number)
  }))
  default  = {}
  nullable = false
}

variable "freezes" {
  description = "Freezes by name. Each stops rollouts in its environments, or in all of them, between two times in the form of RFC 3339."
  type = map(object({
    from         = string
    until        = string
    environments = optional(list(string))
    reason       = optional(string)
  }))
  default  = {}
  nullable = false
}

variable "degraded_grace" {
  description = "How long an Application may be Degraded before its rollout has failed. Null means 1m."
  type        = string
  default     = null
}

variable "sync_timeout" {
  description = "How long a sync may take, retries included. Null sets no limit."
  type        = string
  default     = "15m"
}

variable "retries" {
  description = "How often a failed sync is tried again."
  type        = number
  default     = 2
  nullable    = false

  validation {
    condition     = var.retries >= 0 && floor(var.retries) == var.retries
    error_message = "The number of retries is a whole number, 0 or more."
  }
}

variable "drift" {
  description = "What happens to a hand edit in the cluster: \"correct\", \"warn\" or \"off\"."
  type        = string
  default     = "correct"
  nullable    = false

  validation {
    condition     = contains(["correct", "warn", "off"], var.drift)
    error_message = "Write \"correct\", \"warn\" or \"off\"."
  }
}

variable "ignore_replicas" {
  description = "Leave the replicas of Deployments and StatefulSets to an autoscaler. Git then cannot change them either."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !(var.ignore_replicas && var.drift == "off")
    error_message = "Ignored fields are part of the drift policy. Set drift to \"correct\" or \"warn\"."
  }
}
