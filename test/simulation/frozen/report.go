package frozen

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// report puts together the Decision about an Application.
func (p *pass) report(a *app, current state, action Action) Decision {
	overdue := cmp.Or(a.overdue, p.timeWait(a, current))
	notes := slices.Concat(a.notes, current.notes, a.drift.notes)
	if current.name != unreadable {
		notes = append(notes, a.releaseNote(), a.leftBehindNote(), a.sharedObjectsNote(), overdue)
	}
	// A failure and a pause are facts of their own, whichever of them gives the reason.
	if a.record.Failure != "" && current.reason.State() != status.Failed {
		notes = append(notes, "its last failure stands: "+a.record.Failure)
	}
	if a.pause != nil && current.reason != status.Paused {
		notes = append(notes, "it is "+a.pause.String())
	}
	notes = where(notes, func(text string) bool { return text != "" })
	explained := status.Explanation{Detail: current.message, HealthCause: a.shownCause(current.reason), Notes: notes, Next: current.next}
	shown := status.Status{
		Version: status.Version, Policy: p.Target.PolicyDigest, Wave: a.waveName(),
		State: current.reason.State(), Reason: current.reason,
		Explanation: explained.Rendered(), Unfinished: current.reason.MayBeRolledOut() && !a.hasFinished(),
		Group: a.group, LeftBehind: a.isLeftBehind(),
		Failure: a.standingFailure(), Paused: a.pause != nil, Overdue: overdue != "", Blocker: current.blocker, Soak: current.soak,
		Pending: a.shownChanges(current.reason), Unchanged: a.unchangedCommits(),
		Drift: a.shownDrift(), DriftUnchecked: a.drift.unchecked, Kept: a.shownKept(), Health: a.healthOfExisting,
	}

	// For the moment that Argo CD compares with a repair's manifests, what was pending still is.
	last, awaitsComparison := a.memory.shown, current.reason == status.Refreshing && len(notes) == 0
	if !a.ComparedLocally {
		a.memory.shown = &shown
	} else if last != nil && last.Policy == shown.Policy && awaitsComparison {
		shown = *last
	}

	d := Decision{Application: a.Application, Record: a.record, Action: action, Status: shown, Progress: a.progress(shown)}
	d.Transitions = Transitions{OnRecord: a.recordTransitions(), OnAction: d.actionTransitions(), OnStatus: d.statusTransitions()}
	return d
}

// WriteFailed corrects a Decision whose Action was refused.
func (d *Decision) WriteFailed(err error) {
	d.Status.State, d.Status.Reason = status.WriteFailed.State(), status.WriteFailed
	d.Status.Explanation, d.Status.Unfinished = status.Explanation{Detail: observed.Brief(err.Error())}.Rendered(), false
	d.Transitions = Transitions{OnStatus: d.statusTransitions()}
}

// hasFinished reports whether what is deployed is known, is through, and has not taken the place of a rolled back change.
func (a *app) hasFinished() bool {
	isKnown := a.Compared && !a.lacksBaseline()
	isUndone := a.has(func(c *pendingChange) bool { return c.isHeld() && c.isRolledBack() })
	return isKnown && a.record.IsThrough() && !isUndone
}

// shownCause describes ill health under any reason. While something else is pending it waits until the object at fault is
// known: readers take the health itself from Argo CD, and a health that flips would otherwise cost a write each time.
func (a *app) shownCause(reason status.Reason) string {
	if a.Health == rule.Healthy || a.record.New || reason.IsAboutHealth() {
		return ""
	}
	if isAtRest := reason.IsRolledOut() || reason == status.RolledBack; a.cause.Object.Name == "" && !isAtRest {
		return ""
	}
	return a.cause.String()
}

func (a *app) shownChanges(reason status.Reason) []status.PendingChange {
	var shown []status.PendingChange
	for _, c := range a.changes {
		if likelyInert := c.unjudged && a.Synced && !a.judgingFailed; c.inert || likelyInert {
			continue
		}
		pending := status.PendingChange{Kinds: c.Kinds(), Key: c.Key(), From: c.From(), Summary: c.Summary, Files: c.Files}
		pending.Held = c.manual || c.rejected || reason == status.Guarded || reason == status.UnreadableCommit && c.unjudged
		pending.Aside = c.isHeld() && !c.holdsOthers()
		if c.verdict != nil {
			pending.Commit = a.Desired.Sources[c.verdict.Position].Revision
		}
		shown = append(shown, pending)
	}
	return shown
}

func (a *app) shownDrift() []status.DriftedObject {
	shown := slices.Clone(a.drift.objects)
	for i, drifted := range shown {
		shown[i].Object, shown[i].Fields = a.Filter().Object(drifted.Object), nil
		for _, pointer := range drifted.Fields {
			shown[i].Fields = append(shown[i].Fields, a.Filter().Pointer(pointer))
		}
	}
	return shown
}

func (a *app) sharedObjectsNote() string {
	var texts []string
	for _, shared := range a.Shared {
		texts = append(texts, fmt.Sprintf("%s %s (%s)", shared.Kind, a.Filter().Text(shared.Name), shared.Owner))
	}
	if len(texts) == 0 {
		return ""
	}
	slices.Sort(texts)
	return "another Application has deployed " + problem.Enumerate(texts) + ", so it is left alone; render it in only one"
}
