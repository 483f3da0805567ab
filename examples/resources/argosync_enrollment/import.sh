# The cluster's name or URL, and the keys of the labels that the resource is to own.
terraform import argosync_enrollment.eu3 'eu3#addons,env'
