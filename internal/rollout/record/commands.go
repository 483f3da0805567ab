package record

import (
	"fmt"
	"maps"
	"strings"
	"time"
)

// Commands are what people have told the agent about one target, or about all.
// Only package operate writes them, so neither the agent nor an apply can undo one.
type Commands struct {
	Version int `json:"version"`
	// UID tells the target from an earlier one of the same name. Commands that lack it count for any.
	UID string `json:"uid,omitempty"`
	// Pause covers the whole target, and Pauses single Applications by name.
	Pause  *Pause           `json:"pause,omitempty"`
	Pauses map[string]Pause `json:"pauses,omitempty"`
	// Resumed says who last ended a pause.
	Resumed Stamp `json:"resumed,omitzero"`
	// Approvals has the latest of each wave.
	Approvals map[string]Approval `json:"approvals,omitempty"`
	// Requests has the latest of each Application.
	Requests map[string]Request `json:"requests,omitempty"`
	// Releases name each Application at most once. They are no Requests, so that none of those can take a release from an earlier wave.
	Releases []ReleaseRequest `json:"releases,omitempty"`
	// Journal is for the history, which would otherwise miss a command that a later one has replaced.
	Journal Journal `json:"journal,omitempty"`
}

// Stamp says who gave a command, when and why.
type Stamp struct {
	By     string    `json:"by,omitempty"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
}

func (s Stamp) String() string {
	if s.By == "" {
		return "at " + FormatTime(s.At)
	}
	return fmt.Sprintf("by %s at %s", s.By, FormatTime(s.At))
}

// Explained adds the reason, if there is one.
func (s Stamp) Explained() string { return strings.TrimSuffix(s.String()+": "+s.Reason, ": ") }

// FormatTime writes a moment as statuses and commands show it.
func FormatTime(moment time.Time) string { return moment.UTC().Format("2006-01-02 15:04:05 UTC") }

// Pause keeps the agent from starting, ending or repairing anything.
type Pause struct {
	Stamp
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
		text += " until " + FormatTime(p.Until)
	}
	if p.Reason != "" {
		text += ": " + p.Reason
	}
	return text
}

// Approval accepts pending approvals by ID.
type Approval struct {
	Stamp
	IDs []string `json:"offers"`
}

// Verb is what a Request asks for.
type Verb string

// The verbs.
const (
	// Resume lifts a rejection, and lets a failed change be tried again.
	Resume   Verb = "resume"
	RollBack Verb = "rollback"
	// Skip lets rollouts go on without the Application, until it has caught up.
	Skip Verb = "skip"
	// Ship makes a Release of the Application's Releasable.
	Ship Verb = "release"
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

// For returns the commands if they were given to the target with that UID, and otherwise none.
func (c Commands) For(uid string) Commands {
	if c.UID != "" && c.UID != uid {
		c = Commands{}
	}
	c.UID = uid
	return c
}

// Keep drops the commands for Applications that do not exist, and leaves every map ready to be written to.
func (c *Commands) Keep(exists func(application string) bool) {
	pauses, requests, approvals := map[string]Pause{}, map[string]Request{}, map[string]Approval{}
	maps.Copy(pauses, c.Pauses)
	maps.Copy(requests, c.Requests)
	maps.Copy(approvals, c.Approvals)
	maps.DeleteFunc(pauses, func(name string, _ Pause) bool { return !exists(name) })
	maps.DeleteFunc(requests, func(name string, _ Request) bool { return !exists(name) })
	c.Pauses, c.Requests, c.Approvals = pauses, requests, approvals
	c.keepReleases(exists)
}
