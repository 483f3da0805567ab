package frozen

// commitGate is closed until each pending commit is known to change something, or not to.
type commitGate struct{}

func (commitGate) stage() stage { return forApplication }

func (commitGate) check(_ *survey, on subject) *explanation {
	a := on.app
	if !a.has((*pendingChange).isUnjudged) {
		return nil
	}
	// One that is Synced, and has nothing else to do, keeps its status meanwhile: nearly all such commits turn out to be inert.
	isIdle := !a.record.Attempt.Unfinished() && !a.has((*pendingChange).isAutomatic)
	if a.Synced && isIdle && !a.judgingFailed {
		return nil
	}
	return a.judging
}
