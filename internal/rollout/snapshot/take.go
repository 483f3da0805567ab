package snapshot

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Deployment is what is known of the sync that a snapshot is of.
type Deployment struct {
	Key string
	// Applied are the objects that the sync applied, and Left those that it would have pruned and did not.
	Applied, Left []manifest.Object
	// Complete is true if Applied lacks none of the sync's objects.
	Complete bool
	// SameInputs is true if no input that matters has changed since.
	SameInputs bool
	// Options are the sync options of the deployment, which a repair has too.
	Options []string
	// Renders and Exists are true if the Application's status shows that any object is rendered, and that any is live.
	Renders, Exists bool
	// Repaired are the objects that the agent has lately applied again.
	Repaired []manifest.Object
	// Drift is nil where nobody looks for drift, and then no manifest is kept.
	Drift *rule.DriftPolicy
}

// includes reports whether an object belongs to the deployment. One that may be waiting to be pruned does not.
func (d Deployment) includes(r resource) bool {
	if slices.ContainsFunc(d.Applied, r.Is) {
		return true
	}
	return !d.Complete && r.Live != nil && r.Desired != nil && !r.isSkipped() && !slices.ContainsFunc(d.Left, r.Is)
}

// take reads from a live object what Argo CD has applied to it. With mustHaveRender, a field of the render
// that the object lacks may have been removed by hand, and is not taken for one that was never deployed.
func take(r resource, live manifest.Live, sameInputs, mustHaveRender bool) (Entry, document.Document) {
	entry := Entry{Object: r.Object, AppliedAt: live.AppliedAt, Expires: expires(r.Object, r.Live, r.Desired)}
	applied := live.LastApplied()
	switch {
	case r.Live == nil:
		entry.Unproven = true
		return entry, nil
	case applied != nil:
	case sameInputs && r.isSynced():
		applied = r.Desired
	default:
		// A field that someone has edited is no longer among Argo CD's, and its deployed value is lost.
		applied = ownedFields(r, live)
		entry.Unproven = applied == nil || slices.ContainsFunc(live.TakenOver(r.Desired, r.Resource), func(f manifest.Field) bool {
			return !r.IsSecret() || !document.Equal(f.From, f.To) // A key that was applied as stringData keeps its last editor.
		}) || mustHaveRender && len(live.Lacks(r.Desired, r.Resource)) > 0
	}
	applied = r.canonical(applied)
	if entry.Unproven {
		return entry, applied
	}
	if entry.Digest = document.Digest(applied); r.IsSecret() {
		entry.Fingerprint = r.version()
	}
	if sameInputs && r.Desired != nil && live.LastApplied() == nil && live.Has(r.Desired, r.Resource) {
		entry.Digest = document.Digest(r.canonical(r.Desired))
	}
	return entry, applied
}

func ownedFields(r resource, live manifest.Live) document.Document {
	owned := live.Owned()
	if owned != nil && r.IsSecret() { // Keys that were applied as stringData have no manager under data.
		for key, mask := range r.Live.Object("data") {
			if !live.WrittenByOthers("data", key) || mask == r.Desired.Get("data", key) {
				owned.Set("", "data", key)
			}
		}
	}
	return owned
}
