package decide

// repeatGate is closed to the very sync that has just failed. That is all that may be left once other gates have held a fix.
type repeatGate struct{}

func (repeatGate) stage() stage { return forSync }

func (repeatGate) check(_ *survey, on subject) *explanation {
	if attempt := on.app.record.Attempt; attempt.HasFailed() && attempt.Inputs.Equal(on.next.inputs) {
		return on.app.failure
	}
	return nil
}
