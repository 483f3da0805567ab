package manifest

import (
	"slices"
	"strings"
)

// trackingAnnotations are those by which Argo CD tells whose an object is.
var trackingAnnotations = []string{
	below("/metadata/annotations", "argocd.argoproj.io/tracking-id"), below("/metadata/annotations", "argocd.argoproj.io/installation-id"),
}

// ChangesMoreThanOwner reports whether a sync would do anything to the object but take it from other Applications.
// Argo CD can be set to track by any label, so that is known by its value, which is among owners.
func (r Resource) ChangesMoreThanOwner(owners []string) bool {
	if r.Live == nil || r.Desired == nil || r.Normalized == nil || r.Predicted == nil {
		return true
	}
	return slices.ContainsFunc(Diff(r.Normalized, r.Predicted), func(field Field) bool {
		value, _ := field.From.(string)
		isTrackingLabel := strings.HasPrefix(field.Pointer, "/metadata/labels/") && slices.Contains(owners, value)
		return !isTrackingLabel && !slices.Contains(trackingAnnotations, field.Pointer)
	})
}
