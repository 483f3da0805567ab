package frozen

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// momentAtMost is how long a wait may last that should take a moment. After that the status says so, and counts as stalled.
const momentAtMost = time.Minute

// momentary has those waits, with what to do about one that lasts.
var momentary = map[status.Reason]string{
	status.Refreshing:       "check Argo CD's server and its application and ApplicationSet controllers",
	status.ComparingRenders: "check the agent's Argo CD account, and the repo-server",
	status.InspectingCommit: "check that the agent can reach the Git server",
	status.TakingOver:       "find what keeps syncPolicy.automated on the Application",
	status.AutoSyncPending:  "read the Application's conditions, and sync it in Argo CD",
	status.Terminating:      "check Argo CD's application controller",
}

// timeWait returns the note about a wait that has lasted, or "".
func (p *pass) timeWait(a *app, current state) string {
	m := a.memory
	advice, isMomentary := momentary[current.reason]
	if !isMomentary {
		m.wait = ""
		return ""
	}
	if wait := string(current.reason) + current.message; wait != m.wait {
		m.wait, m.waitSince = wait, p.Now
	}
	if due := m.waitSince.Add(momentAtMost); p.Now.Before(due) {
		p.wakeAt(due)
		return ""
	}
	return fmt.Sprintf("this has lasted since %s: %s", record.FormatTime(m.waitSince), advice)
}
