package decide

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Argo CD notices a change at a different time for each Application, so an earlier wave can look
// finished when it has not begun. A status counts as evidence only after a refresh that was
// requested once the change had been seen: first of the set, which may rewrite its Applications,
// and then of each Application.

// Refresh asks Argo CD to look at an object again. The caller writes an Application's with ResourceVersion as the
// precondition, reports success to Memory.Requested, and never shows a later pass an older object.
type Refresh struct {
	observed.Ref
	ResourceVersion string
	// Hard makes Argo CD render again, without its caches.
	Hard bool

	at, proves passNumber
	// after is the key of the operation that had ended when the refresh was requested.
	after string
}

// AddRefresh notes a refresh that was written.
func (m *Memory) AddRefresh(refresh Refresh) {
	if s := m.objects[refresh.Ref]; s != nil {
		s.asked = &refresh
	}
}

const (
	// A comparison that is dated this long after a sync cannot have begun before the sync ended.
	comparisonSlack = 5 * time.Second
	// settleTime lets Argo CD's view of the cluster catch up with a sync, or a refresh could report the old objects' health.
	settleTime = 2 * time.Second
)

// isFresh reports whether the status was computed after the last operation, and asks for that if not.
func (p *pass) isFresh(a *app) bool {
	op := a.Operation
	switch {
	case op == nil || op.DryRun:
		return true
	case op.Active():
		return false
	case a.memory.reflects == op.Key || !a.ComparedAt.Before(op.FinishedAt.Add(comparisonSlack)):
		return true
	}
	// Synced at what was deployed shows that the health is that of the new objects.
	deployedDesired := op.Full() && op.Phase == observed.Succeeded && a.Compared && a.Desired.WithSources(op.Sources).Equal(a.Desired)
	if (deployedDesired && a.Synced || p.own.Policy.Observe) && !a.ComparedAt.Before(op.FinishedAt) {
		a.memory.reflects = op.Key
		return true
	}
	if p.reached(op.FinishedAt.Add(settleTime)) {
		p.refresh(a)
	}
	return false
}

// noticeChanges dates what is new in the target's policy, specs and revisions.
func (p *pass) noticeChanges() {
	m := p.memory
	if m.policy != p.Target.PolicyDigest {
		m.policy, m.staleSince = p.Target.PolicyDigest, m.now
	}
	revisions, newest := map[trackedRevision]passNumber{}, map[string]passNumber{}
	for _, a := range p.own.apps {
		if a.memory.fingerprint != a.Fingerprint {
			a.memory.fingerprint, a.memory.changedAt = a.Fingerprint, m.now
		}
		if a.Compared {
			p.noticeRevisions(a)
		}
		for track, seen := range a.memory.revisions {
			key := trackedRevision{track, seen.revision}
			revisions[key], newest[track] = max(revisions[key], seen.at), max(newest[track], seen.at)
		}
	}
	m.revisions = revisions

	// What one Application has found, the others need not wait for Argo CD's next poll to find.
	for _, a := range p.own.apps {
		for track, seen := range a.memory.revisions {
			if revisions[trackedRevision{track, seen.revision}] < newest[track] {
				p.prove(a, newest[track])
			}
		}
	}
}

func (p *pass) noticeRevisions(a *app) {
	revisions := map[string]datedRevision{}
	for _, source := range a.Desired.Sources {
		if !a.policy().AgentStarts || !followsAutomatically(a.policy(), source) {
			continue
		}
		track := source.Track()
		seen := a.memory.revisions[track]
		if seen.revision != source.Revision {
			at := p.memory.revisions[trackedRevision{track, source.Revision}]
			if at <= seen.at { // The revision is new, or the track has gone back to it.
				at = p.memory.now
			}
			seen, a.memory.changedAt = datedRevision{source.Revision, at}, max(a.memory.changedAt, at)
		}
		revisions[track] = seen
	}
	a.memory.revisions = revisions
}

// followsAutomatically is false for a source whose commits are all held. However often they land, they delay nothing.
func followsAutomatically(p *policy.Policy, source change.Source) bool {
	kind := rule.ChangeManifests
	if source.IsChart() {
		kind = rule.ChangeChartVersion
	} else if source.Ref != "" {
		kind = rule.ChangeValues
	}
	class := p.ClassFor(kind)
	return class != nil && class.IsAutomatic()
}

// group is a group of Applications that others wait for.
type group struct {
	apps []*app
	// needed is the latest tick that any of those others wants proven.
	needed passNumber
	// stalest is the member with the oldest proof, once it is known.
	stalest *app
	// unmet describes the first member that is not ready to be required, once they are assessed.
	assessed bool
	unmet    string
}

// unproven returns a member whose status may be from before the tick, or nil.
func (c *group) unproven(need passNumber) *app {
	if c.stalest == nil {
		for _, a := range c.apps {
			if c.stalest == nil || a.memory.provenAt < c.stalest.memory.provenAt {
				c.stalest = a
			}
		}
	}
	c.needed = max(c.needed, need)
	if c.stalest != nil && c.stalest.memory.provenAt < need {
		return c.stalest
	}
	return nil
}

// awaitEvidence asks for the refreshes that an Application's next sync depends on, and waits for them.
func (p *pass) awaitEvidence(a *app) *explanation {
	if a.policy().Observe {
		return nil
	}
	// An earlier wave's change counts too: when a fix gets that wave through, this one may still target what broke it.
	need := max(p.memory.staleSince, a.memory.changedAt)
	var awaited []*group
	for _, earlier := range p.own.waves[:a.wave()] {
		need, awaited = max(need, earlier.changedAt), append(awaited, &earlier.group)
	}
	for _, r := range p.requirementsOf(a) {
		awaited = append(awaited, p.assessAll(r.group))
	}

	var stale *app
	if a.wave() > 0 && !p.prove(a, need) || len(a.policy().Waves()) > 0 && !p.prove(a, p.memory.staleSince) {
		stale = a
	}
	for _, c := range awaited {
		if member := c.unproven(need); member != nil {
			stale = member
		}
	}
	if p.proveSet(p.own, need) >= need {
		if stale == nil {
			return nil
		}
		return because(status.Refreshing, "waiting for Argo CD to refresh it, and what goes before it")
	}
	if p.own.Set.Error != "" {
		return because(status.Refreshing, "Argo CD cannot refresh the set: %s", p.own.Set.Error)
	}
	return because(status.Refreshing, "waiting for Argo CD to refresh the set")
}

// awaitRenders is for a change of the kind render. Argo CD finds one only when it renders an Application without its
// cache, so the earlier waves have to be rendered again before they can be believed.
func (p *pass) awaitRenders(a *app, c *pendingChange) *explanation {
	if c.Part != change.Content || a.policy().Observe {
		return nil
	}
	if a.memory.render != a.Desired.Render {
		a.memory.render, a.memory.renderAt = a.Desired.Render, p.memory.now
	}
	var wait *explanation
	for _, earlier := range p.own.waves[:a.wave()] {
		if len(earlier.apps) > 0 && earlier.rerenderedAt < a.memory.renderAt && len(c.classes[0].Waves) > 0 {
			earlier.rerender = max(earlier.rerender, a.memory.renderAt)
			wait = because(status.Refreshing, "waiting for Argo CD to render what goes before it again")
		}
	}
	return wait
}

// gatherEvidence requests the refreshes that cohorts were found to lack.
func (p *pass) gatherEvidence() {
	gather := func(c *group) {
		for _, a := range c.apps {
			if c.needed > 0 {
				p.prove(a, c.needed)
			}
		}
	}
	for _, w := range p.own.waves {
		for _, a := range w.apps {
			if a.memory.rerenderedAt < w.rerender {
				p.request(&a.Meta, Refresh{Ref: observed.Ref{Name: a.Name}, Hard: true})
			}
		}
		gather(&w.group)
	}
	for _, key := range sortedKeys(p.groups) {
		gather(p.groups[key])
	}
}

// prove reports whether the Application reflects the tick, and otherwise works towards that.
func (p *pass) prove(a *app, need passNumber) bool {
	if a.memory.provenAt >= need {
		return true
	}
	if p.proveSet(a.target, need) >= need {
		p.refresh(a)
	}
	return false
}

// proveSet returns the tick that the target's specs reflect, and requests a refresh if that is before need.
func (p *pass) proveSet(t *target, need passNumber) passNumber {
	if t.Set == nil {
		return p.memory.now
	}
	seen := p.memory.of(t.Ref, &t.Set.Meta)
	if seen.provenAt < need {
		p.request(&t.Set.Meta, Refresh{Ref: t.Ref})
	}
	return seen.provenAt
}

func (p *pass) refresh(a *app) {
	refresh := Refresh{Ref: observed.Ref{Name: a.Name}, proves: p.proveSet(a.target, 0)}
	if op := a.Operation; op != nil && !op.Active() && !op.DryRun && !p.Now.Before(op.FinishedAt.Add(settleTime)) {
		refresh.after = op.Key
	}
	p.request(&a.Meta, refresh)
}

// request waits for a refresh that is under way, since that one may have begun too early.
func (p *pass) request(meta *observed.Meta, refresh Refresh) {
	if !meta.Refreshing && !p.refreshing[refresh.Ref] && !p.own.Policy.Observe && p.own.PolicyError == nil {
		refresh.ResourceVersion, refresh.at, p.refreshing[refresh.Ref] = meta.ResourceVersion, p.memory.now, true
		p.out.Refreshes = append(p.out.Refreshes, refresh)
	}
}
