package record

import (
	"fmt"
	"time"
)

// Commands are what people have told the agent about one target, or about all.
// Only the CLI writes them, so neither the agent nor an apply can undo one.
type Commands struct {
	Version int `json:"version"`
	// Pause covers the whole target, and Pauses single Applications by name.
	Pause  *Pause           `json:"pause,omitempty"`
	Pauses map[string]Pause `json:"pauses,omitempty"`
	// Approvals has the latest of each wave.
	Approvals map[string]Approval `json:"approvals,omitempty"`
	// Requests has the latest of each Application.
	Requests map[string]Request `json:"requests,omitempty"`
}

// Stamp says who gave a command, and when.
type Stamp struct {
	By string    `json:"by,omitempty"`
	At time.Time `json:"at"`
}

func (s Stamp) String() string {
	if s.By == "" {
		return "at " + Clock(s.At)
	}
	return fmt.Sprintf("by %s at %s", s.By, Clock(s.At))
}

// Clock writes a moment as statuses and commands show it.
func Clock(moment time.Time) string { return moment.UTC().Format("2006-01-02 15:04:05 UTC") }

// Pause keeps the agent from starting, ending or repairing anything.
type Pause struct {
	Stamp
	Reason string `json:"reason,omitempty"`
	// Until is zero for a pause that lasts until someone resumes.
	Until time.Time `json:"until,omitzero"`
}

// InForce reports whether there is a pause that has not run out.
func (p *Pause) InForce(now time.Time) bool {
	return p != nil && (p.Until.IsZero() || now.Before(p.Until))
}

func (p Pause) String() string {
	text := "paused " + p.Stamp.String()
	if !p.Until.IsZero() {
		text += " until " + Clock(p.Until)
	}
	if p.Reason != "" {
		text += ": " + p.Reason
	}
	return text
}

// Approval accepts Offers by ID.
type Approval struct {
	Stamp
	Offers []string `json:"offers"`
}

// Verb is what a Request asks for.
type Verb string

// The verbs.
const (
	// Resume lifts a rejection, and lets a failed change be tried again.
	Resume   Verb = "resume"
	RollBack Verb = "rollback"
)

// Request is a command that the agent carries out once.
type Request struct {
	Stamp
	ID   string `json:"id"`
	Verb Verb   `json:"verb"`
	// Attempt is the key of the sync that the person had in mind. The request lapses with the next
	// one, so that it is not carried out again if the agent's record is lost.
	Attempt string `json:"attempt"`
}
