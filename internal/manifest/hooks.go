package manifest

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const hookAnnotation, helmHookAnnotation = "argocd.argoproj.io/hook", "helm.sh/hook"

// IsHook reports whether Argo CD leaves the object out of its comparison, as a hook of its own or of Helm's.
func IsHook(object document.Document) bool {
	helmHook := object.Annotation(helmHookAnnotation)
	return object.Annotation(hookAnnotation) != "" || helmHook != "" && helmHook != "crd-install"
}

// runsInSync reports whether a sync may apply a hook. Helm's phases count only where Argo CD's annotation names none.
func runsInSync(hook document.Document) bool {
	names := func(annotation string, phases ...string) bool {
		return slices.ContainsFunc(annotationList(hook, annotation), func(phase string) bool { return slices.Contains(phases, phase) })
	}
	return names(hookAnnotation, "PreSync", "Sync", "PostSync", "SyncFail") ||
		!names(hookAnnotation, "Skip") && names(helmHookAnnotation, "pre-install", "pre-upgrade", "post-install", "post-upgrade")
}
