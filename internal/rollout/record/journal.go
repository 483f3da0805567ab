package record

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// The journal only has to last until the agent has read it, and shares a ConfigMap with the commands.
const (
	maxJournalEntries = 50
	maxJournalBytes   = 64 << 10
)

// The verbs that are only in the journal, since they need no Request.
const (
	Approve    Verb = "approve"
	BeginPause Verb = "pause"
	EndPause   Verb = "unpause"
	EndLoss    Verb = "recover"
	HandOver   Verb = "takeover"
)

// Command is an entry of the journal. The agent copies it into the history, and never acts on it.
type Command struct {
	Stamp
	ID   string `json:"id"`
	Verb Verb   `json:"verb"`
	// Applications are those that it is about. None means the whole target.
	Applications []string `json:"applications,omitempty"`
	// Summary says what is approved or released, as in "chart 1.1.0 -> 1.2.0".
	Summary string `json:"summary,omitempty"`
	// Keys are those of the approved changes. None means that they are not listed.
	Keys []change.Key `json:"keys,omitempty"`
	// OnlyHeld is true of a release that lets no automatic change past a freeze or a guard.
	OnlyHeld bool `json:"onlyHeld,omitempty"`
	// Rejects has the first few changes that a rollback takes back, in case its Applications are gone before the agent sees it.
	Rejects Changes `json:"rejects,omitempty"`
	// Wave is that of an approval or of a skip of a whole wave, and Until the end of a pause.
	Wave  string    `json:"wave,omitempty"`
	Until time.Time `json:"until,omitzero"`
}

// Journal has the latest commands, oldest first.
type Journal []Command

// With returns the journal with one more command, and without the oldest ones that no longer fit.
func (j Journal) With(command Command) Journal {
	j = append(slices.Clip(j), command)
	for len(j) > maxJournalEntries || len(j) > 1 && len(encode(j)) > maxJournalBytes {
		j = j[1:]
	}
	return j
}

// After returns the commands that follow the one with that ID, or all if the journal no longer has it.
func (j Journal) After(id string) Journal {
	return j[slices.IndexFunc(j, func(c Command) bool { return c.ID == id })+1:]
}
