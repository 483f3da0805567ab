package drift

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Argo CD does not track the namespace that CreateNamespace makes, so the agent learns that it is gone from a repair
// that fails. The next repair has that option. But the option applies the managedNamespaceMetadata of the spec, so
// while that differs from what was deployed, a repair of its own sends the Namespace as a manifest.

// namespaceStateOf says what a repair that has ended shows of the destination's namespace, if a repair can make that again.
func namespaceStateOf(repair *observed.Operation, baseline *change.Inputs) record.NamespaceState {
	if baseline == nil || !slices.Contains(baseline.Settings.Options, change.CreateNamespace) {
		return ""
	}
	for _, result := range repair.Results {
		if result.NamespaceState != "" && result.Namespace == baseline.Destination.Namespace {
			return result.NamespaceState
		}
	}
	return ""
}

// explainNamespace says what keeps objects from their namespace, or returns "".
func explainNamespace(state *State, f Facts) string {
	switch name := f.Syncs.Baseline.Destination.Namespace; {
	case state.Namespace == record.NamespaceTerminating:
		return "namespace " + name + " is being deleted, and is made again once it is gone"
	case state.Namespace == record.NamespaceGone && !mayCreateNamespace(f) && namespaceManifest(state, f.Syncs.Baseline) == nil:
		return "namespace " + name + " is gone, and only a pending change's managedNamespaceMetadata is known; create it by hand, or sync the Application in Argo CD"
	}
	return ""
}

// mayCreateNamespace reports whether the option would apply nothing that is held.
func mayCreateNamespace(f Facts) bool {
	return f.AutoSync || f.SyncsNamespaceAs(f.Syncs.Baseline.Settings)
}

// namespaceManifest returns the Namespace as Argo CD deployed it, or nil if its metadata is not known.
func namespaceManifest(state *State, baseline *change.Inputs) document.Document {
	metadata := state.NamespaceMetadata
	if baseline.Settings.Namespace == "" {
		metadata = nil
	} else if change.NamespaceDigest(metadata) != baseline.Settings.Namespace {
		return nil
	}
	namespace := document.Document{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any(metadata.Clone())}.Clone()
	namespace.Set(baseline.Destination.Namespace, "metadata", "name")
	namespace.Set("ServerSideApply=true", "metadata", "annotations", "argocd.argoproj.io/sync-options")
	return namespace
}

// withNamespace returns the repair to start in place of one that needs a namespace which is gone.
func withNamespace(intent record.Intent, state *State, f Facts) record.Intent {
	if state.Namespace != record.NamespaceGone {
		return intent
	}
	if intent.CreatesNamespace = mayCreateNamespace(f); intent.CreatesNamespace {
		return intent
	}
	namespace := namespaceManifest(state, f.Syncs.Baseline)
	if namespace == nil {
		return intent
	}
	objects := []manifest.Object{manifest.ObjectOf(namespace)}
	return record.Intent{Purpose: record.Repair, Inputs: *f.Syncs.Baseline, Objects: objects, FromSnapshot: true, Manifest: namespace}
}
