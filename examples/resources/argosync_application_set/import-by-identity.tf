import {
  to       = argosync_application_set.web
  identity = { name = "web" }
}
