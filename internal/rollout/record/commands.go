package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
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
	// Removals name each Application at most once.
	Removals []RemovalRelease `json:"removals,omitempty"`
	// Ended names what people have ended in the ledger: verdicts, vacancies and a loss. An entry goes once the ledger has dropped its subject.
	Ended []string `json:"ended,omitempty"`
	// TakeOver lets this namespace's agent take the target from another.
	TakeOver *TakeOver `json:"takeOver,omitempty"`
	// Count is that of all the commands that the journal has had, as far as they were counted.
	Count int `json:"count,omitempty"`
	// Journal is for the history, which would otherwise miss a command that a later one has replaced.
	Journal Journal `json:"journal,omitempty"`
}

// TakeOver is about one claim to the target, so that it does not count against a later one.
type TakeOver struct {
	Stamp
	// Claim is the status.Claim of the other agent.
	Claim string `json:"claim"`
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
	// OfLoss is true of the agent's own pause after a loss of its memory, which is no command.
	OfLoss bool `json:"-"`
	// OfOne is true of the pause of a single Application, once the agent has looked that up.
	OfOne bool `json:"-"`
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
	// Retry lifts a rejection, and lets a failed change be tried again. Unskip ends a Skip. Resume does both.
	Retry    Verb = "retry"
	Unskip   Verb = "unskip"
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
	Wish
	// Earlier are the requests that the agent had yet to take up when this one was given, oldest first.
	Earlier []Request `json:"earlier,omitempty"`
}

// Wish narrows a rollback. The zero value asks for the last good deployment.
type Wish struct {
	// Change is the one to take back.
	Change change.Key `json:"change,omitzero"`
	// To is a chart version or a commit that the deployment must have, as a person has written it.
	To string `json:"to,omitempty"`
}

// MaxQueued is how many requests to one Application can wait for the agent.
const MaxQueued = 8

// After lists the request and its earlier ones, oldest first, that come after the one with an ID.
func (r Request) After(id string) []Request {
	all := append(slices.Clip(r.Earlier), r)
	all[len(all)-1].Earlier = nil
	return all[slices.IndexFunc(all, func(one Request) bool { return one.ID == id })+1:]
}

// For returns the commands if they were given to the target with that UID or one of its earlier ones, and otherwise none.
func (c Commands) For(uid string, earlier ...string) Commands {
	if c.UID != "" && c.UID != uid && !slices.Contains(earlier, c.UID) {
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
	c.keepRemovals(exists)
}
