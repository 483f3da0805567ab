package decide

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// The guards judge every sync of the agent's but a repair, which deletes nothing.
//
//   - A rollout that they object to waits. One that is released although they cannot judge it defers its pruning.
//   - A rollback or an undo goes ahead, and defers its pruning. It waits only if it would delete a guarded object all the same.
//   - A deferred prune leaves out the objects that they hold. The record keeps those, and every later sync defers its pruning too.
//
// A person can release whatever waits.

// Live objects can change without a trace in the Application, as when someone annotates one. So an operation starts only
// on a verdict that is newer than verdictLasts, and an objection is asked about again after objectionLasts.
const (
	verdictLasts   = time.Minute
	objectionLasts = 5 * time.Minute
)

// guardQuery is the question to the guards about one sync.
type guardQuery struct {
	*app
	purpose guard.Purpose
	next    change.Inputs
	subject string
}

func guardQueryOf(a *app, purpose guard.Purpose, next change.Inputs) guardQuery {
	r := &a.record
	// The cluster changes with each sync, and the render with a hard refresh.
	return guardQuery{a, purpose, next, document.Digest(a.PolicyDigest, int(purpose), next.Digest(), a.Desired.Digest(), a.plan.Desired.Render, a.HardRefresh,
		r.Deployment, r.Attempt.Key, r.Attempt.Outcome, a.Fresh, a.LeftOver, a.Objects, r.ToPrune, r.Guards.Kept)}
}

func (q guardQuery) ask() (evidence.Reply[guard.Verdict], evidence.Need) {
	return evidence.Effects.Ask(&q.facts, q.subject, objectionLasts, q.question)
}

func (q guardQuery) question() guard.Sync {
	r := &q.record
	sync := guard.Sync{
		Purpose: q.purpose, Next: q.next.FormattedAs(q.Desired), Desired: q.plan.Desired, Policy: q.Policy,
		Kept: r.Guards.Kept, ToPrune: r.ToPrune, Fragile: deployment.FragileOf(&r.Syncs, q.next), Filter: q.Filter(),
	}
	if r.RunsBaseline() {
		sync.Baseline = new(r.Baseline.FormattedAs(q.Desired))
	}
	return sync
}

// awaitRecent returns nil if a settled reply is recent enough to start an operation on.
func (q guardQuery) awaitRecent(reply evidence.Receipt, summary string) *explain.Why {
	if q.Now.Before(reply.SeenAt.Add(verdictLasts)) {
		return nil
	}
	return checkingGuards(summary).Needing(evidence.Effects.AskAgain(&q.facts, q.subject, q.question))
}

func checkingGuards(summary string) *explain.Why {
	return explain.Because(status.ComparingRenders, "checking %s against the guards", summary)
}

// rolloutVerdict is what the guards say of a rollout. It is zero under a policy that has none.
type rolloutVerdict struct {
	// wait is nil if they let it pass, or a person has overruled them.
	wait *explain.Why
	// objects is true if it waits for an objection, and unjudged if it waits because they cannot judge it.
	objects, unjudged bool

	query guardQuery
	reply evidence.Reply[guard.Verdict]
}

func judgeRollout(next *candidate) (v rolloutVerdict) {
	if len(next.Policy.Guards) == 0 {
		return v
	}
	var need evidence.Need
	var objection string
	if next.Mode.Offline {
		objection, v.unjudged = fmt.Sprintf("a guard cannot judge what %s would delete, because %s", next.summary, evidence.NoAccount), true
	} else {
		v.query = guardQueryOf(next.app, guard.Rollout, next.inputs)
		switch v.reply, need = v.query.ask(); {
		case !v.reply.IsSettled(): // An error that may pass must not invite a release.
			v.wait = checkingGuards(next.summary).Needing(need)
		case v.reply.Err != nil:
			objection, v.unjudged = fmt.Sprintf("a guard cannot get the render of %s, to see what it would delete: %v", next.summary, v.reply.Err), true
		default:
			objection = v.reply.Answer.Objection
		}
	}
	isNotOverruled := func(c *pending.Item) bool {
		return !c.IsReleased() || !next.record.Release.Overrules(objection, v.unjudged)
	}
	if objection != "" && next.changes.Has(isNotOverruled) {
		v.wait, v.objects = explain.Because(status.Guarded, "%s", objection).Needing(need).WithNext(howToRelease(next.app)), !v.unjudged
	}
	return v
}

// judgeDeletions asks the guards about a rollback, an undo or a prune. It returns their verdict, or the state in which that
// operation waits. The verdict on a prune may have an objection. Once a person has released an operation, it may do all
// but prune by a full sync.
func judgeDeletions(a *app, purpose guard.Purpose, inputs change.Inputs, summary string) (guard.Verdict, *state) {
	if len(a.Policy.Guards) == 0 {
		return guard.Verdict{}, nil
	}
	r, released := &a.record, guard.Verdict{DefersPruning: true}
	waits := func(why *explain.Why) (guard.Verdict, *state) { return guard.Verdict{}, new(blocked.with(why)) }
	// A release of an operation that could not be judged ends with any objection that comes up later.
	deletion := record.Deletion{ID: deployment.DeletionID(&r.Syncs, inputs, ""), Summary: summary}
	isReleased := r.Guards.Allowed == deletion.ID
	switch {
	case isReleased && (a.Mode.Offline || purpose == guard.Prune): // The person has seen the objects of a prune.
		return released, nil
	case a.Mode.Offline:
		deletion.Objection = "a guard cannot judge it, because " + evidence.NoAccount
		return guard.Verdict{}, holdDeletion(a, deletion, nil)
	case !a.Fresh || a.ComparedLocally:
		return waits(explainUnreported())
	}
	query := guardQueryOf(a, purpose, inputs)
	reply, need := query.ask()
	switch objection := reply.Answer.Objection; {
	case !reply.IsSettled():
		return waits(checkingGuards(summary).Needing(need))
	case reply.Err != nil && isReleased:
		return released, nil
	case reply.Err != nil:
		deletion.Objection = "a guard cannot judge it: " + reply.Err.Error()
		return guard.Verdict{}, holdDeletion(a, deletion, need)
	case objection != "" && purpose != guard.Prune:
		if deletion.ID, deletion.Objection = deployment.DeletionID(&r.Syncs, inputs, objection), objection; r.Guards.Allowed == deletion.ID {
			return released, nil
		}
		held := holdDeletion(a, deletion, need)
		held.found.objectsToDeletion = true
		return guard.Verdict{}, held
	}
	if wait := query.awaitRecent(reply.Receipt, summary); wait != nil {
		return waits(wait)
	}
	return reply.Answer, nil
}

func holdDeletion(a *app, deletion record.Deletion, need evidence.Need) *state {
	held := blocked.with(explain.Because(status.Guarded, "%s waits: %s", deletion.Summary, deletion.Objection).Needing(need).WithNext(howToRelease(a)))
	held.found.deletion = &deletion
	return &held
}

// defersPruning reports whether a full sync with that verdict must leave its pruning to a second sync.
func defersPruning(a *app, verdict guard.Verdict) bool {
	return a.Policy.Prune && (verdict.DefersPruning || len(a.record.Guards.Kept) > 0)
}

func howToRelease(a *app) status.NextStep {
	if !a.Mode.AgentSyncs() {
		return status.NextStep{Advice: "sync the Application in Argo CD to release it"}
	}
	return status.Run("argosync release %s", a.target.Ref.Name)
}
