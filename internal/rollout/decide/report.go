package decide

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/drift"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// report puts together the Decision about an Application.
func (p *pass) report(a *app, current state, action Action) Decision {
	why := current.why
	overdue, needs := findOverdue(a, why)
	p.evidence.Meet(needs...)
	notes := notesOf(a, why, overdue)
	shown := status.Status{
		Version: status.Version, Policy: a.PolicyDigest, Wave: a.WaveName,
		State: why.Reason.State(), Reason: why.Reason,
		Explanation: status.Explanation{Detail: why.Message, HealthCause: shownCause(a, why.Reason), Notes: notes, Next: why.Next}.Rendered(),
		Unfinished:  why.Reason.MayBeRolledOut() && !hasFinished(a),
		Group:       a.Group, LeftBehind: a.IsLeftBehind(),
		Failure: standingFailure(a), Paused: a.Pause != nil, Overdue: overdue != "", Blocker: why.Blocker, Soak: why.Soak,
		Pending: shownChanges(a, why.Reason), Unchanged: a.plan.UnchangedCommits(a.inspection.ShowsSecretsUnchanged(&a.plan, &a.facts)),
		DriftUnchecked: a.drifted.Unchecked, Kept: shownKept(a.record.Guards.Kept), Health: a.HealthOfExisting, Faults: faultsOf(a),
	}
	if !a.Unreadable {
		shown.Drift = drift.Report(&a.record.Drift, a.mayRepair, a.Application)
	}
	// For the moment that Argo CD compares with a repair's manifests, what was pending still is.
	last, awaitsComparison := a.memory.shown, why.Reason == status.Refreshing && len(notes) == 0
	if !a.ComparedLocally {
		a.memory.shown = &shown
	} else if last != nil && last.Policy == shown.Policy && awaitsComparison {
		shown = *last
	}
	d := Decision{Application: a.Application, Record: a.record, Action: action, Status: shown, Progress: progressOf(a, shown)}
	d.Transitions = Transitions{OnRecord: recordTransitions(a), OnAction: d.actionTransitions(), OnStatus: d.statusTransitions()}
	return d
}

// WriteFailed corrects a Decision whose Action was refused.
func (d *Decision) WriteFailed(err error) {
	d.Status.State, d.Status.Reason = status.WriteFailed.State(), status.WriteFailed
	d.Status.Explanation, d.Status.Unfinished = status.Explanation{Detail: observed.Brief(err.Error())}.Rendered(), false
	d.Transitions = Transitions{OnStatus: d.statusTransitions()}
}

// hasFinished reports whether what is deployed is known, is through, and has not taken the place of a rolled back change.
func hasFinished(a *app) bool {
	isKnown := a.Compared && !a.record.LacksBaseline()
	return isKnown && a.record.IsThrough() && !a.plan.Has((*pending.Item).IsRejected)
}

// shownCause describes ill health under any reason. While something else is pending it waits until the object at fault is
// known: readers take the health itself from Argo CD, and a health that flips would otherwise cost a write each time.
func shownCause(a *app, reason status.Reason) string {
	if a.Health == rule.Healthy || a.record.New || reason.IsAboutHealth() {
		return ""
	}
	if isAtRest := reason.IsRolledOut() || reason == status.RolledBack; a.Cause.Object.Name == "" && !isAtRest {
		return ""
	}
	return a.Cause.String()
}

func notesOf(a *app, why *explain.Why, overdue string) []string {
	notes := slices.Concat(a.notes, why.Notes, a.drifted.Notes)
	if !a.Unreadable {
		notes = append(notes, bypassNote(&a.record.Syncs), leftBehindNote(a), sharedObjectsNote(a.Application), overdue)
	}
	// A failure and a pause are facts of their own, whichever of them gives the reason.
	if a.record.Failure != "" && why.Reason.State() != status.Failed {
		notes = append(notes, "its last failure stands: "+a.record.Failure)
	}
	if a.Pause != nil && why.Reason != status.Paused {
		notes = append(notes, "it is "+a.Pause.String())
	}
	return list.Where(notes, func(note string) bool { return note != "" })
}

// standingFailure keeps the failure in sight after a class has rolled it back, until a fix or a resume.
func standingFailure(a *app) string {
	if r := &a.record; r.Failure == "" && r.Rejected.Failed && a.IsRolledBack() {
		return r.Rejected.Reason
	}
	return a.record.Failure
}

func shownChanges(a *app, reason status.Reason) []status.PendingChange {
	var shown []status.PendingChange
	for _, c := range a.plan.Items() {
		if c.IsInert() || c.IsUnjudged() && isLikelyInert(a) {
			continue
		}
		listed := a.plan.Show(c)
		listed.Held = listed.Held || reason == status.Guarded || reason == status.UnreadableCommit && c.IsUnjudged()
		shown = append(shown, listed)
	}
	return shown
}

func faultsOf(a *app) status.Faults {
	faults := status.Faults{NoAccount: a.Mode.Offline}
	if a.APIError != nil {
		faults.API = a.APIError.Error()
	}
	for _, readings := range a.record.Readings {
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

// describeBypass is for a sync that has succeeded, and returns "" unless it has brought a held change.
func describeBypass(attempt *record.Attempt, by string) string {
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
		return describeBypass(attempt, "")
	}
	return ""
}

func leftBehindNote(a *app) string {
	switch skipped := a.record.Skipped; {
	case !a.IsLeftBehind():
		return ""
	case skipped != nil:
		return "it is left behind, as it was skipped " + skipped.Explained()
	}
	return "it is left behind, within the max_failures of wave " + a.WaveName
}

func sharedObjectsNote(application *observed.Application) string {
	var texts []string
	for _, shared := range application.Shared {
		texts = append(texts, fmt.Sprintf("%s %s (%s)", shared.Kind, application.Filter().Text(shared.Name), shared.Owner))
	}
	if len(texts) == 0 {
		return ""
	}
	slices.Sort(texts)
	return "another Application has deployed " + problem.Enumerate(texts) + ", so it is left alone; render it in only one"
}
