package history

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// An earlier release stored rollouts and marks without keys. A key cannot be worked out from what it stored,
// so those stay as they are, and the functions here tell whether a change is theirs.

// readKeyless is for a history that has just been decoded.
func (h *History) readKeyless() {
	for _, r := range h.Rollouts {
		if r.Key == (change.Key{}) && len(r.Changes) > 0 {
			r.keyless = new(change.ReadKeyless(r.Changes[0]))
		}
	}
}

// isKeylessOf goes by the revision where there is one, and otherwise by the summaries that its Applications have brought.
// Once that list is full, it lacks those of the other Applications that are on their way.
func (r *Rollout) isKeylessOf(c Claimed, s stage) bool {
	if !r.keyless.MayBe(c.Key) {
		return false
	}
	mayBeUnlisted := len(r.Changes) == maxSummaries && s.isActive()
	return c.Key.Revision != "" || slices.Contains(r.Changes, shortened(c.Summary)) || mayBeUnlisted
}

// keylessMark is the mark under which that release noted that it had announced a held change.
func keylessMark(group string, c Claimed) string {
	if c.Key.Part == change.Commit {
		c.Summary = strings.ReplaceAll(c.Summary, change.Short(c.Key.Revision), "")
	}
	return group + " from " + shortened(c.Summary)
}
