# A set in Argo CD's own namespace.
terraform import argosync_application_set.web web

# A set in another namespace.
terraform import argosync_application_set.web team-a/web
