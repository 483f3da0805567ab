package frozen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// candidate is a sync that could start.
type candidate struct {
	inputs  change.Inputs
	changes []*pendingChange
	summary string
}

// choice is what an Application should deploy next. With neither next nor wait, there is nothing to deploy.
type choice struct {
	next *candidate
	wait *explanation
	// followUps are those of the changes that wait, while others go on or give the reason.
	followUps []followUp
}

// choose takes the automatic changes through the gates, stage by stage.
func (s *survey) choose(a *app) choice {
	if wait := s.askGates(forApplication, subject{app: a}); wait != nil {
		return choice{wait: wait}
	}
	switch automatic := a.has((*pendingChange).isAutomatic); {
	case !a.policy().AgentStarts:
		return s.withinWindow(a, a.foreseeAutoSync())
	case !automatic && a.mustUndo():
		return s.withinWindow(a, &candidate{inputs: *a.record.Baseline, summary: "the baseline, in place of a change that was withdrawn"})
	case !automatic:
		return choice{}
	}

	changes, wait := a.shippableBesideHeld()
	if wait != nil {
		return choice{wait: cmp.Or(s.haltBeforeMixing(a), wait)}
	}
	open, wait, followUps := s.openChanges(a, changes)
	if len(open) == 0 {
		return choice{wait: wait, followUps: followUps}
	}

	next := &candidate{inputs: a.inputsWith(open), changes: open, summary: summarise(open)}
	if wait := s.askGates(forSync, subject{app: a, next: next}); wait != nil {
		return choice{wait: wait, followUps: followUps}
	}
	return choice{next: next, followUps: followUps}
}

// withinWindow is for a candidate, which may be nil, that no other gate has a say in.
func (s *survey) withinWindow(a *app, next *candidate) choice {
	if next == nil {
		return choice{}
	}
	if closed := s.closedWindow(a, automaticSync); closed != nil {
		return choice{wait: closed}
	}
	return choice{next: next}
}

// shippableBesideHeld returns the automatic changes that may ship beside the held ones, or why none may.
func (a *app) shippableBesideHeld() ([]*pendingChange, *explanation) {
	automatic, held := a.automaticChanges(), where(a.changes, (*pendingChange).holdsOthers)
	if len(held) == 0 {
		return automatic, nil
	}
	splitting := where(automatic, (*pendingChange).splits)
	if len(splitting) == 0 || leavesWhole(automatic, splitting) || slices.ContainsFunc(held, (*pendingChange).bringsAll) {
		obstacle := ""
		if i := slices.IndexFunc(automatic, func(c *pendingChange) bool { return c.Obstacle != "" }); i >= 0 {
			obstacle = "; no split is exact: " + automatic[i].Obstacle
		}
		release := a.howToRelease()
		release.Advice = strings.TrimSuffix(release.Advice, " to release it")
		return nil, because(status.MixedChange, "%s waits with %s, which is held%s", summarise(automatic), summarise(held), obstacle).withNext(release.After("to ship both,"))
	}
	return splitting, nil
}

// openChanges returns the changes whose classes have reached the Application, and why the first of the others waits.
func (s *survey) openChanges(a *app, changes []*pendingChange) (open []*pendingChange, first *explanation, followUps []followUp) {
	for _, c := range changes {
		var wait *explanation
		for _, class := range c.classes {
			if closed := s.askGates(forChange, subject{app: a, change: c, class: class}); closed != nil {
				wait, followUps = cmp.Or(wait, closed), append(followUps, closed.followUps...)
			}
		}
		if wait == nil {
			open = append(open, c)
		} else if c.bringsAll() {
			return nil, wait, followUps
		}
		first = cmp.Or(first, wait)
	}
	if first != nil {
		open = where(open, (*pendingChange).splits)
	}
	if leavesWhole(changes, open) {
		open = nil
	}
	return open, first, followUps
}

// leavesWhole reports whether a choice leaves out a change that any sync would bring along.
func leavesWhole(all, chosen []*pendingChange) bool {
	return slices.ContainsFunc(all, func(c *pendingChange) bool { return c.bringsAll() && !slices.Contains(chosen, c) })
}

// foreseeAutoSync returns what Argo CD will deploy by itself, or nil. Its first sync begins before
// there is a status, so the agent may never learn that the Application was new.
func (a *app) foreseeAutoSync() *candidate {
	if !a.AutoSync || a.Synced {
		return nil
	}
	attempt := a.record.Attempt
	if attempt.Unfinished() && isResolved(attempt.Inputs) && !attempt.Inputs.Equal(a.Desired) {
		replacing := a.classify(change.Diff(attempt.Inputs, a.Desired, a.policy().ImageKeys()))
		return &candidate{inputs: a.Desired, summary: summarise(replacing)}
	}
	// Under auto-sync, a class says nothing of what is synced.
	changes := where(a.changes, func(c *pendingChange) bool {
		return !c.inert && c.Part != change.FixedSettings && c.Part != change.Content
	})
	if len(changes) == 0 && !a.lacksBaseline() {
		return nil
	}
	return &candidate{inputs: a.Desired, summary: cmp.Or(summarise(changes), "the target")}
}
