package report

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const (
	// taskAtMost is how long Argo CD may leave a request untouched before the status says so.
	taskAtMost = 10 * time.Second
	// momentAtMost is how long a wait may last that should take a moment. After that the status says so, and counts as stalled.
	momentAtMost = time.Minute
)

// momentary has those waits, with what to do about one that lasts.
var momentary = map[status.Reason]string{
	status.Refreshing:       "check Argo CD's server and its application and ApplicationSet controllers",
	status.ComparingRenders: "check the agent's Argo CD account, and the repo-server",
	status.InspectingCommit: "check that the agent can reach the Git server",
	status.TakingOver:       "find what keeps syncPolicy.automated on the Application",
	status.AutoSyncPending:  "read the Application's conditions, and sync it in Argo CD",
	status.Terminating:      "check Argo CD's application controller",
}

// lasting is something that has been so since a moment.
type lasting struct {
	what  string
	since time.Time
}

// outlasts takes note of what is so now, and reports whether that is something and has been so for a time.
func (l *lasting) outlasts(limit time.Duration, what string, now time.Time, needs *evidence.Needs) bool {
	if what != l.what {
		*l = lasting{what, now}
	}
	return what != "" && needs.HasPassed(l.since.Add(limit), now)
}

// findOverdue returns the note about what should have happened by now, or "".
//
// The note is also the cure for a lost write. The application controller puts the result of its own patch in its cache
// even over a newer object, and then sees nothing more until the Application is written again, as it is for a new status.
func findOverdue(a *evidence.Facts, why *explain.Why, m *Memory) (note string, needs evidence.Needs) {
	note, needs = findOverdueWait(a, why, m)
	if !a.Unreadable && m.task.outlasts(taskAtMost, awaitedTask(a), a.Now, &needs) {
		note = fmt.Sprintf("Argo CD has taken over %s to %s: if this stays, check its application controller", taskAtMost, m.task.what)
	}
	return note, needs
}

// findOverdueWait returns the note about a wait that should have taken a moment, or "".
func findOverdueWait(a *evidence.Facts, why *explain.Why, m *Memory) (note string, needs evidence.Needs) {
	wait := ""
	advice, isMomentary := momentary[why.Reason]
	// Without auto-sync, RollingSync starts the sync when its turn has come, which may take long.
	if isMomentary && (why.Reason != status.AutoSyncPending || a.AutoSync) {
		wait = string(why.Reason) + why.Message
	}
	if m.wait.outlasts(momentAtMost, wait, a.Now, &needs) {
		note = fmt.Sprintf("this has lasted since %s: %s", record.FormatTime(m.wait.since), advice)
	}
	return note, needs
}

// awaitedTask names what the application controller has to do next, if anything.
func awaitedTask(f *evidence.Facts) string {
	switch op := f.Operation; {
	case op != nil && op.Phase == observed.Requested:
		return "begin the sync"
	case f.Refreshing:
		return "refresh it"
	case f.Compared || f.Error != "" || f.AwaitsTree:
	case op == nil || !op.Local:
		return "compare it"
	}
	return ""
}
