package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
)

// A sync window may let a person's sync through, and keep an automatic one out.
const (
	automaticSync = false
	manualSync    = true
)

const (
	// windowSlack wakes a pass just after a sync window's edge, where Argo CD agrees that it has passed.
	windowSlack = time.Second
	// windowsLast is how long Argo CD's word on the windows is good.
	windowsLast = 30 * time.Second
)

// closedWindow returns nil if the sync windows, which are by project, let an operation of the Application start now.
func closedWindow(windows map[string]window.Windows, f *evidence.Facts, manual bool) *explain.Why {
	project := f.Desired.Project
	all, found := windows[project]
	if !found {
		return explain.Because(status.SyncWindowClosed, "the agent cannot see project %q, so its sync windows are unknown", project).
			Advising("create the project, or check the agent's --argocd-namespace")
	}
	own := all.Covering(f.Name.Name, f.Desired.Destination)
	var closed *explain.Why
	if !own.Open(f.Now, manual) {
		closed = explainClosed(project, own)
	}
	others, every := windowsOfOtherProjects(windows, f, own, manual)
	if len(others) > 0 && !f.Mode.Offline {
		closed = askAboutGlobalProjects(f, fmt.Sprint(others, closed == nil), closed, manual)
	}
	if closed == nil {
		return nil
	}
	if next := every.NextChange(f.Now); !next.IsZero() {
		return closed.Needing(evidence.WakeAt(next.Add(windowSlack)))
	}
	return closed
}

func explainClosed(project string, own window.Windows) *explain.Why {
	if own.HasInvalid() {
		return explain.Because(status.SyncWindowClosed, "a sync window of project %q is invalid, so Argo CD refuses every sync", project).
			Advising("correct its schedule or its duration")
	}
	return explain.Because(status.SyncWindowClosed, "a sync window of project %q keeps it closed", project).
		WithNext(status.Run("argocd proj windows list %s", project).After("to see when it opens,"))
}

// askAboutGlobalProjects corrects what the project's own windows say, which is nil if they are open, by Argo CD's word.
func askAboutGlobalProjects(f *evidence.Facts, subject string, closed *explain.Why, manual bool) *explain.Why {
	reply, need := evidence.Windows.Ask(f, subject, windowsLast, nil)
	isOpen := reply.Answer.OpenToAutomatic
	if manual {
		isOpen = reply.Answer.OpenToManual
	}
	switch {
	case reply.IsAnswered() && !isOpen:
		closed = cmp.Or(closed, explain.Because(status.SyncWindowClosed, "a sync window of a global project keeps it closed").
			WithNext(status.Run("argocd app get %s", f.Name).After("to see its windows,")))
	case !reply.Arrived || f.Now.After(reply.SeenAt.Add(windowsLast)):
		closed = explain.Because(status.Refreshing, "asking Argo CD whether a global project has a sync window for it")
	case !reply.IsSettled():
		closed = explain.Because(status.Refreshing, "cannot tell whether a global project has a sync window for it: %v", reply.Err)
	case reply.IsAnswered() || closed == nil: // While an error lasts, the project's own windows count. Argo CD parks a sync that another forbids.
		return nil
	}
	return closed.Needing(need)
}

// windowsOfOtherProjects names the projects that would change the outcome if they were global for the Application's.
// Only Argo CD's own settings say which are. It also returns every window that may count.
func windowsOfOtherProjects(windows map[string]window.Windows, f *evidence.Facts, own window.Windows, manual bool) (projects []string, every window.Windows) {
	every = own
	for name, all := range windows {
		if len(all) == 0 || name == f.Desired.Project {
			continue
		}
		covering := all.Covering(f.Name.Name, f.Desired.Destination)
		if len(covering) > 0 && slices.Concat(own, covering).Open(f.Now, manual) != own.Open(f.Now, manual) {
			projects = append(projects, name)
		}
		every = slices.Concat(every, covering)
	}
	slices.Sort(projects)
	return projects, every
}
