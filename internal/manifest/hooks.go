package manifest

import (
	"slices"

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

// RoleOf reads Argo CD's hook annotation, and Helm's where that names no known type.
func RoleOf(object document.Document) Role {
	const argoCD, helm = "argocd.argoproj.io/hook", "helm.sh/hook"
	isOneOf := func(known ...string) func(string) bool {
		return func(value string) bool { return slices.Contains(known, value) }
	}
	annotations, types := object.Object("metadata", "annotations"), annotationList(object, argoCD)
	_, isHook := annotations[argoCD]
	_, isHelmHook := annotations[helm]
	switch {
	case slices.ContainsFunc(types, isOneOf("PreSync", "Sync", "PostSync", "SyncFail")):
		return SyncHook
	case slices.Contains(types, "Skip"):
		return Skipped
	case slices.ContainsFunc(annotationList(object, helm), isOneOf("pre-install", "pre-upgrade", "post-install", "post-upgrade")):
		return SyncHook
	case isHook || isHelmHook && object.Annotation(helm) != "crd-install":
		return OtherHook
	}
	return Applied
}

// IsSynced reports whether a full sync creates or updates the object.
func IsSynced(object document.Document) bool {
	role := RoleOf(object)
	return role == Applied || role == SyncHook
}

// IsHook reports whether Argo CD leaves the object out of its comparison, as a hook of its own or of Helm's.
func IsHook(object document.Document) bool { return RoleOf(object) != Applied }
