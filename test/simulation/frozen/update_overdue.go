package frozen

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// overdueAfter is how long Argo CD may leave a request untouched before the status says so.
const overdueAfter = 10 * time.Second

// timeArgoCD reports what Argo CD should have done by now. The report is also the cure for a lost write: the
// application controller puts the result of its own patch in its cache even over a newer object, and then sees
// nothing more until the Application is written again, as it is for a new status.
func (u update) timeArgoCD() {
	task := u.awaitedTask()
	if task != u.memory.awaited {
		u.memory.awaited, u.memory.awaitedSince = task, u.now
	}
	switch due := u.memory.awaitedSince.Add(overdueAfter); {
	case task == "":
	case u.now.Before(due):
		u.pass.wakeAt(due)
	default:
		u.overdue = fmt.Sprintf("Argo CD has taken over %s to %s: if this stays, check its application controller", overdueAfter, task)
	}
}

// awaitedTask names what the application controller has to do next, if anything.
func (a *app) awaitedTask() string {
	switch {
	case a.Operation != nil && a.Operation.Phase == observed.Requested:
		return "begin the sync"
	case a.Refreshing:
		return "refresh it"
	case !a.Compared && a.Error == "" && a.adopting == nil && (a.Operation == nil || !a.Operation.Local):
		return "compare it"
	}
	return ""
}
