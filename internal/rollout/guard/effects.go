package guard

import (
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// rendered is one object of a render. Of two manifests with one name, Argo CD takes the last.
type rendered struct {
	manifest document.Document
	digest   string
}

// objects are those of one render. It is nil for a render that is not to be had.
type objects map[manifest.Object]rendered

// keeps reports whether the render keeps a live object from being pruned.
func (o objects) keeps(object manifest.Object) bool {
	r, isRendered := o[object]
	return isRendered && manifest.RoleOf(r.manifest) != manifest.OtherHook
}

// findEffects works out what a full sync does. It fails only if it cannot render that sync.
func (j *judgement) findEffects(render Renderer) error {
	next, err := j.objectsAt(render, j.Next)
	if err != nil {
		return err
	}
	// The other two only show that an object is unchanged, so it is safe to go without them.
	var before objects
	if j.Baseline != nil && j.Baseline.Render == j.Next.Render && j.Baseline.Destination == j.Next.Destination {
		before, _ = j.objectsAt(render, *j.Baseline)
	}
	desired := next
	if !j.isDesired() {
		desired, _ = j.objectsAt(render, j.Desired)
	}

	for object, r := range next {
		compared, isCompared := j.cluster.resources[object]
		// Renders mask a Secret, so only Argo CD's own comparison sees its values.
		staysLive := compared.Live != nil && compared.Desired != nil && !compared.Modified && desired[object].digest == r.digest
		rendersTheSame := before[object].digest == r.digest && !object.IsSecret()
		switch wasHook := !isCompared && before[object].manifest != nil; {
		case rendersTheSame || staysLive:
		case j.cluster.isLive(object) || wasHook:
			j.effects = append(j.effects, effect{action: rule.ActionUpdate, object: object, root: object})
		default:
			j.effects = append(j.effects, effect{action: rule.ActionCreate, object: object, root: object})
		}
		if j.cluster.isLive(object) {
			j.findDeletionsByApply(object, r.manifest, before[object].manifest, staysLive)
		}
	}
	for object, r := range j.cluster.resources {
		if !next.keeps(object) && !slices.ContainsFunc(j.Kept, object.Is) {
			j.findRemoval(r, before == nil || before.keeps(object))
		}
	}
	return nil
}

func (j *judgement) isDesired() bool { return j.Desired.WithSources(j.Next.Sources).Equal(j.Desired) }

// findDeletionsByApply is for an object that is live, and that the sync renders as next. before may be nil.
func (j *judgement) findDeletionsByApply(object manifest.Object, next, before document.Document, staysLive bool) {
	role, options := manifest.RoleOf(next), j.Next.Settings.Options
	if role == manifest.SyncHook {
		j.deletionOf(object, asHook).delete(object)
	}
	// The agent drops this option from a sync that pins anything.
	skipsSynced := j.Purpose == Rollout && j.Next.Equal(j.Desired) && slices.Contains(options, "ApplyOutOfSyncOnly=true")
	if role != manifest.Applied || staysLive && skipsSynced {
		return
	}

	compared := j.cluster.resources[object]
	live := compared.Live
	if live == nil { // Argo CD does not show the state of what has been a hook so far.
		live = document.Document{}
		maps.Copy(live, before)
	}
	if object.IsSecret() && !j.isDesired() { // The masks of two renders say nothing of each other.
		next = next.Clone()
		next.Set(manifest.Masked, "data", "")
	}
	if manifest.Recreates(next, live, options) {
		j.deletionOf(object, recreated).delete(object)
	}
	if manifest.InvitesDeletion(next, live) {
		j.deletionOf(object, collected).delete(object)
	}
	if len(j.Next.Settings.Ignored) > 0 && compared.Normalized != nil && compared.Normalized.Get("spec", "replicas") == nil {
		next = next.Clone()
		next.Set(live.Get("spec", "replicas"), "spec", "replicas")
	}
	j.deletionOf(object, scaledDown).deleteAll(manifest.ClaimsScaledAway(next, live, options))
}

// findRemoval is for an object that the sync does not render. What an earlier sync has left behind counts only if this one would prune it.
func (j *judgement) findRemoval(r manifest.Resource, isRemovedNow bool) {
	// A rollback may follow so soon on a sync that the comparison lacks what that has created.
	if mayBeLive := r.Live != nil || j.Purpose == Rollback; !mayBeLive || isCopy(r) || isUntracked(r) {
		return
	}
	switch {
	case j.Policy.Prune && !isSpared(r.Live):
		j.deletionOf(r.Object, pruned).delete(r.Object)
	case isRemovedNow:
		j.deletionOf(r.Object, dropped).note(r.Object, manifest.Object{})
	}
}

// isUntracked is true of a CRD that Argo CD finds only while it is rendered. It marks no CRD as an Application's, but a manifest may.
func isUntracked(r manifest.Resource) bool {
	for label := range r.Live.Object("metadata", "labels") {
		if strings.HasSuffix(label, "/instance") {
			return false
		}
	}
	return r.IsCRD() && r.Desired != nil && r.Live.Annotation(trackingID) == ""
}

// isSpared goes by the object alone, since older releases do not read Prune=false from the Application.
func isSpared(live document.Document) bool {
	return manifest.HasSyncOption(live, "Prune=false") || manifest.RoleOf(live) == manifest.Skipped
}

func (j *judgement) objectsAt(render Renderer, inputs change.Inputs) (objects, error) {
	manifests, err := render(inputs)
	if err != nil {
		return nil, err
	}
	found := objects{}
	for _, m := range manifests {
		object := manifest.ObjectIn(j.Next.Destination.Namespace, m, j.cluster.has)
		found[object] = rendered{m, found[object].digest + document.Digest(m)}
	}
	return found, nil
}
