terraform {
  required_version = ">= 1.9"

  required_providers {
    argosync = {
      source  = "argosync/argosync"
      version = ">= 0.1"
    }
    kubernetes = {
      source  = "hashicorp/kubernetes"
      version = ">= 3.1, < 4"
    }
  }
}
