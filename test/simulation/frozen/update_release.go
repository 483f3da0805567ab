package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// takeRelease carries a person's release into the record, once. It is void from the start if the Application
// has something else on offer than they saw, or nothing, so that later waves wait for whatever it turns out to hold.
func (u update) takeRelease() {
	r := &u.record
	for _, request := range u.target.Commands.Releases {
		seen, isNamed := request.Offers[u.Name.Name]
		if !isNamed || request.ID == r.ReleaseRequest {
			continue
		}
		release := record.Release{Stamp: request.Stamp, Terms: request.Terms, Void: true}
		if offer := r.Offer; offer != nil && offer.Digest() == seen {
			release.Shipment, release.Revisions = offer.Shipment(request.ThroughFreeze), offer.Revisions
			release.ThroughGuards, release.Void = offer.Guarded != "", len(release.IDs) == 0
			release.Objection, release.Unjudged = offer.Guarded, offer.Unjudged
			u.releaseDeletion(offer.Deletion)
		}
		if earlier := r.Release; release.Void && earlier != nil {
			if release.Earlier = earlier.Earlier; earlier.Deployed {
				release.Earlier = earlier
			}
		}
		// Nothing follows held commits, so the Applications may have heard of different ones.
		r.Release, r.ReleaseRequest, u.memory.changedAt = &release, request.ID, u.pass.memory.now
	}
}

// followRelease keeps a release for as long as it is what would ship, and marks the changes that it covers.
func (u update) followRelease() {
	r := &u.record
	if r.Release == nil {
		return
	}
	release := *r.Release
	r.Release = &release
	missing := release.IDs
	if r.Baseline != nil {
		missing = without(missing, r.Baseline.IDs())
	}
	isReplaced := release.Deployed && len(missing) > 0 && r.Attempt.Purpose == record.Rollout
	release.Deployed = len(missing) == 0 && !release.Void
	if !release.Deployed && !release.Void && !isReplaced && !u.has((*pendingChange).isUnjudged) && !u.keepsRelease(missing) {
		release.Void, u.memory.changedAt = true, u.pass.memory.now // Later waves have to hear of the cause too.
	}
	isHeld := func(c *pendingChange) bool { return c.manual && !c.inert || c.unjudged }
	switch since := max(u.memory.changedAt, firstPass); {
	case isReplaced || u.releaseClass() == nil || !u.policy().AgentSyncs():
		r.Release = nil
	case !release.Void:
	case u.has(isHeld):
		u.note("the release " + release.String() + " does not cover what is pending now")
	case u.memory.provenAt >= since:
		r.Release = release.Earlier
	case u.target == u.pass.own:
		u.pass.prove(u.app, since)
	}
	for _, c := range u.changes {
		u.applyRelease(c)
	}
}

// keepsRelease reports whether the released changes are still desired, and all that is held. A later commit that renders
// the same changes nothing about them, and stays pinned all the same, since a render shows no Secret.
func (u update) keepsRelease(missing []string) bool {
	release, later := u.record.Release, u.laterCommits()
	missing = without(missing, u.Desired.IDs())
	var rests []change.Change
	for _, c := range u.changes {
		missing = without(missing, c.IDs)
	}
	for _, division := range later {
		missing, rests = without(missing, division.first.IDs), append(rests, division.rest)
	}
	isUncovered := func(c *pendingChange) bool {
		isLater := slices.ContainsFunc(later, func(d division) bool { return d.whole == c })
		return c.isHeld() && !c.rejected && !isLater && !c.isUndecided() && len(without(c.IDs, release.IDs)) > 0
	}
	if len(missing) > 0 || u.has(isUncovered) {
		return false
	}
	if desired := u.Desired.Digest(); len(later) > 0 && release.SameAs != desired {
		switch f := u.compareWithRelease(change.Pin(u.Desired, rests)); {
		case f.IsChange(), f.Likeness == manifest.Unrendered && u.pass.Offline:
			return false
		case f.Likeness == manifest.Unknown, f.Likeness == manifest.Unrendered:
			for _, division := range later {
				division.whole.unjudged = true
			}
			u.judging, u.judgingFailed = f.explain("whether the new commit changes what was released"), f.err != nil
			return true
		}
		release.SameAs = desired
	}
	for _, division := range later {
		first := *division.whole
		first.Change, first.verdict = division.first, nil
		first.Claims, first.Files = division.whole.Claims, division.whole.Files
		u.replace(division.whole, &first, &pendingChange{Change: division.rest, inert: true})
	}
	return true
}

// division is a pending commit, with its way to the released one and its way from there.
type division struct {
	whole       *pendingChange
	first, rest change.Change
}

func (a *app) laterCommits() []division {
	release := a.record.Release
	var later []division
	for _, c := range a.changes {
		if c.Part != change.Commit || c.inert || len(release.Revisions) != len(a.Desired.Sources) {
			continue
		}
		first, rest, ok := c.Through(release.Revisions[c.Moves()[0].Position], a.Desired)
		if ok && len(without(first.IDs, release.IDs)) == 0 {
			later = append(later, division{c, first, rest})
		}
	}
	return later
}

// compareWithRelease lets blind renders keep the release, since the later commit stays pinned and is judged afterwards.
func (u update) compareWithRelease(released change.Inputs) finding {
	if u.target != u.pass.own {
		return finding{}
	}
	p := pair{"the released commit", released, u.Desired}
	f := u.pass.byRenders(u.app, p)
	if f.Likeness == manifest.Unrendered {
		f = f.orByFiles(u.app, p)
	}
	u.pass.run(f.followUps)
	return f
}

func (u update) replace(whole *pendingChange, parts ...*pendingChange) {
	i := slices.Index(u.changes, whole)
	u.changes = slices.Replace(u.changes, i, i+1, parts...)
}

// applyRelease makes a held change automatic if the release covers it. Under a void one it stays held, and later waves wait for it.
func (a *app) applyRelease(c *pendingChange) {
	release, class := a.record.Release, a.releaseClass()
	if class == nil || c.inert {
		return
	}
	c.released = !release.Void && len(c.IDs) > 0 && len(without(c.IDs, release.IDs)) == 0
	if c.manual && (c.released || release.Void) && !slices.Contains(c.classes, class) {
		c.classes = append(slices.Clip(c.classes), class)
	}
	if c.manual && c.released {
		c.manual, c.releasedIn = false, class
	}
}
