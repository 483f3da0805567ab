package frozen

import "slices"

// failureGate is closed after a failure, until there is something else to deploy or a person resumes.
type failureGate struct{}

func (failureGate) stage() stage { return forApplication }

func (failureGate) check(_ *survey, on subject) *explanation {
	a := on.app
	switch {
	case a.failure == nil || a.hasWayForward():
		return nil
	case a.lacksBaseline() && a.policy().AgentStarts:
		return a.failure.noting(unknownBaseline)
	}
	return a.failure
}

// hasWayForward reports whether the desired inputs have moved on from the last sync, so that another sync would not repeat it.
func (a *app) hasWayForward() bool {
	automatic := a.automaticChanges()
	if len(automatic) == 0 {
		return a.mustUndo()
	}
	return slices.ContainsFunc(automatic, a.isUntried) || a.attemptIsWithdrawn()
}
