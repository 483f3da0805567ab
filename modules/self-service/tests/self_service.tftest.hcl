# What Argo CD makes of developers' files is tested against a real one, in test/modules.
mock_provider "argosync" {}
mock_provider "kubernetes" {}

variables {
  name     = "shop"
  repo_url = "https://git.example.com/shop.git"
  environments = {
    dev     = { namespace = "shop-dev" }
    staging = { namespace = "shop", server = "https://staging.example.com" }
    prod    = { namespace = "shop", cluster = "prod" }
  }
}

run "the_project_allows_only_what_the_platform_names" {
  command = plan

  assert {
    condition = jsonencode(kubernetes_manifest.project[0].manifest.spec.destinations) == jsonencode([
      { namespace = "shop-dev", server = "https://kubernetes.default.svc" },
      { namespace = "shop", name = "prod" },
      { namespace = "shop", server = "https://staging.example.com" },
    ])
    error_message = "The project's destinations are not the environments."
  }
  assert {
    condition     = kubernetes_manifest.project[0].manifest.spec.sourceRepos == ["https://git.example.com/shop.git"]
    error_message = "The project allows other repositories."
  }
  assert {
    condition     = output.project == "shop"
    error_message = "The Applications are in another project."
  }
  assert {
    condition     = length(regexall("\\{\\{", jsonencode(local.manifest.spec.template))) == length(regexall("\\{\\{ \\.platform\\.[a-z.]+ \\}\\}", jsonencode(local.manifest.spec.template)))
    error_message = "The template reads a key that a developer's file can set."
  }
}

run "an_existing_project" {
  command = plan

  variables {
    existing_project = "retail"
  }

  assert {
    condition     = length(kubernetes_manifest.project) == 0 && yamldecode(argosync_application_set.this.manifest).spec.template.spec.project == "retail"
    error_message = "The module does not leave the project to its owner."
  }
}

run "bad_input" {
  command = plan

  variables {
    name             = "Shop"
    repo_url         = "https://git.example.com/*"
    revision         = "{{ .branch }}"
    folder           = "../apps"
    existing_project = "{{ .project }}"
    environments     = {}
  }

  expect_failures = [var.name, var.repo_url, var.revision, var.folder, var.existing_project, var.environments]
}

run "ambiguous_environments" {
  command = plan

  variables {
    environments = { prod = { namespace = "shop" }, eu-prod = { namespace = "shop-eu" } }
  }

  expect_failures = [var.environments]
}

run "a_cluster_named_twice" {
  command = plan

  variables {
    environments = { prod = { namespace = "shop", cluster = "prod", server = "https://prod.example.com" } }
  }

  expect_failures = [var.environments]
}

run "every_namespace" {
  command = plan

  variables {
    environments = { prod = { namespace = "*" } }
  }

  expect_failures = [var.environments]
}

run "the_namespace_of_argocd" {
  command = plan

  variables {
    environments = { prod = { namespace = "argocd" } }
  }

  expect_failures = [var.environments]
}
