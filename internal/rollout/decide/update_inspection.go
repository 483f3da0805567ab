package decide

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// inspection is how far the comparison with the snapshot has come in this pass.
type inspection int

const (
	// notDue: the cluster is between two deployments, or something else has to be learnt first.
	notDue inspection = iota
	// notNeeded: Argo CD's own status shows that there is nothing to find.
	notNeeded
	awaited
	unavailable
	inspected
)

// inspect takes the snapshot of a new deployment, and compares the cluster and the target's render with it.
// It asks Argo CD only when the Application's status, or a watch, shows that something may have changed.
func (p *pass) inspect(a *app) {
	r := &a.record
	atRest := a.fresh && !a.Operation.Active() && !r.Attempt.Unfinished() && r.Rollback == nil
	if a.target != p.own || r.Baseline == nil || r.New || !atRest || !a.deploysTo(*r.Baseline) {
		return
	}
	if a.Synced && a.judging != nil && !a.lacksSnapshot() { // An inert commit needs no inspection.
		return
	}
	if !a.needsInspection() {
		if a.inspection = notNeeded; a.hasSameInputs() {
			a.absorbRenders(snapshot.Report{})
		}
		delete(a.memory.queries, Live)
		return
	}
	if p.Offline {
		a.inspection, a.inspectionError = unavailable, noAccount
		return
	}
	switch a.live = p.askLive(a); {
	case a.live == nil:
		a.inspection = awaited
	case a.live.Err != nil:
		a.inspection, a.inspectionError, a.live = unavailable, a.live.Err.Error(), nil
	default:
		report, followsSync := a.live.Report, a.hasJustDeployed(p.Now)
		r.Content.Snapshot, r.Content.Whole = r.Deployment, a.policy().Drift != nil
		r.Content.TooLarge, r.Content.HasSecrets = report.TooLarge, report.HasSecrets
		if a.inspection = inspected; a.hasSameInputs() {
			a.absorbRenders(report)
			if followsSync {
				a.acceptRender()
			}
		}
	}
}

func (a *app) lacksSnapshot() bool {
	content := a.record.Content
	return content.Snapshot != a.record.Deployment || content.Whole != (a.policy().Drift != nil)
}

// awaitsFirstSnapshot is true for the moment after a sync in which an edit could not yet be told from what was deployed.
func (a *app) awaitsFirstSnapshot() bool {
	r := &a.record
	return a.inspection == awaited && r.Deployment == r.Attempt.Key && r.Content.Snapshot != r.Deployment
}

// hasSameInputs reports whether the target's inputs should render what was deployed.
func (a *app) hasSameInputs() bool {
	return !slices.ContainsFunc(a.changes, func(c *pendingChange) bool {
		return !c.inert && !c.masked && c.Part != change.Content && c.Part != change.Options
	})
}

func (a *app) needsInspection() bool {
	r := &a.record
	if a.policy().Drift != nil && (!a.Synced || !a.hasSameInputs() || len(r.Drift.Objects) > 0) {
		return true
	}
	return a.lacksSnapshot() || a.hasSameInputs() && (!a.Synced || r.Content.Render != "")
}

// askLive returns the report on the present comparison, once it has come.
func (p *pass) askLive(a *app) *Response {
	c, r := &a.memory.comparison, &a.record
	subject := fmt.Sprint(r.Deployment, c.desired, c.outcome, c.hardRefresh, p.Target.PolicyDigest, a.hasSameInputs(), a.memory.repairs)
	if a.Refreshing { // Argo CD is about to replace what it would answer.
		return a.memory.responseOn(Live, subject)
	}
	return p.ask(a, Live, subject, p.watchWants(a), func(q *Query) {
		// After a restart or a commit, a whole fleet asks at once. An edit or a sync must not wait behind that.
		q.Urgent = c.since < p.memory.now || r.Attempt.Outcome == record.Applied
		q.Deployment = a.deployment()
	})
}

func (a *app) deployment() snapshot.Deployment {
	r, op := &a.record, a.Operation
	d := snapshot.Deployment{Key: r.Deployment, SameInputs: a.hasSameInputs(), Drift: a.policy().Drift}
	for _, repairs := range r.Drift.Repairs {
		d.Repaired = append(d.Repaired, repairs.Object)
	}
	if op.Full() && op.Key == r.Attempt.Key && op.Phase == observed.Succeeded && r.Attempt.Inputs.Equal(*r.Baseline) {
		d.Applied = op.Objects(func(result observed.Result) bool { return result.Applied })
		d.Left = op.Objects(func(result observed.Result) bool { return result.Left })
		d.Complete = !op.SkipsSynced
	}
	return d
}

// otherOwner returns the Application that Argo CD tracks an object for, unless it is this one.
func (a *app) otherOwner(object manifest.Object) string {
	for _, shared := range a.Shared {
		if shared.Kind == object.Kind && shared.Name == object.Name {
			return shared.Owner
		}
	}
	return ""
}

func (a *app) noteSharedObjects() {
	var texts []string
	for _, shared := range a.Shared {
		texts = append(texts, fmt.Sprintf("%s %s (%s)", shared.Kind, shared.Name, shared.Owner))
	}
	if len(texts) > 0 {
		slices.Sort(texts)
		a.notes = append(a.notes, "another Application has deployed "+problem.Enumerate(texts)+", so it is left alone; render it in only one")
	}
}

// mayHideChange reports whether an inspection that is under way could find a change that a later wave waits for.
func (a *app) mayHideChange() bool {
	if a.inspection != awaited || a.Synced || !a.hasSameInputs() {
		return false
	}
	return a.shipsRenders() || slices.ContainsFunc(a.changes, func(c *pendingChange) bool { return c.inert && !c.manual })
}

func enumerate(objects []manifest.Object) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.String()
	}
	return problem.Enumerate(names)
}
