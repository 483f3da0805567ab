package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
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

// HooksUnlike lists the hooks that a sync or a removal runs, and that are not in an earlier render of some owners. A Secret is masked, so it never is.
func (r Render) HooksUnlike(earlier Render, owners []string) (unlike []Object) {
	for _, hook := range r {
		isSame := func(other document.Document) bool {
			return !Resource{Live: other, Normalized: other, Desired: hook, Predicted: hook}.ChangesMoreThanOwner(owners)
		}
		if IsHook(hook) && IsDeployed(hook) && (isMaskedSecret(hook) || !slices.ContainsFunc(earlier, isSame)) {
			object := ObjectOf(hook)
			object.Name = cmp.Or(object.Name, hook.Text("metadata", "generateName"))
			unlike = append(unlike, object)
		}
	}
	return unlike
}
