package manifest

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const syncOptionsAnnotation = "argocd.argoproj.io/sync-options"

// HasSyncOption reports whether the object's own annotation has the option, such as "Prune=false".
func HasSyncOption(object document.Document, option string) bool {
	return slices.Contains(annotationList(object, syncOptionsAnnotation), option)
}

// annotationList reads an annotation whose values are separated by commas, as Argo CD does.
func annotationList(object document.Document, key string) []string {
	values := strings.Split(object.Annotation(key), ",")
	for i, value := range values {
		values[i] = strings.TrimSpace(value)
	}
	return values
}

// Recreates reports whether Argo CD may delete the live object and create it again when it applies the desired one.
// options are the operation's sync options. live is nil for an object that is missing, and then nothing is deleted.
// A Secret's values are compared by their masks. It does not cover the delete policies of hooks.
//
// It is true if any supported release would delete: 3.6 reads Force and Replace from the live object too, and 3.1 and earlier do not.
// No release reads Force from the operation's options.
func Recreates(desired, live document.Document, options []string) bool {
	if desired == nil || live == nil {
		return false
	}
	isForced := IsForced(desired) || IsForced(live)
	// Argo CD updates a CRD or a Namespace in place of replacing it.
	object := ObjectOf(desired)
	if isForced && isReplaced(desired, live, options) && !object.IsCRD() && !object.IsNamespace() {
		return true
	}
	if HasSyncOption(desired, replace) || slices.Contains(options, replace) {
		return false
	}
	// Argo CD reconciles a binding before it applies it, and a binding can get another role only by being created again.
	if desired.Text("apiVersion") == rbacVersion && !sameRole(desired.Object("roleRef"), live.Object("roleRef")) {
		return true
	}
	// With Force alone, a client-side apply deletes the object if Kubernetes refuses the patch.
	return isForced && !isServerSide(desired, options) && mayBeRefused(desired, live)
}

// IsForced reports whether the object's annotation lets Argo CD delete it in order to apply it.
func IsForced(object document.Document) bool { return HasSyncOption(object, "Force=true") }

const replace = "Replace=true"

func isReplaced(desired, live document.Document, options []string) bool {
	return HasSyncOption(desired, replace) || HasSyncOption(live, replace) || slices.Contains(options, replace)
}

func sameRole(a, b document.Document) bool {
	return a.Kind() == b.Kind() && a.Text("name") == b.Text("name")
}

func isServerSide(desired document.Document, options []string) bool {
	const on = "ServerSideApply=true"
	return !HasSyncOption(desired, "ServerSideApply=false") && (slices.Contains(options, on) || HasSyncOption(desired, on))
}

// mayBeRefused reports whether a client-side apply changes anything. Kubernetes can refuse any new value, by its own rules or by an admission policy.
func mayBeRefused(desired, live document.Document) bool {
	changed := NewLive(live).search(desired, func(_ fieldpath.Path, want, got any) bool { return lacks(want, got) })
	if applied, err := document.FromJSON([]byte(live.Annotation(lastApplied))); err == nil {
		changed = append(changed, Diff(desired, applied)...) // It also removes what the last apply set.
	}
	return slices.ContainsFunc(changed, func(field Field) bool {
		return field.Pointer != "/apiVersion" && field.Pointer != "/metadata/namespace"
	})
}

// InvitesDeletion reports whether Kubernetes may delete the live object by itself once the desired one is applied:
// for a new owner that may be gone, for a Job's new time to live, or as a released volume that is no longer retained.
func InvitesDeletion(desired, live document.Document) bool {
	isNew := func(owner document.Document) bool {
		return !slices.ContainsFunc(live.Objects("metadata", "ownerReferences"), func(known document.Document) bool { return known.Text("uid") == owner.Text("uid") })
	}
	if slices.ContainsFunc(desired.Objects("metadata", "ownerReferences"), isNew) {
		return true
	}
	switch object := ObjectOf(desired); object.Group + "/" + object.Kind {
	case "batch/Job":
		ttl := desired.Get("spec", "ttlSecondsAfterFinished")
		return ttl != nil && !document.Equal(ttl, live.Get("spec", "ttlSecondsAfterFinished"))
	case "/PersistentVolume":
		return desired.Text("spec", "persistentVolumeReclaimPolicy") == "Delete" && live.Text("status", "phase") == "Released"
	}
	return false
}
