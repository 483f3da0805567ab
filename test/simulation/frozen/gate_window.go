package frozen

import (
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"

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
	all, found := in.Windows[project]
	if !found {
		return because(status.SyncWindowClosed, "the agent cannot see project %q, so its sync windows are unknown", project).
			advising("create the project, or check the agent's --argocd-namespace")
	}
	own := all.Covering(a.Name.Name, a.Desired.Destination)
	open := own.Open(in.Now, manual)
	others, every := in.windowsOfOtherProjects(a, own, manual)

	closed := because(status.SyncWindowClosed, "a sync window of project %q keeps it closed", project).
		withNext(status.Run("argocd proj windows list %s", project).After("to see when it opens,"))
	if own.HasInvalid() {
		closed = because(status.SyncWindowClosed, "a sync window of project %q is invalid, so Argo CD refuses every sync", project).
			advising("correct its schedule or its duration")
	}
	if len(others) > 0 && !in.Offline {
		subject := fmt.Sprint(others, open)
		ask := func(p *pass) { p.ask(a, Windows, subject, windowsLast, nil) }
		response := a.memory.responseOn(Windows, subject)
		switch refused := response != nil && response.Err == nil && !response.opens(manual); {
		case refused && open:
			open, closed = false, because(status.SyncWindowClosed, "a sync window of a global project keeps it closed").
				withNext(status.Run("argocd app get %s", a.Name).After("to see its windows,"))
		case refused:
		case response == nil || in.Now.After(response.seenAt.Add(windowsLast)):
			open, closed = false, because(status.Refreshing, "asking Argo CD whether a global project has a sync window for it")
		case response.Err != nil && !response.lasting:
			open, closed = false, because(status.Refreshing, "cannot tell whether a global project has a sync window for it: %v", response.Err)
		case response.Err == nil: // While an error lasts, the project's own windows count. Argo CD parks a sync that another forbids.
			open = true
		}
		closed = closed.then(ask)
	}
	if open {
		return nil
	}
	if next := every.NextChange(in.Now); !next.IsZero() {
		return closed.then(lookAgainAt(next.Add(windowSlack)))
	}
	return closed
}

// windowsLast is how long Argo CD's word on the windows is good.
const windowsLast = 30 * time.Second

// windowsOfOtherProjects names the projects that would change the outcome if they were global for the Application's.
// Only Argo CD's own settings say which are. It also returns every window that may count.
func (in *Input) windowsOfOtherProjects(a *app, own window.Windows, manual bool) (projects []string, every window.Windows) {
	every = own
	for name, all := range in.Windows {
		if len(all) == 0 || name == a.Desired.Project {
			continue
		}
		covering := all.Covering(a.Name.Name, a.Desired.Destination)
		if len(covering) > 0 && slices.Concat(own, covering).Open(in.Now, manual) != own.Open(in.Now, manual) {
			projects = append(projects, name)
		}
		every = slices.Concat(every, covering)
	}
	slices.Sort(projects)
	return projects, every
}

func (r *Response) opens(manual bool) bool {
	if manual {
		return r.OpenToManual
	}
	return r.OpenToAutomatic
}
