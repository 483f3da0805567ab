package decide

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/content"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/drift"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/starting"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// app is one Application within a pass: its record, and what each step has returned.
type app struct {
	// Member points into the fields below. It is how the gates and other Applications read them.
	waves.Member
	target *target
	// memory is nil until the Application has been updated.
	memory *appMemory

	facts      evidence.Facts
	record     record.Record
	plan       pending.Plan
	attempted  pending.Attempted
	inspection content.Inspection
	timing     deployment.Timing
	drifted    drift.Finding

	// start is zero unless the Application is New.
	start starting.Point
	// awaitsTakeover is set while it is not known whether it takes over another's objects, or what that would change.
	awaitsTakeover *explain.Why
	// whyUnreadable is set if the facts say that it is.
	whyUnreadable *explain.Why
	// awaitsSynced is true while a first baseline waits for another comparison.
	awaitsSynced bool
	// mayRepair is true if it has drift, and nothing forbids a repair now.
	mayRepair bool
	// blocksAutoSync is true if auto-sync has work to do, and does it only once the last operation's result is gone.
	blocksAutoSync bool
	// resumeArgument is what `argosync resume` needs to end its pause.
	resumeArgument string
	// bypass is the news that someone else's sync has deployed a held change.
	bypass string
	// notes follow the message in the status.
	notes []string
}

func newApp(member Member, t *target, place policy.Place, mode policy.Mode) *app {
	a := &app{target: t, record: member.Record, plan: pending.PlanOf(t.Policy, mode, member.Desired, nil), whyUnreadable: whyUnreadable(&t.given, member)}
	a.facts = evidence.Facts{
		Application: member.Application, Target: t.Ref, Policy: t.Policy, PolicyDigest: t.given.PolicyDigest,
		Mode: mode, Place: place, Unreadable: a.whyUnreadable != nil,
	}
	r := &a.record
	a.Member = waves.Member{Target: &t.Target, Straggling: &r.Straggling, Pending: &r.Pending}
	a.View = outcome.View{Facts: outcome.Facts{Facts: &a.facts, Syncs: &r.Syncs, Plan: &a.plan, Timing: &a.timing}, Results: &r.Results}
	return a
}

// whyUnreadable holds an Application whose rules, commands, ledger or record are not fully understood.
func whyUnreadable(t *Target, member Member) *explain.Why {
	if t.PolicyError != nil {
		return explain.Because(status.UnreadablePolicy, "%v", t.PolicyError)
	}
	if err := cmp.Or(t.CommandsError, t.LedgerError, member.RecordError); err != nil {
		return explain.Because(status.UnreadableRecord, "%v", err)
	}
	return nil
}

func (a *app) note(texts ...string) {
	for _, text := range texts {
		if text != "" {
			a.notes = append(a.notes, text)
		}
	}
}

func (a *app) rollbackIsDue() bool { return a.record.Rollback != nil }

// The facts of the other packages show their steps what they may read of the record.

func (a *app) pendingFacts() pending.Facts {
	r := &a.record
	return pending.Facts{
		Facts: &a.facts, Syncs: &r.Syncs, Content: &r.Content, Rollback: r.Rollback, RollsBackItself: r.RollsBackItself, Start: r.Start,
		Takeover: r.Takeover, Memory: &a.memory.pending,
	}
}

func (a *app) deploymentFacts() deployment.Facts {
	return deployment.Facts{Facts: &a.facts, Wanted: a.plan.Desired, Verdicts: a.plan.Verdicts(), Describe: a.describe}
}

// describe is the one thing that package deployment needs of package pending.
func (a *app) describe(syncs *record.Syncs, inputs change.Inputs) (record.Changes, record.Change) {
	over := a.pendingFacts()
	over.Syncs = syncs
	return pending.Describe(inputs, &a.record.Pending, &a.plan, over)
}

func (a *app) contentFacts() content.Facts {
	r := &a.record
	return content.Facts{Facts: &a.facts, Syncs: &r.Syncs, Drift: &r.Drift, Plan: &a.plan, RollbackIsDue: a.rollbackIsDue(), Outdated: a.memory.outdatedReports}
}

func (a *app) driftFacts(fleet drift.Fleet) drift.Facts {
	r := &a.record
	return drift.Facts{Facts: &a.facts, Syncs: &r.Syncs, Content: &r.Content, Plan: &a.plan, Inspection: a.inspection, Fleet: fleet}
}
