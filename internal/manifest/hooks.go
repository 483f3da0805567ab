package manifest

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Role says what a sync does with a manifest, by its hook annotations.
type Role int

// The roles.
const (
	// Applied is an ordinary object.
	Applied Role = iota
	// Skipped is neither applied nor pruned.
	Skipped
	// SyncHook is created during a full sync. Every delete policy, and the default one, deletes the object that has its name.
	SyncHook
	// OtherHook, such as a Helm test, is no part of a sync. An ordinary object that has its name is pruned.
	OtherHook
)

const argoCDHook, helmHook = "argocd.argoproj.io/hook", "helm.sh/hook"

// RoleOf reads Argo CD's hook annotation, and Helm's where that names no known type.
func RoleOf(object document.Document) Role {
	annotations, types := object.Object("metadata", "annotations"), annotationList(object, argoCDHook)
	_, isHook := annotations[argoCDHook]
	_, isHelmHook := annotations[helmHook]
	switch {
	case list.Overlap(types, []string{"PreSync", "Sync", "PostSync", "SyncFail"}):
		return SyncHook
	case slices.Contains(types, "Skip"):
		return Skipped
	case list.Overlap(annotationList(object, helmHook), []string{"pre-install", "pre-upgrade", "post-install", "post-upgrade"}):
		return SyncHook
	case isHook || isHelmHook && object.Annotation(helmHook) != "crd-install":
		return OtherHook
	}
	return Applied
}

// IsDeployed reports whether a full sync creates or updates the object, or makes it a hook that a removal will run.
func IsDeployed(object document.Document) bool {
	role := RoleOf(object)
	return role == Applied || role == SyncHook || IsDeleteHook(object)
}

// IsDeleteHook reports whether Argo CD creates the object when its Application is deleted.
func IsDeleteHook(object document.Document) bool {
	return list.Overlap(annotationList(object, argoCDHook), []string{"PreDelete", "PostDelete"}) ||
		list.Overlap(annotationList(object, helmHook), []string{"pre-delete", "post-delete"})
}

// IsHook reports whether Argo CD leaves the object out of its comparison, as a hook of its own or of Helm's.
func IsHook(object document.Document) bool { return RoleOf(object) != Applied }
