package frozen

import (
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// act does what a state asks for, and returns the one write that comes of it.
func (p *pass) act(s *survey, a *app, current state) Action {
	p.run(current.followUps)
	p.makeOffer(a, current)
	if current.name != unreadable {
		a.offerDeletion(current.deletion)
	}
	switch current.name {
	case syncDue:
		if !a.takesSlot() {
			s.takeSlots(a)
		}
		return start(a, current.intent)
	case rollbackDue, pruneDue, repairDue:
		return start(a, current.intent)
	case terminating:
		return terminate(a, current.termination)
	case restoreDue:
		return Restore
	case unreadable, running, blocked, atRest:
	}
	return None
}

func start(a *app, intent record.Intent) Action {
	intent.Precondition = a.ResourceVersion
	intent.ID = document.Digest(a.UID, a.ResourceVersion, intent.Purpose, intent.Inputs.Digest())
	a.record.Intent = &intent
	return Start
}

// terminate stores the cause at once. The write waits until Argo CD runs the operation.
func terminate(a *app, cause *record.Termination) Action {
	a.record.Timers.Operation, a.record.Timers.Termination = a.Operation.Key, cause
	if a.Operation.Phase != observed.Running {
		return None
	}
	return Terminate
}
