package decide

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// windowGate is closed by a sync window of the Application's project.
type windowGate struct{}

func (windowGate) stage() stage { return forSync }

func (windowGate) check(s *survey, on subject) *explanation {
	return s.closedWindow(on.app, automaticSync)
}

// A sync window may let a person's sync through, and keep an automatic one out.
const (
	automaticSync = false
	manualSync    = true
)

// windowSlack wakes a pass just after a sync window's edge, where Argo CD agrees that it has passed.
const windowSlack = time.Second

// closedWindow is also for the operations that pass no gates: a rollback, a prune and a repair.
func (in *Input) closedWindow(a *app, manual bool) *explanation {
	project := a.Desired.Project
	windows, found := in.Windows[project]
	if !found {
		return because(status.SyncWindowClosed, "the agent cannot see project %q, so its sync windows are unknown", project)
	}
	windows = windows.Covering(a.Name.Name, a.Desired.Destination)
	if windows.Open(in.Now, manual) {
		return nil
	}
	closed := because(status.SyncWindowClosed, "a sync window of project %q keeps it closed", project)
	if next := windows.NextChange(in.Now); !next.IsZero() {
		return closed.then(lookAgainAt(next.Add(windowSlack)))
	}
	return closed
}
