output "namespace" {
  description = "The agent's namespace, for role bindings and image pull Secrets."
  value       = local.namespace
}

output "account" {
  description = "The name of the agent's account in Argo CD. What refers to it waits until the account is declared."
  value       = local.account
  depends_on  = [kubernetes_config_map_v1_data.account]
}
