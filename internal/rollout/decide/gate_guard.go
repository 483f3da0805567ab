package decide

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
	if len(a.policy().Guards) == 0 || a.overrulesGuards(next) {
		return nil
	}
	release := a.howToRelease()
	if s.Offline {
		return because(status.Guarded, "a guard cannot judge %s, because %s", next.summary, noAccount).advising("%s", release)
	}
	switch query := a.askGuards(guard.Rollout, next.inputs); {
	case query.response == nil:
		return checkingGuards(next.summary).then(query.ask)
	case query.response.Err != nil:
		return because(status.Guarded, "a guard cannot get the render of %s: %v", next.summary, query.response.Err).advising("%s", release).then(query.ask)
	case query.response.Guards.Objection != "":
		return because(status.Guarded, "%s", query.response.Guards.Objection).advising("%s", release).then(query.ask)
	}
	return nil
}

// overrulesGuards reports whether a person has released all of the changes while a guard held them.
func (a *app) overrulesGuards(next *candidate) bool {
	return !slices.ContainsFunc(next.changes, func(c *pendingChange) bool { return !c.released || !a.record.Release.ThroughGuards })
}
