locals {
  destinations = {
    for name, e in var.environments : name => {
      namespace = e.namespace
      name      = e.cluster == null ? "" : e.cluster
      server    = e.cluster == null ? coalesce(e.server, "https://kubernetes.default.svc") : ""
    }
  }

  # An Application's name is also its Helm release's, which may have 53 characters.
  longest_app_name = 53 - length("${var.name}--") - max([for name in keys(var.environments) : length(name)]...)

  elements = templatefile("${path.module}/elements.tftpl", {
    set          = var.name
    folder       = var.folder
    destinations = local.destinations
    longest_name = local.longest_app_name
  })

  # The template reads only .platform. The Git generator overwrites that key of a developer's file, and
  # the elements are merged into it. Any other key of the file would win over an element's.
  manifest = {
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "ApplicationSet"
    metadata   = { name = var.name, namespace = var.argocd_namespace }
    spec = {
      goTemplate        = true
      goTemplateOptions = ["missingkey=error"]
      syncPolicy        = { preserveResourcesOnDeletion = var.preserve_resources }
      generators = [{
        matrix = {
          generators = [
            { git = { repoURL = var.repo_url, revision = var.revision, files = [{ path = "${var.folder}/*.yaml" }], pathParamPrefix = "platform" } },
            { list = { elements = [], elementsYaml = local.elements } },
          ]
        }
      }]
      template = {
        metadata = {
          name        = "${var.name}-{{ .platform.app }}-{{ .platform.environment }}"
          labels      = { app = "{{ .platform.app }}", env = "{{ .platform.environment }}" }
          annotations = { "argosync.io/depends-on" = "{{ .platform.requires }}" }
        }
        spec = {
          project = coalesce(var.existing_project, var.name)
          source  = { repoURL = var.repo_url, targetRevision = var.revision, path = "{{ .platform.source }}" }
          destination = {
            name      = "{{ .platform.destination.name }}"
            server    = "{{ .platform.destination.server }}"
            namespace = "{{ .platform.destination.namespace }}"
          }
          syncPolicy = { automated = { prune = true } }
        }
      }
    }
  }
}

# The template says where an Application points, but a manifest can name a namespace of its own.
# The project refuses that, and every cluster-scoped object.
resource "kubernetes_manifest" "project" {
  count = var.existing_project == null ? 1 : 0

  manifest = {
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "AppProject"
    metadata   = { name = var.name, namespace = var.argocd_namespace }
    spec = {
      description  = "Apps in ${var.folder}/ of ${var.repo_url}"
      sourceRepos  = [var.repo_url]
      destinations = [for d in values(local.destinations) : { for key, value in d : key => value if value != "" }]
    }
  }
}

resource "argosync_application_set" "this" {
  manifest            = yamlencode(local.manifest)
  rules               = var.rules
  deletion_protection = var.deletion_protection

  depends_on = [kubernetes_manifest.project]
}
