package frozen

import "github.com/argosync/terraform-provider-argosync/internal/rollout/status"

// cycleGate is closed for Applications that wait for each other.
type cycleGate struct{}

func (cycleGate) stage() stage { return forApplication }

func (cycleGate) check(s *survey, on subject) *explanation {
	cycle, found := s.cycles[on.app.Name]
	if !found {
		return nil
	}
	return because(status.DependencyCycle, "each of these waits for the next: %s", cycle).advising("remove a requirement, or move one to an earlier wave")
}
