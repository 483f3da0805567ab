import {
  to       = argosync_attachment.legacy
  identity = { kind = "ApplicationSet", name = "legacy" }
}
