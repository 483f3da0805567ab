package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/observed"
	"github.com/argosync/terraform-provider-argosync/internal/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	// inspectionInterval is how often the live objects of an Application with a pending change are looked at,
	// and the least time between two probes of it.
	inspectionInterval = 10 * time.Second
	// trustedAfterClean is how soon after a clean spell an inspection may stand in for a probe.
	trustedAfterClean = 30 * time.Second
)

// controlDrift compares the cluster with the baseline, and repairs it if the policy says so.
func (p *pass) controlDrift(a *app) {
	r := &a.record
	if a.policy().Drift == nil || r.Baseline == nil {
		r.Drift, a.driftUnchecked = record.Drift{}, a.policy().Drift != nil && !r.New
		return
	}
	a.driftUnchecked = a.Error != "" || r.Attempt.HasFailed()
	a.noteReleases()
	// A sync that did not finish has left the cluster between two deployments, and that is not drift.
	settled := a.Compared && a.fresh && !a.Operation.Active() && !r.Attempt.Unfinished() && a.action == None && r.Rollback == nil
	autoSyncDue := len(a.changes) > 0 && a.AutoSync && !a.policy().Observe
	known := false
	switch {
	case !settled || autoSyncDue:
		a.endCleanSpell(p.Now)
	case len(a.changes) == 0:
		known = p.readDrift(a)
	default:
		known = p.probeDrift(a)
	}
	p.repair(a, known)
}

// readDrift takes drift from Argo CD's own comparison, which is with the baseline while nothing is pending.
// It reports whether the exemptions are known.
func (p *pass) readDrift(a *app) bool {
	drift := &a.record.Drift
	drift.Live, drift.Released = "", nil
	differing := a.unexempt(a.OutOfSync, nil)
	if len(differing) == 0 {
		drift.Objects, drift.Error, a.seen.clean = nil, "", cleanSpell{lasts: true, objects: a.Objects}
		delete(a.seen.answers, Live)
		return true
	}
	a.seen.clean = cleanSpell{}
	answer, failed := p.askLive(a, document.Digest(differing, a.ComparedAt, a.record.Drift.Repairs), 0)
	switch {
	case failed:
		drift.Objects = differing
	case answer != nil:
		if drift.Objects = a.unexempt(differing, answer.Live); len(drift.Objects) == 0 {
			a.seen.clean = cleanSpell{lasts: true, objects: countExisting(answer.Live)}
		}
	}
	return answer != nil
}

// probeDrift finds drift behind a pending change, by a dry run at the baseline whenever a live object has changed.
// It reports whether the record describes the live objects as they are.
func (p *pass) probeDrift(a *app) bool {
	drift := &a.record.Drift
	a.endCleanSpell(p.Now)
	if !a.canDeploy(*a.record.Baseline) {
		a.notes = append(a.notes, "drift is not checked while the destination, project or source list is about to change")
		a.driftUnchecked = true
		return false
	}
	subject := document.Digest(a.record.Attempt.Key, a.record.Baseline.Digest(), drift.Repairs)
	answer, failed := p.askLive(a, subject, inspectionInterval)
	if answer == nil {
		a.driftUnchecked = failed
		return false
	}
	drift.Objects = a.unexempt(drift.Objects, answer.Live)
	digest := a.liveDigest(answer.Live)
	if drift.Live == "" && a.seen.clean.vouchesFor(answer) {
		drift.Live = digest
	}
	a.seen.clean = cleanSpell{}
	if drift.Live == digest {
		return true
	}
	pause := inspectionInterval
	if drift.Error != "" {
		pause = retryErrandAfter
	}
	mayProbe := p.mayRunErrand(a)
	a.driftUnchecked = !mayProbe || drift.Error != ""
	if mayProbe && p.reached(drift.ProbedAt.Add(pause)) {
		p.start(a, record.Intent{Purpose: record.Probe, Inputs: *a.record.Baseline, Live: digest})
	}
	return false
}

func (p *pass) absorbProbe(a *app, intent *record.Intent) {
	drift := &a.record.Drift
	drift.ProbedAt, drift.Error = p.Now, ""
	if a.Operation.Phase == observed.Failed {
		drift.Error = "the drift probe failed: " + a.Operation.Message
		return
	}
	var live []observed.LiveObject
	if asked := a.seen.answers[Live]; asked != nil && asked.answer != nil {
		live = asked.answer.Live
	}
	drift.Objects, drift.Live = a.unexempt(appliedObjects(a.Operation), live), intent.Live
}

func (p *pass) mayRunErrand(a *app) bool {
	return !a.policy().Observe && p.pauseOf(a) == nil && p.checkWindow(a, false) == nil
}

// askLive returns the live objects once they have come. If they cannot be had, it notes why.
func (p *pass) askLive(a *app, subject string, every time.Duration) (answer *Answer, failed bool) {
	if p.Offline {
		a.notes = append(a.notes, "drift control is limited, because "+noAccount)
		return nil, true
	}
	answer = p.ask(a, Question{Topic: Live, subject: subject}, every)
	if answer != nil && answer.Err != nil {
		a.notes = append(a.notes, fmt.Sprintf("drift control is limited, because Argo CD does not answer: %v", answer.Err))
		return nil, true
	}
	return answer, false
}

// unexempt drops the objects that drift control leaves alone, as far as the given live objects tell.
func (a *app) unexempt(objects []rule.Object, live []observed.LiveObject) []rule.Object {
	return where(objects, func(object rule.Object) bool {
		known := observed.LiveObject{Object: object}
		if i := slices.IndexFunc(live, func(o observed.LiveObject) bool { return o.Object == object }); i >= 0 {
			known = live[i]
		}
		return !known.ExemptFrom(a.policy().Drift) && !slices.Contains(a.record.Drift.Released, object)
	})
}

// liveDigest ignores objects that do not exist, so that a pending change that adds one does not alter it.
func (a *app) liveDigest(live []observed.LiveObject) string {
	var entries []string
	for _, o := range live {
		if o.Digest != "" && !o.ExemptFrom(a.policy().Drift) {
			entries = append(entries, o.Group+" "+o.String()+" "+o.Digest)
		}
	}
	slices.Sort(entries)
	return document.Digest(entries)
}

func (a *app) endCleanSpell(now time.Time) {
	if clean := &a.seen.clean; clean.lasts {
		clean.lasts, clean.until = false, now
	}
}

// vouchesFor reports whether the live objects were seen so soon after the spell, and show so little sign of
// an edit, that they can be taken for the baseline. That spares a probe each time a change begins to wait.
func (c cleanSpell) vouchesFor(answer *Answer) bool {
	edited := func(o observed.LiveObject) bool { return o.EditedAt.After(c.until.Add(-comparisonSlack)) }
	return answer.at.Before(c.until.Add(trustedAfterClean)) && countExisting(answer.Live) == c.objects && !slices.ContainsFunc(answer.Live, edited)
}

func countExisting(live []observed.LiveObject) int {
	return len(where(live, func(o observed.LiveObject) bool { return o.Digest != "" }))
}

// noteReleases exempts what a person has synced ahead of the baseline, until the next deployment.
func (a *app) noteReleases() {
	op, drift := a.Operation, &a.record.Drift
	if op == nil || !op.Partial || op.DryRun || op.Automated || op.Active() || op.Key == drift.ReleasedBy {
		return
	}
	drift.ReleasedBy = op.Key
	for _, result := range op.Results {
		if (result.Applied || result.Pruned) && !slices.Contains(drift.Released, result.Object) {
			drift.Released = append(slices.Clip(drift.Released), result.Object)
		}
	}
}

// forgetDrift is for a new baseline.
func (a *app) forgetDrift() {
	drift := a.record.Drift
	a.record.Drift = record.Drift{Repairs: drift.Repairs, ReleasedBy: drift.ReleasedBy}
}

func compareObjects(a, b rule.Object) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
}
