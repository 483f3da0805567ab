package frozen

import (
	"cmp"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// toolOf names who has started an automated sync, unless that is the agent or Argo CD's own auto-sync.
func (a *app) toolOf(automated bool, by string) string {
	switch {
	case !automated || by == observed.AgentName:
		return ""
	case by == "" && a.policy().AgentSyncs() && !a.AutoSync:
		return "an automated client that gave no name"
	}
	return by
}

// releasedBy returns the held changes among those of the attempt, if someone other than the agent has started it.
func (a *app) releasedBy(changes []*pendingChange) []*pendingChange {
	if a.record.Attempt.Purpose != "" || !a.policy().AgentSyncs() {
		return nil
	}
	return where(changes, func(c *pendingChange) bool { return c.manual || a.rejects(c.Change) })
}

func (u update) announceRelease(by string) {
	if attempt := u.record.Attempt; attempt.Released != "" {
		u.release = fmt.Sprintf("%s has released %s, which was held", cmp.Or(attempt.Tool, by, "a sync"), attempt.Released)
	}
}

// forgetRelease is for a first record. What history shows was not held by anyone.
func (u update) forgetRelease() {
	if u.release = ""; u.record.Attempt.Outcome != record.Running {
		u.record.Attempt.Released, u.record.Attempt.ReleasedKey = "", change.Key{}
	}
}

// releaseNote stays until the next sync. A person's release is no news to them, and a tool's may be.
func (a *app) releaseNote() string {
	switch attempt := a.record.Attempt; {
	case attempt.Released == "":
	case attempt.Outcome == record.Running:
		return fmt.Sprintf("it releases %s, which was held", attempt.Released)
	case attempt.Tool != "" && a.record.Deployment == attempt.Key:
		return fmt.Sprintf("%s has released %s, which was held", attempt.Tool, attempt.Released)
	}
	return ""
}
