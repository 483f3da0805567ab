package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// guardGate is closed to a sync that a change guard objects to, or cannot judge.
type guardGate struct{}

func (guardGate) stage() stage { return forSync }

func (guardGate) check(s *survey, on subject) *explanation {
	a, next := on.app, on.next
	if len(a.policy().Guards) == 0 {
		return nil
	}
	query := a.askGuards(guard.Rollout, next.inputs)
	var held *explanation
	switch response := query.response; {
	case s.Offline:
		held = because(status.Guarded, "a guard cannot judge what %s would delete, because %s", next.summary, noAccount)
		held.unjudged = true
	case !query.isSettled():
		return checkingGuards(next.summary).then(query.ask)
	case response.Err != nil:
		held = because(status.Guarded, "a guard cannot get the render of %s, to see what it would delete: %v", next.summary, response.Err).then(query.ask)
		held.unjudged = true
	case response.Guards.Objection != "":
		held = because(status.Guarded, "%s", response.Guards.Objection).then(query.ask, func(*pass) { a.endUnjudgedRelease() })
	}
	if held == nil || a.overrulesGuards(next, held) {
		return nil
	}
	return held.withNext(a.howToRelease())
}

// overrulesGuards reports whether a person has released all of the changes while a guard held them for this reason.
func (a *app) overrulesGuards(next *candidate, held *explanation) bool {
	return !slices.ContainsFunc(next.changes, func(c *pendingChange) bool {
		return !c.released || !a.record.Release.Overrules(held.message, held.unjudged)
	})
}

// endUnjudgedRelease is for when a guard objects. The person has not seen that, and the next outage must not hide it again.
func (a *app) endUnjudgedRelease() {
	if release := a.record.Release; release != nil && release.Unjudged {
		release.ThroughGuards = false
	}
}
