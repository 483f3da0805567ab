package frozen

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// The guards judge every sync of the agent's but a repair, which deletes nothing.
//
//   - A rollout that they object to waits: see guardGate. One that is released although they cannot judge it defers its pruning.
//   - A rollback or an undo goes ahead, and defers its pruning. It waits only if it would delete a guarded object all the same.
//   - A deferred prune leaves out the objects that they hold. The record keeps those, and every later sync defers its pruning too.
//
// Whatever waits is on offer for a release.

// Live objects can change without a trace in the Application, as when someone annotates one. So an operation starts only
// on a verdict that is newer than verdictLasts, and an objection is asked about again after objectionLasts.
const (
	verdictLasts   = time.Minute
	objectionLasts = 5 * time.Minute
)

// guardQuery is the question to the guards about one sync.
type guardQuery struct {
	// response is nil until they have answered.
	response *Response
	ask      followUp
}

// isSettled is true once there is a verdict, or an error that has lasted. One that may pass must not invite a release.
func (q guardQuery) isSettled() bool {
	return q.response != nil && (q.response.Err == nil || q.response.lasting)
}

func (a *app) askGuards(purpose guard.Purpose, next change.Inputs) guardQuery {
	r := &a.record
	// The cluster changes with each sync, and the render with a hard refresh.
	subject := document.Digest(a.target.PolicyDigest, int(purpose), next.Digest(), a.Desired.Digest(), a.Desired.Render, a.HardRefresh,
		r.Deployment, r.Attempt.Key, r.Attempt.Outcome, a.fresh, a.LeftOver, a.Objects, r.ToPrune, r.Guards.Kept)
	query := guardQuery{response: a.memory.responseOn(Effects, subject)}
	query.ask = func(p *pass) {
		p.ask(a, Effects, subject, objectionLasts, func(q *Query) {
			q.Sync = &guard.Sync{
				Purpose: purpose, Next: a.asFormatted(next), Desired: a.Desired, Policy: a.policy(), Kept: r.Guards.Kept, ToPrune: r.ToPrune, Filter: a.Filter(),
			}
			if a.runsBaseline() {
				q.Sync.Baseline = new(a.asFormatted(*r.Baseline))
			}
			if r.Guards.FragileAt == sourcesDigest(next) {
				q.Sync.Fragile = new(r.Guards.Fragile)
			}
		})
	}
	return query
}

// runsBaseline reports whether the cluster is as the baseline's sync has left it.
func (a *app) runsBaseline() bool {
	return a.record.Baseline != nil && !a.record.New && !a.record.Attempt.Unfinished()
}

func sourcesDigest(inputs change.Inputs) string {
	inputs.Settings = change.Settings{}
	return inputs.Digest()
}

// asFormatted writes inline settings as the spec does where only their layout differs, since Argo CD renders no others.
func (a *app) asFormatted(inputs change.Inputs) change.Inputs {
	sources := slices.Clone(inputs.Sources)
	for _, c := range change.Diff(inputs, a.Desired, nil) {
		if c.Cosmetic && len(sources) == len(a.Desired.Sources) {
			i := c.Moves()[0].Position
			sources[i].Inline = a.Desired.Sources[i].Inline
		}
	}
	return inputs.WithSources(sources)
}

func checkingGuards(summary string) *explanation {
	return because(status.ComparingRenders, "checking %s against the guards", summary)
}

// awaitRecentVerdict returns nil if a settled response is recent enough to start an operation on.
func (s *survey) awaitRecentVerdict(a *app, query guardQuery, summary string) *explanation {
	if s.Now.Before(query.response.seenAt.Add(verdictLasts)) {
		return nil
	}
	forget := func(*pass) { a.memory.queries[Effects].response = nil }
	return checkingGuards(summary).then(forget, query.ask)
}

// judgeDeletions asks the guards about a rollback, an undo or a prune. It returns why that must wait, or else their verdict.
// The verdict on a prune may have an objection. Once a person has released an operation, it may do all but prune by a full sync.
func (s *survey) judgeDeletions(a *app, purpose guard.Purpose, inputs change.Inputs, summary string) (guard.Verdict, *explanation) {
	released := guard.Verdict{DefersPruning: true}
	if len(a.policy().Guards) == 0 {
		return guard.Verdict{}, nil
	}
	// A release of an operation that could not be judged ends with any objection that comes up later.
	unjudged := record.Deletion{ID: a.deletionID(inputs, ""), Summary: summary}
	isReleased := a.record.Guards.Released == unjudged.ID
	switch {
	case isReleased && (s.Offline || purpose == guard.Prune): // The person has seen the objects of a prune.
		return released, nil
	case s.Offline:
		unjudged.Objection = "a guard cannot judge it, because " + noAccount
		return guard.Verdict{}, a.explainHeld(unjudged)
	case !a.fresh || a.ComparedLocally:
		return guard.Verdict{}, because(status.Refreshing, "waiting for Argo CD to report on the last sync")
	}

	query := a.askGuards(purpose, inputs)
	switch response := query.response; {
	case !query.isSettled():
		return guard.Verdict{}, checkingGuards(summary).then(query.ask)
	case response.Err != nil && isReleased:
		return released, nil
	case response.Err != nil:
		unjudged.Objection = "a guard cannot judge it: " + response.Err.Error()
		return guard.Verdict{}, a.explainHeld(unjudged).then(query.ask)
	case response.Guards.Objection != "" && purpose != guard.Prune:
		held := record.Deletion{ID: a.deletionID(inputs, response.Guards.Objection), Summary: summary, Objection: response.Guards.Objection}
		if a.record.Guards.Released == held.ID {
			return released, nil
		}
		return guard.Verdict{}, a.explainHeld(held).then(query.ask, func(*pass) { a.record.Guards.Released = "" })
	}
	if wait := s.awaitRecentVerdict(a, query, summary); wait != nil {
		return guard.Verdict{}, wait
	}
	return query.response.Guards, nil
}

// deletionID names one operation after the last full sync, so that a release of it lapses with the next.
func (a *app) deletionID(inputs change.Inputs, objection string) string {
	return document.Digest(a.record.Attempt.Key, inputs.Digest(), a.record.ToPrune, objection)
}

func (a *app) explainHeld(deletion record.Deletion) *explanation {
	why := because(status.Guarded, "%s waits: %s", deletion.Summary, deletion.Objection).withNext(a.howToRelease())
	why.deletion = &deletion
	return why
}

// defersForGuards reports whether a full sync with that verdict must leave its pruning to a second sync.
func (a *app) defersForGuards(verdict guard.Verdict) bool {
	return a.policy().Prune && (verdict.DefersPruning || len(a.record.Guards.Kept) > 0)
}

// startPastGuards starts a rollout or an undo that every gate has let through, on a recent verdict of the guards.
func (s *survey) startPastGuards(a *app, next *candidate, intent record.Intent) state {
	var verdict guard.Verdict
	var wait *explanation
	starting := because(status.Syncing, "")
	switch {
	case len(next.changes) == 0:
		verdict, wait = s.judgeDeletions(a, guard.Rollback, next.inputs, "the undo of a withdrawn change")
	case len(a.policy().Guards) == 0:
	case s.Offline:
		verdict.DefersPruning = true
	default:
		query := a.askGuards(guard.Rollout, next.inputs)
		verdict.DefersPruning = query.response.Err != nil
		wait, starting = s.awaitRecentVerdict(a, query, next.summary), starting.then(func(*pass) { a.rememberFragile(query.response) })
	}
	if wait != nil {
		return blocked.with(wait)
	}
	intent.DefersPruning = intent.DefersPruning || a.defersForGuards(verdict)
	return syncDue.starting(intent, starting)
}

// fragileKept bounds the record. With more, a rollback that cannot be rendered is taken to delete any object.
const fragileKept = 200

// rememberFragile keeps what the verdict on a rollout has found out about the baseline.
func (a *app) rememberFragile(response *Response) {
	if r := &a.record; response.Err == nil && a.runsBaseline() && len(response.Guards.Fragile) <= fragileKept {
		r.Guards.Fragile, r.Guards.FragileAt = response.Guards.Fragile, sourcesDigest(*r.Baseline)
	}
}
