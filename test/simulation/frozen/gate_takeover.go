package frozen

import "github.com/argosync/terraform-provider-argosync/internal/rollout/status"

// takeoverGate is closed while auto-sync or RollingSync, which the agent replaces, can still act.
type takeoverGate struct{}

func (takeoverGate) stage() stage { return forApplication }

func (takeoverGate) check(s *survey, on subject) *explanation {
	a, set := on.app, s.own.Set
	argoCDMayStart := a.AutoSync || set != nil && set.Queued[a.Name.Name]
	if !argoCDMayStart || !a.policy().AgentSyncs() {
		return nil
	}
	return because(status.TakingOver, "Argo CD may still start a sync by itself")
}
