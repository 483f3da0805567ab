package frozen

// baselineGate is closed while the agent cannot say yet what is deployed.
type baselineGate struct{}

func (baselineGate) stage() stage { return forApplication }

func (baselineGate) check(_ *survey, on subject) *explanation {
	return on.app.adopting
}
