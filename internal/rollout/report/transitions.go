package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Transitions are what happens to an Application by the decision of a pass. Each has happened only once its write has succeeded.
type Transitions struct {
	OnRecord, OnAction, OnStatus []Transition
}

// Transition is one thing that happens to an Application. Events and metrics come from these.
type Transition struct {
	Kind TransitionKind
	// Reason and Message are fit for a Kubernetes Event.
	Reason, Message string
	// Purpose is that of an operation which is Started.
	Purpose record.Purpose
	// Termination is the cause for which an operation is Terminated.
	Termination record.Termination
}

// TransitionKind sorts transitions.
type TransitionKind string

// The kinds of transition.
const (
	Started TransitionKind = "Started"
	// Terminated comes again if Argo CD overwrites the request, and the agent repeats it.
	Terminated TransitionKind = "Terminated"
	// Held comes again when the reason or the pending changes are others.
	Held    TransitionKind = "Held"
	Failed  TransitionKind = "Failed"
	Drifted TransitionKind = "Drifted"
	// Released is a person's sync of a held change, and Bypassed is a tool's.
	Released TransitionKind = "Released"
	Bypassed TransitionKind = "Bypassed"
	// Removed is a step of deleting an Application that is no longer generated.
	Removed TransitionKind = "Removed"
)

// IsTrouble reports whether the transition is a warning.
func (k TransitionKind) IsTrouble() bool {
	return k != Started && k != Held && k != Released && k != Removed
}

var startReasons = map[record.Purpose]string{
	record.Rollout: "SyncStarted", record.Rollback: "RollbackStarted", record.Repair: "DriftRepairStarted", record.Prune: "PruneStarted",
}

// OfRecord returns the transitions that the storing of a record makes.
func OfRecord(a *Facts) []Transition {
	if a.Bypass == "" {
		return nil
	}
	kind := Released
	if a.Record.Attempt.Tool != "" {
		kind = Bypassed
	}
	return []Transition{{Kind: kind, Reason: "HeldChangeReleased", Message: a.Bypass}}
}

// OfStart returns those of requesting an operation.
func OfStart(intent *record.Intent) []Transition {
	return []Transition{{Kind: Started, Reason: startReasons[intent.Purpose], Message: cmp.Or(intent.Summary, "the baseline"), Purpose: intent.Purpose}}
}

// OfTermination returns those of ending one.
func OfTermination(cause *record.Termination) []Transition {
	return []Transition{{Kind: Terminated, Reason: "SyncTerminated", Message: cause.Message, Termination: *cause}}
}

// OfStatus finds what a person may want to act on: a hold, a failure, and drift.
// It compares with the status that is written, so that a restart of the agent repeats nothing.
func OfStatus(application *observed.Application, after status.Status) []Transition {
	mayConcernPeople := after.State == status.Failed || after.State == status.Held || len(after.Drift) > 0
	if !mayConcernPeople || after.Encode() == application.StatusText {
		return nil
	}
	before, _ := status.Parse(application.StatusText)
	var transitions []Transition
	switch newReason := before.Reason != after.Reason; {
	case after.State == status.Failed && newReason:
		transitions = append(transitions, Transition{Kind: Failed, Reason: string(after.Reason), Message: after.Message})
	case after.State == status.Held && (newReason || !slices.EqualFunc(before.Pending, after.Pending, isSameChange)):
		message := strings.TrimPrefix(pendingText(after)+": "+after.Message, ": ")
		transitions = append(transitions, Transition{Kind: Held, Reason: string(after.Reason), Message: message})
	}
	return append(transitions, driftTransitions(before.Drift, after.Drift)...)
}

func driftTransitions(before, after []status.DriftedObject) []Transition {
	var found, contested []manifest.Object
	for _, drifted := range after {
		i := slices.IndexFunc(before, func(known status.DriftedObject) bool { return known.Object == drifted.Object })
		if drifted.Action == status.DriftContested && (i < 0 || before[i].Action != drifted.Action) {
			contested = append(contested, drifted.Object)
		} else if i < 0 {
			found = append(found, drifted.Object)
		}
		if i >= 0 { // Objects with hidden names can look alike.
			before = slices.Concat(before[:i], before[i+1:])
		}
	}
	var transitions []Transition
	if len(found) > 0 {
		transitions = append(transitions, Transition{Kind: Drifted, Reason: "DriftDetected", Message: manifest.Enumerate(found)})
	}
	if len(contested) > 0 {
		message := "something keeps undoing the repair of " + manifest.Enumerate(contested)
		transitions = append(transitions, Transition{Kind: Drifted, Reason: "DriftContested", Message: message})
	}
	return transitions
}

func isSameChange(a, b status.PendingChange) bool { return a.Key == b.Key }

func pendingText(s status.Status) string {
	var summaries []string
	for _, pending := range s.Pending {
		summaries = append(summaries, pending.Summary)
	}
	return strings.Join(summaries, ", ")
}
