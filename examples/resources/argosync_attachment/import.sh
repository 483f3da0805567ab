# The target must already have an attachment, whose owner token and rules the import takes over.
terraform import argosync_attachment.legacy ApplicationSet/legacy

# Give the namespace of a target outside Argo CD's own.
terraform import argosync_attachment.billing Application/team-a/billing
