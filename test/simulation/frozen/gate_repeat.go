package frozen

// repeatGate is closed to the very sync that has just failed.
// If other gates hold the fix, the changes that remain can equal the failed sync.
type repeatGate struct{}

func (repeatGate) stage() stage { return forSync }

func (repeatGate) check(_ *survey, on subject) *explanation {
	if attempt := on.app.record.Attempt; attempt.HasFailed() && attempt.Inputs.Repeats(on.next.inputs) {
		return on.app.failure
	}
	return nil
}
