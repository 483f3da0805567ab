package pending

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// TakeRelease carries a person's release into the record, once. It is void from the start if the Application has something
// else to release than they saw, or nothing, so that later waves wait for whatever it turns out to hold.
// It also returns the deletion that the person has let go, if any.
func TakeRelease(state State, requests []record.ReleaseRequest, f *evidence.Facts) (State, *record.Deletion, evidence.Need) {
	i := slices.IndexFunc(requests, func(request record.ReleaseRequest) bool {
		_, isNamed := request.Seen[f.Name.Name]
		return isNamed && request.ID != state.ReleaseRequest
	})
	if i < 0 {
		return state, nil, nil
	}
	request := requests[i]
	release := record.Release{Stamp: request.Stamp, ReleaseOptions: request.ReleaseOptions, Void: true}
	var deletion *record.Deletion
	if seen := state.Releasable; seen != nil && seen.Digest() == request.Seen[f.Name.Name] {
		release.ChangeSet, release.Revisions = seen.Covered(request.ThroughFreeze), seen.Revisions
		release.ThroughGuards, release.Void = seen.Guarded != "", len(release.IDs) == 0
		release.Objection, release.Unjudged, deletion = seen.Guarded, seen.Unjudged, seen.Deletion
	}
	if earlier := state.Release; release.Void && earlier != nil {
		if release.Earlier = earlier.Earlier; earlier.Deployed {
			release.Earlier = earlier
		}
	}
	state.Release, state.ReleaseRequest = &release, request.ID
	// Nothing follows held commits, so the Applications may have heard of different ones.
	return state, deletion, evidence.Outdate{Of: f}
}

// NoteObjection ends a release of what the guards could not judge, once one of them objects.
// The person has not seen that objection, and the next outage must not hide it again.
func NoteObjection(state State) State {
	if state.Release != nil && state.Release.Unjudged {
		ended := *state.Release
		ended.ThroughGuards, state.Release = false, &ended
	}
	return state
}

// followRelease keeps a release for as long as it is what would ship, and marks the changes that it covers.
func (d *draft) followRelease() {
	if d.State.Release == nil {
		return
	}
	release, changedAt := new(*d.State.Release), max(d.ChangedAt(), evidence.FirstPass)
	d.State.Release = release
	missing := release.IDs
	if baseline := d.Syncs.Baseline; baseline != nil {
		missing = list.Without(missing, baseline.IDs())
	}
	isReplaced := release.Deployed && len(missing) > 0 && d.Syncs.Attempt.Purpose == record.Rollout
	release.Deployed = len(missing) == 0 && !release.Void
	isWaiting := !release.Deployed && !release.Void && !isReplaced
	if isWaiting && !d.Plan.Has((*Item).IsUnjudged) && !d.keepsRelease(release, missing) {
		release.Void, changedAt = true, d.PassNumber()
		d.Needs.Add(evidence.Outdate{Of: d.Evidence()}) // Later waves have to hear of the cause too.
	}
	switch mayBeHeld := func(c *Item) bool { return c.IsManual() && !c.IsInert() || c.IsUnjudged() }; {
	case isReplaced || ReleaseClass(d.Policy, release) == nil || !d.Mode.AgentSyncs():
		d.State.Release = nil
	case !release.Void:
	case d.Plan.Has(mayBeHeld):
		d.note("the release " + release.String() + " does not cover what is pending now")
	case d.ProvenAt() >= changedAt:
		d.State.Release = release.Earlier
	case !d.Required:
		d.Needs.Add(evidence.Prove{Of: d.Evidence(), Since: changedAt})
	}
	d.applyRelease()
}

// laterCommit is a pending commit that has gone past the released one.
type laterCommit struct {
	whole       *Item
	released    change.Point
	first, rest change.Change
}

func (d *draft) commitsAfter(release *record.Release) []laterCommit {
	if len(release.Revisions) != len(d.Desired.Sources) {
		return nil
	}
	var later []laterCommit
	for _, c := range d.Plan.Where(func(c *Item) bool { return c.IsCommit() && !c.IsInert() }) {
		at := change.Point{Revision: release.Revisions[c.position()]}
		if at.Revision == c.Revision() { // Its wave has had it cut there already.
			continue
		}
		if first, rest := c.Cut(at, d.Plan.Desired); first != nil && rest != nil && release.Covers(first.IDs) {
			later = append(later, laterCommit{c, at, *first, *rest})
		}
	}
	return later
}

// keepsRelease reports whether the released changes are still desired, and are all that is held. A later commit that
// renders the same changes nothing about them. It is cut off all the same, since a render shows no Secret.
func (d *draft) keepsRelease(release *record.Release, missing []string) bool {
	later, wanted := d.commitsAfter(release), slices.Concat(d.Plan.Desired.IDs(), d.Plan.items.IDs(), d.filesOfWave())
	held := d.Plan.Where(func(c *Item) bool { return c.Disposition() == Held && !c.IsUndecided() })
	var rests []change.Change
	for _, c := range later {
		wanted, rests, held = append(wanted, c.first.IDs...), append(rests, c.rest), list.Without(held, Items{c.whole})
	}
	if len(list.Without(missing, wanted)) > 0 || !release.Covers(held.IDs()) {
		return false
	}
	if desired := d.Desired.Digest(); len(later) > 0 && release.SameAs != desired {
		switch found := d.compareWithRelease(rests); {
		case found.IsChange(), found.Likeness == manifest.Unrendered && d.Mode.Offline:
			return false
		case found.IsOpen():
			for _, c := range later {
				d.Plan = d.Plan.with(c.whole, c.whole.as(Unjudged))
			}
			d.awaitJudgement(found.Explain("whether the new commit changes what was released"), found.Err != nil)
			return true
		}
		release.SameAs = desired
	}
	for _, c := range later {
		d.Plan, _ = d.Plan.Cut(c.whole, c.released, c.whole.Disposition(), Inert, nil)
	}
	return true
}

// compareWithRelease lets blind renders keep the release, since the later commits stay pinned and are judged afterwards.
func (d *draft) compareWithRelease(later []change.Change) evidence.Finding {
	if d.Required {
		return evidence.Finding{}
	}
	pair := d.pairOf("the released commit", later...)
	found := evidence.ByRenders(d.Evidence(), pair)
	if found.Likeness == manifest.Unrendered {
		found = found.OrByFiles(d.Evidence(), pair)
	}
	d.Needs.Add(found.Needs...)
	return found
}

func (d *draft) applyRelease() {
	class := ReleaseClass(d.Policy, d.State.Release)
	if class == nil {
		return
	}
	items := make(Items, len(d.Plan.items))
	for i, c := range d.Plan.items {
		if items[i] = c; !c.hasFilesAmong(d.State.Rejected.IDs) {
			items[i] = c.under(d.State.Release, class)
		}
	}
	d.Plan.items = items
}

// hasFilesAmong reports whether the change is of an inspected commit whose automatic files have one of the IDs.
// A release ships a commit whole, so it covers none whose automatic files were rolled back.
func (c *Item) hasFilesAmong(ids []string) bool {
	return c.verdict != nil && slices.Contains(ids, c.verdict.ID)
}

// under returns the change as a release in a class, which may be nil, leaves it. One that it covers is automatic.
// Under a void release a held change stays held, and is of that class all the same, so that later waves wait for it.
func (c *Item) under(release *record.Release, class *rule.RolloutClass) *Item {
	if class == nil || c.IsInert() {
		return c
	}
	next := *c
	next.released = !release.Void && len(c.IDs) > 0 && release.Covers(c.IDs)
	if c.IsManual() && (next.released || release.Void) {
		next.Classes = list.With(c.Classes, class)
	}
	if c.IsManual() && next.released {
		next.byRules, next.releasedIn = Automatic, class
	}
	return &next
}
