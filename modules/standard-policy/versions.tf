terraform {
  required_version = ">= 1.9"

  required_providers {
    argosync = {
      source  = "argosync/argosync"
      version = ">= 0.1"
    }
  }
}
