# The agent's account in Argo CD. Each resource that touches an object of Argo CD's
# owns only its own keys, so the others stay out of the state and survive a destroy.
locals {
  account       = "argosync"
  field_manager = "argosync-agent-module"
  uses_password = var.authentication == "password"

  credentials = {
    "username" = local.uses_password ? local.account : null
    "password" = one(terraform_data.password[*].triggers_replace.text)
    "token"    = var.token
    "ca.crt"   = var.argocd_ca_certificate
  }
}

resource "kubernetes_config_map_v1_data" "account" {
  count = var.manage_account ? 1 : 0

  metadata {
    name      = "argocd-cm"
    namespace = var.argocd_namespace
  }

  field_manager = local.field_manager
  data          = { "accounts.${local.account}" = local.uses_password ? "login" : "apiKey" }
}

# Argo CD appends every policy.*.csv to policy.csv.
resource "kubernetes_config_map_v1_data" "policy" {
  count = var.manage_account ? 1 : 0

  metadata {
    name      = "argocd-rbac-cm"
    namespace = var.argocd_namespace
  }

  field_manager = local.field_manager
  data          = { "policy.${local.account}.csv" = "p, ${local.account}, applications, get, */*, allow\np, ${local.account}, applicationsets, create, */*, allow" }
}

# Only Argo CD can sign a token, whereas a password can be declared. Replace this resource to rotate it.
# The value is not kept in `input`, which terraform_data copies to an `output` that a plan prints.
resource "terraform_data" "password" {
  count = local.uses_password ? 1 : 0

  triggers_replace = sensitive({ text = uuid(), made_at = timestamp() })

  lifecycle {
    ignore_changes = [triggers_replace]
  }
}

# bcrypt salts afresh at each call, so its result has to be kept.
resource "terraform_data" "password_hash" {
  count = local.uses_password ? 1 : 0

  triggers_replace = sensitive(bcrypt(terraform_data.password[0].triggers_replace.text))

  lifecycle {
    ignore_changes       = [triggers_replace]
    replace_triggered_by = [terraform_data.password[count.index]]
  }
}

resource "kubernetes_secret_v1_data" "password" {
  count = local.uses_password ? 1 : 0

  metadata {
    name      = "argocd-secret"
    namespace = var.argocd_namespace
  }

  field_manager = local.field_manager
  data = {
    "accounts.${local.account}.password" = terraform_data.password_hash[0].triggers_replace
    # Ends the sessions of earlier passwords.
    "accounts.${local.account}.passwordMtime" = terraform_data.password[0].triggers_replace.made_at
  }
}

resource "kubernetes_secret_v1" "argocd" {
  metadata {
    name      = "argosync-argocd"
    namespace = local.namespace
  }

  data = { for key, value in local.credentials : key => value if value != null }
}
