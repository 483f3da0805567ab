package frozen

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

// keepNamespaceMetadata remembers the deployed managedNamespaceMetadata for as long as the spec shows it.
func (u update) keepNamespaceMetadata() {
	if u.SyncsNamespaceAs(u.record.Baseline.Settings) {
		u.record.Drift.NamespaceMetadata = u.NamespaceMetadata
	}
}

// namespaceState says what a repair that has ended shows of the destination's namespace, if a repair can make that again.
func (u update) namespaceState() record.NamespaceState {
	baseline := u.record.Baseline
	if baseline == nil || !slices.Contains(baseline.Settings.Options, change.CreateNamespace) {
		return ""
	}
	i := slices.IndexFunc(u.Operation.Results, func(r observed.Result) bool {
		return r.NamespaceState != "" && r.Namespace == baseline.Destination.Namespace
	})
	if i < 0 {
		return ""
	}
	return u.Operation.Results[i].NamespaceState
}

// explainNamespace says what keeps objects from their namespace, or returns "".
func (a *app) explainNamespace() string {
	name := a.record.Baseline.Destination.Namespace
	switch state := a.record.Drift.Namespace; {
	case state == record.NamespaceTerminating:
		return "namespace " + name + " is being deleted, and is made again once it is gone"
	case state == record.NamespaceGone && !a.mayCreateNamespace() && a.namespaceManifest() == nil:
		return "namespace " + name + " is gone, and only a pending change's managedNamespaceMetadata is known; create it by hand, or sync the Application in Argo CD"
	}
	return ""
}

// mayCreateNamespace reports whether the option would apply nothing that is held.
func (a *app) mayCreateNamespace() bool {
	return a.AutoSync || a.SyncsNamespaceAs(a.record.Baseline.Settings)
}

// namespaceManifest returns the Namespace as Argo CD deployed it, or nil if its metadata is not known.
func (a *app) namespaceManifest() document.Document {
	baseline, metadata := a.record.Baseline, a.record.Drift.NamespaceMetadata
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
func (a *app) withNamespace(intent record.Intent) record.Intent {
	if a.record.Drift.Namespace != record.NamespaceGone {
		return intent
	}
	if intent.CreatesNamespace = a.mayCreateNamespace(); intent.CreatesNamespace {
		return intent
	}
	namespace := a.namespaceManifest()
	if namespace == nil {
		return intent
	}
	objects := []manifest.Object{manifest.ObjectOf(namespace)}
	return record.Intent{Purpose: record.Repair, Inputs: *a.record.Baseline, Objects: objects, FromSnapshot: true, Manifest: namespace}
}
