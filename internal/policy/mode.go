package policy

// Mode is what the agent can do about one Application.
type Mode struct {
	// Starter is StarterAgent if the policy gives the syncs to the agent, even if it only observes. It is StarterAutoSync
	// where Argo CD's own idea of a change is all that counts, and otherwise StarterPeople.
	Starter Starter
	// Observes is true if the agent reports what it would do, and does none of it.
	Observes bool
	// Offline is true if the agent has no Argo CD account.
	Offline bool
}

// ModeOf works out the mode of an Application. Its policy is nil if it has none.
func ModeOf(p *Policy, autoSyncs, offline bool) Mode {
	mode := Mode{Starter: StarterPeople, Observes: p != nil && p.Observe, Offline: offline}
	switch {
	case p != nil && p.AgentStarts:
		mode.Starter = StarterAgent
	case p == nil || autoSyncs:
		mode.Starter = StarterAutoSync
	}
	return mode
}

// AgentDecides reports whether the agent's gates say when the Application is synced, if only in a report.
func (m Mode) AgentDecides() bool { return m.Starter == StarterAgent }

// AgentSyncs reports whether the agent also starts those syncs.
func (m Mode) AgentSyncs() bool { return m.AgentDecides() && !m.Observes }

// TrustsSynced reports whether an Application that Argo CD calls Synced has nothing left to deploy.
func (m Mode) TrustsSynced() bool { return m.Starter == StarterAutoSync }
