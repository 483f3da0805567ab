package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// keep takes the objects that a guard holds out of the deferred prune.
func (a *app) keep(verdict guard.Verdict) {
	r := &a.record
	if len(r.Guards.Kept) > 0 {
		verdict.Objection = r.Guards.Objection + "; " + verdict.Objection
	}
	r.ToPrune = objectsOutside(r.ToPrune, verdict.Held)
	r.Guards.Kept, r.Guards.Objection = slices.Concat(r.Guards.Kept, verdict.Held), verdict.Objection
}

func objectsOutside(objects, others []manifest.Object) []manifest.Object {
	isOther := make(map[manifest.Object]bool, len(others))
	for _, other := range others {
		isOther[other] = true
	}
	return where(objects, func(object manifest.Object) bool { return !isOther[object] })
}

// keepOnly forgets the kept objects that fail a test.
func (u update) keepOnly(isKept func(manifest.Object) bool) {
	guards := &u.record.Guards
	if guards.Kept = where(guards.Kept, isKept); len(guards.Kept) == 0 {
		guards.Objection = ""
	}
}

// followKept forgets the kept objects that are gone, or that no sync would prune.
func (u update) followKept() {
	r := &u.record
	if len(r.Guards.Kept) == 0 || !u.fresh || !u.Compared || u.isSyncing() {
		return
	}
	// After a rollback, the change that was rolled back is still desired, and renders them.
	runsDesired := r.Baseline != nil && r.Baseline.Equal(u.Desired)
	u.keepOnly(func(object manifest.Object) bool {
		return u.policy().Prune && u.policy().AgentStarts && (slices.Contains(u.LeftOver, object) || u.Renders(object) && !runsDesired)
	})
}

// keptDeletion returns the prune of the kept objects, or nil if there are none or another operation has to come first.
func (a *app) keptDeletion() *record.Deletion {
	r := &a.record
	if len(r.Guards.Kept) == 0 || !a.runsBaseline() || len(r.ToPrune) > 0 || r.Rollback != nil {
		return nil
	}
	return &record.Deletion{ID: document.Digest(r.Deployment, r.Guards.Kept), Summary: "prune " + a.nameObjects(r.Guards.Kept), Objection: r.Guards.Objection}
}

// withKept adds the kept objects to an explanation. They are on offer only while the Application waits for nothing but a person.
func (a *app) withKept(why explanation) *explanation {
	if len(a.record.Guards.Kept) == 0 {
		return &why
	}
	note := a.nameObjects(a.record.Guards.Kept) + " is not pruned: " + a.record.Guards.Objection
	deletion := a.keptDeletion()
	switch {
	case deletion == nil || !why.reason.IsRolledOut() && why.reason != status.RolledBack:
		return why.noting(note)
	case why.reason == status.RolledBack:
		why.deletion = deletion
		return why.noting(note + "; to prune it, " + a.howToRelease().String())
	}
	why.reason, why.message, why.deletion = status.Guarded, note, deletion
	return why.withNext(a.howToRelease())
}

func (a *app) shownKept() (hashes []uint32) {
	kept := a.record.Guards.Kept
	for _, object := range kept[:min(len(kept), status.MaxKept)] {
		hashes = append(hashes, observed.HashOf(object))
	}
	return hashes
}

// releaseDeletion lets go of the operation that a person has seen on offer.
func (u update) releaseDeletion(deletion *record.Deletion) {
	r := &u.record
	if deletion == nil {
		return
	}
	r.Guards.Released = deletion.ID
	if kept := u.keptDeletion(); kept != nil && kept.ID == deletion.ID {
		r.ToPrune, r.Guards.Kept, r.Guards.Objection = r.Guards.Kept, nil, ""
		r.Guards.Released = u.deletionID(*r.Baseline, "")
	}
}

// offerDeletion puts the deletion that waits, which may be nil, into the offer that makeOffer has left.
func (a *app) offerDeletion(deletion *record.Deletion) {
	var offer record.Offer
	if a.record.Offer != nil {
		offer = *a.record.Offer
	} else if deletion == nil {
		return
	}
	if offer.Deletion, a.record.Offer = deletion, &offer; deletion == nil && len(offer.Revisions) == 0 {
		a.record.Offer = nil
	}
}
