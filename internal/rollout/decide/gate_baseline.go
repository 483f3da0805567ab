package decide

// baselineGate is closed while a Synced Application is about to get its first baseline.
type baselineGate struct{}

func (baselineGate) stage() stage { return forApplication }

func (baselineGate) check(_ *survey, on subject) *explanation {
	return on.app.adopting
}
