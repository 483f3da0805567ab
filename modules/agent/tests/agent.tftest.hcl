mock_provider "kubernetes" {}

variables {
  image           = "registry.example.com/argosync:0.1.0"
  argocd_insecure = true
}

run "a_password_by_default" {
  assert {
    condition     = kubernetes_config_map_v1_data.account[0].data["accounts.argosync"] == "login"
    error_message = "The account cannot log in."
  }
  assert {
    condition     = keys(kubernetes_secret_v1.argocd.data) == tolist(["password", "username"])
    error_message = "The Secret has other keys than the login."
  }
  assert {
    condition     = issensitive(local.credentials.password)
    error_message = "A plan would print the password."
  }
}

run "a_token_and_an_account_declared_elsewhere" {
  variables {
    authentication        = "token"
    token                 = "issued"
    manage_account        = false
    argocd_ca_certificate = "-----BEGIN CERTIFICATE-----"
  }

  assert {
    condition     = keys(kubernetes_secret_v1.argocd.data) == tolist(["ca.crt", "token"])
    error_message = "The Secret has other keys than the token and the certificate."
  }
  assert {
    condition     = length(kubernetes_config_map_v1_data.account) + length(kubernetes_config_map_v1_data.policy) + length(kubernetes_secret_v1_data.password) == 0
    error_message = "The module writes to Argo CD's objects."
  }
}

run "other_namespaces" {
  command = plan

  variables {
    namespace        = "rollouts"
    argocd_namespace = "gitops"
    extra_args       = ["--log-level=debug"]
  }

  assert {
    condition = length(setsubtract(
      ["--namespace=rollouts", "--argocd-namespace=gitops", "--log-level=debug"],
      kubernetes_deployment_v1.agent.spec[0].template[0].spec[0].container[0].args,
    )) == 0
    error_message = "The agent lacks a flag."
  }
  assert {
    condition     = kubernetes_deployment_v1.agent.spec[0].template[0].spec[0].container[0].env[0].value == "argocd-server.gitops.svc:443"
    error_message = "The agent looks for Argo CD in the wrong namespace."
  }
  assert {
    condition     = kubernetes_cluster_role_binding_v1.agent.subject[0].namespace == "rollouts"
    error_message = "The role is bound to the wrong account."
  }
}

run "bad_input" {
  command = plan

  variables {
    image            = "registry.example.com:5000/argosync"
    namespace        = "argocd"
    replicas         = 1.5
    memory_limit_mib = 64
    argocd_server    = "https://argocd.example.com"
    token            = "unused"
  }

  expect_failures = [var.image, var.namespace, var.replicas, var.memory_limit_mib, var.argocd_server, var.token]
}

run "nothing_to_verify_argocd_with" {
  command = plan

  variables {
    argocd_insecure = false
  }

  expect_failures = [var.argocd_ca_certificate]
}
