// Package report says what has come of a pass for one Application: its status, its facts for the history, and the
// transitions that Events and metrics come from. It comes last and writes no part of the record, so it decides nothing.
//
// It is pure, and may import every other package in rollout but decide.
package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/content"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/drift"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Facts are all that the pass has learnt of the Application. The Member reads the same Record.
type Facts struct {
	*waves.Member
	Record     *record.Record
	Inspection content.Inspection
	Drifted    drift.Finding
	// MayRepair is true if nothing forbids a repair now.
	MayRepair bool
	// Notes are those of the steps.
	Notes []string
	// Bypass is the news that someone else's sync has deployed a held change, from DescribeBypass.
	Bypass string
	// Approvals are the rules of the whole target.
	Approvals rule.Approvals
}

// Memory is what the package keeps of one Application between passes. The zero value is ready for use.
type Memory struct {
	// task is what the application controller has to do, and wait is the status's reason and message if that should take a moment.
	task, wait lasting
	// shown is the last status from a real comparison.
	shown *status.Status
}

// StatusOf returns the status of an Application, given why it is in its state.
func StatusOf(a *Facts, why *explain.Why, memory *Memory) (status.Status, evidence.Needs) {
	overdue, needs := findOverdue(a.Evidence(), why, memory)
	notes := notesOf(a, why, overdue)
	shown := status.Status{
		Version: status.Version, Policy: a.PolicyDigest, Wave: a.WaveName,
		State: why.Reason.State(), Reason: why.Reason,
		Explanation: status.Explanation{Detail: why.Message, HealthCause: shownCause(a, why.Reason), Notes: notes, Next: why.Next}.Rendered(),
		Unfinished:  why.Reason.MayBeRolledOut() && !hasFinished(a),
		Group:       a.Group, LeftBehind: a.IsLeftBehind(),
		Failure: standingFailure(a), Paused: a.Pause != nil && !a.Pause.OfLoss, Overdue: overdue != "", Blocker: why.Blocker, Soak: why.Soak,
		Pending: shownChanges(a, why), Unchanged: a.Plan.UnchangedCommits(a.Inspection.ShowsSecretsUnchanged(a.Plan, a.Evidence())),
		DriftUnchecked: a.Drifted.Unchecked, Kept: shownKept(a.Record.Guards.Kept), Health: a.HealthOfExisting, Faults: faultsOf(a),
	}
	if !a.Unreadable {
		shown.Drift = drift.Report(&a.Record.Drift, a.MayRepair, a.Application)
	}
	// For the moment that Argo CD compares with a repair's manifests, what was pending still is.
	last, awaitsComparison := memory.shown, why.Reason == status.Refreshing && len(notes) == 0
	if !a.ComparedLocally {
		memory.shown = &shown
	} else if last != nil && last.Policy == shown.Policy && awaitsComparison {
		return *last, needs
	}
	return shown, needs
}

// WriteFailed returns the status of an Application whose write was refused.
func WriteFailed(shown status.Status, err error) status.Status {
	shown.State, shown.Reason = status.WriteFailed.State(), status.WriteFailed
	shown.Explanation, shown.Unfinished = status.Explanation{Detail: observed.Brief(err.Error())}.Rendered(), false
	return shown
}

// hasFinished reports whether what is deployed is known, is through, and has not taken the place of a rolled back change.
func hasFinished(a *Facts) bool {
	isKnown := a.Compared && !a.Record.LacksBaseline()
	return isKnown && a.Record.IsThrough() && !a.Plan.Has((*pending.Item).IsRejected)
}

// shownCause describes ill health under any reason. While something else is pending it waits until the object at fault is
// known: readers take the health itself from Argo CD, and a health that flips would otherwise cost a write each time.
func shownCause(a *Facts, reason status.Reason) string {
	if a.Health == rule.Healthy || a.Record.New || reason.IsAboutHealth() {
		return ""
	}
	if isAtRest := reason.IsRolledOut() || reason == status.RolledBack; a.Cause.Object.Name == "" && !isAtRest {
		return ""
	}
	return a.Cause.String()
}

func notesOf(a *Facts, why *explain.Why, overdue string) []string {
	notes := slices.Concat(a.Notes, why.Notes, a.Drifted.Notes)
	if !a.Unreadable {
		notes = append(notes, bypassNote(&a.Record.Syncs), leftBehindNote(a), sharedObjectsNote(a.Application, a.Record.Takeover != nil), overdue)
		if v := a.RejectionOfBaseline(); v != nil && a.Record.Rollback == nil && v.CauseOf(a.Name.Name) == nil && why.Message != v.DescribeAsRunning() {
			notes = append(notes, v.DescribeAsRunning())
		}
	}
	// A failure and a pause are facts of their own, whichever of them gives the reason.
	if a.Record.Failure != "" && why.Reason.State() != status.Failed {
		notes = append(notes, "its last failure stands: "+a.Record.Failure)
	}
	if a.Pause != nil && why.Reason != status.Paused && why.Reason != status.MemoryLost {
		notes = append(notes, "it is "+a.Pause.String())
	}
	return list.Where(notes, func(note string) bool { return note != "" })
}

// standingFailure keeps the failure in sight after a class has rolled it back, until a fix or a resume.
func standingFailure(a *Facts) string {
	if r := a.Record; r.Failure == "" && r.Rejected.Failed && a.IsRolledBack() {
		return r.Rejected.Reason
	}
	return a.Record.Failure
}

func shownChanges(a *Facts, why *explain.Why) []status.PendingChange {
	var shown []status.PendingChange
	reason, needsRetry := why.Reason, why.Reason == status.RolloutHalted && why.Blocker != nil && why.Blocker.Needs == status.NeedsPerson
	for _, c := range a.Plan.Items() {
		if c.IsInert() || c.IsUnjudged() && a.Plan.IsLikelyInert(a.Application) {
			continue
		}
		listed := a.Plan.Show(c)
		// A newer revision takes the place of a guarded one, unless the wave finishes that first.
		isGuarded := reason == status.Guarded && (!c.IsDeferred() || a.WhyDeferred().Reason == status.Finishing)
		listed.Held = listed.Held || isGuarded || needsRetry && len(c.Stops()) > 0 || reason == status.UnreadableCommit && c.IsUnjudged()
		shown = append(shown, listed)
	}
	return shown
}

func faultsOf(a *Facts) status.Faults {
	faults := status.Faults{NoAccount: a.Mode.Offline}
	if a.APIError != nil {
		faults.API = a.APIError.Error()
	}
	for _, readings := range a.Record.Readings {
		if readings.Last.OfEndpoint {
			faults.Endpoint = fmt.Sprintf("check %q shows nothing: %s", readings.Check, readings.Last.Text)
		}
	}
	return faults
}

func shownKept(kept []manifest.Object) (hashes []uint32) {
	for _, object := range kept[:min(len(kept), status.MaxKept)] {
		hashes = append(hashes, observed.HashOf(object))
	}
	return hashes
}

// DescribeBypass is for a sync that has succeeded, and returns "" unless it has brought a held change.
func DescribeBypass(attempt *record.Attempt, by string) string {
	if attempt.Bypassed == "" {
		return ""
	}
	return fmt.Sprintf("%s has released %s, which was held", cmp.Or(attempt.Tool, by, "a sync"), attempt.Bypassed)
}

// bypassNote stays until the next sync. A person's sync of a held change is no news to them, and a tool's may be.
func bypassNote(syncs *record.Syncs) string {
	switch attempt := &syncs.Attempt; {
	case attempt.Bypassed != "" && attempt.Outcome == record.Running:
		return fmt.Sprintf("it releases %s, which was held", attempt.Bypassed)
	case attempt.Tool != "" && syncs.Deployment == attempt.Key:
		return DescribeBypass(attempt, "")
	}
	return ""
}

func leftBehindNote(a *Facts) string {
	switch skipped := a.Record.Skipped; {
	case !a.IsLeftBehind():
		return ""
	case skipped != nil:
		return "it is left behind, as it was skipped " + skipped.Explained()
	}
	return "it is left behind, within the max_failures of wave " + a.WaveName
}

func sharedObjectsNote(application *observed.Application, takesOver bool) string {
	var texts []string
	for _, shared := range application.Shared {
		texts = append(texts, fmt.Sprintf("%s %s (%s)", shared.Kind, application.Filter().Text(shared.Name), shared.Owner))
	}
	if len(texts) == 0 || takesOver {
		return ""
	}
	slices.Sort(texts)
	return "another Application has deployed " + problem.Enumerate(texts) + ", so it is left alone; render it in only one"
}
