package frozen

import (
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Argo CD notices a change at a different time for each Application, so an earlier wave can look
// finished when it has not begun. A status counts as evidence only after a refresh that was
// requested once the change had been seen: first of the set, which may rewrite its Applications,
// and then of each Application.

// Refresh asks Argo CD to look at an object again. The caller writes an Application's with ResourceVersion as the
// precondition, reports success to Memory.AddRefresh, and never shows a later pass an older object.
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
		s.requested = &refresh
	}
}

// gatherEvidence requests the refreshes that the gates found cohorts to lack.
func (p *pass) gatherEvidence(s *survey) {
	gather := func(g *cohort) {
		for _, a := range g.apps {
			if g.needed > 0 {
				p.prove(a, g.needed)
			}
			if a.healthOfExisting != "" && a.treeReadAt().Before(g.treesNeeded) {
				p.askExisting(a, time.Nanosecond)
			}
		}
	}
	for _, r := range s.rollouts {
		for _, w := range r.waves {
			for _, a := range w.apps {
				if a.memory.rerenderedAt < w.rerender {
					p.request(&a.Meta, Refresh{Ref: observed.Ref{Name: a.Name}, Hard: true})
				}
				if a.healthOfExisting != "" && w.askEvery > 0 {
					p.askExisting(a, w.askEvery)
				}
			}
			for _, a := range w.clusters {
				if w.askEvery > 0 {
					p.askCluster(a, w.askEvery)
				}
			}
			gather(&w.cohort)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.resolver.cohorts)) {
		gather(p.resolver.cohorts[key])
	}
}

// prove takes the next step towards a status that reflects everything that was seen up to a pass.
func (p *pass) prove(a *app, need passNumber) {
	switch {
	case a.memory.provenAt >= need:
	case a.target.provenAt < need:
		p.refreshSet(a.target)
	default:
		p.refresh(a)
	}
}

func (p *pass) refreshSet(t *target) { p.request(&t.Set.Meta, Refresh{Ref: t.Ref}) }

func (p *pass) refresh(a *app) {
	refresh := Refresh{Ref: observed.Ref{Name: a.Name}, proves: a.target.provenAt}
	if op := a.Operation; op != nil && !op.Active() && !op.DryRun && !p.Now.Before(a.effectiveAt().Add(settleTime)) {
		refresh.after = op.Key
	}
	p.request(&a.Meta, refresh)
}

// request waits for a refresh that is under way, since that one may have begun too early.
func (p *pass) request(meta *observed.Meta, refresh Refresh) {
	mayWrite := !p.own.Policy.Observe && p.own.PolicyError == nil
	if mayWrite && !meta.Refreshing && !p.refreshing[refresh.Ref] {
		refresh.ResourceVersion, refresh.at = meta.ResourceVersion, p.memory.now
		p.out.Refreshes, p.refreshing[refresh.Ref] = append(p.out.Refreshes, refresh), true
	}
}
