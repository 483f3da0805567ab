package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	unknownBaseline = "nothing tells what was last deployed; sync the Application in Argo CD once"
	// windowSlack wakes a pass just after a sync window's edge, where Argo CD agrees that it has passed.
	windowSlack = time.Second
)

// candidate is a sync that nothing but the Application's own operation stands in the way of.
type candidate struct {
	inputs  change.Inputs
	changes []*pendingChange
	summary string
}

// steer starts or ends an Application's sync if that is due, and says where the Application stands.
func (p *pass) steer(a *app) *explanation {
	if intent := a.record.Intent; intent != nil && intent.Precondition != a.ResourceVersion && !a.runs(intent) {
		a.record.Intent = nil
	}
	p.makeOffers(a)
	p.runClocks(a)
	if a.record.Rollback != nil {
		return p.rollBack(a)
	}
	if pruning := p.prune(a); pruning != nil {
		return pruning
	}
	next, wait := p.choose(a)
	switch {
	case a.isSyncing():
		if wait == nil {
			p.supersede(a, next)
		}
		return p.follow(a)
	case wait != nil:
		if failure := p.failureOf(a); failure != nil && failure.reason != wait.reason {
			a.notes = append(a.notes, "before that, "+failure.message)
		}
		return wait
	case !a.policy().AgentStarts:
		return because(status.AutoSyncPending, "Argo CD's auto-sync will deploy %s", next.summary)
	}
	return p.launch(a, next)
}

// choose returns what the Application should deploy next, or why there is nothing.
func (p *pass) choose(a *app) (candidate, *explanation) {
	if wait := cmp.Or(p.checkStanding(a), a.adopting, a.awaitJudgement()); wait != nil {
		return candidate{}, wait
	}
	automatic := where(a.changes, (*pendingChange).isAutomatic)
	switch {
	case !a.policy().AgentStarts:
		return p.foreseeAutoSync(a)
	case len(automatic) == 0 && a.mustUndo():
		return candidate{inputs: *a.record.Baseline, summary: "the baseline, in place of a change that was withdrawn"}, p.checkWindow(a, false)
	case len(automatic) == 0:
		return candidate{}, p.rest(a)
	}

	automatic, wait := a.unmix()
	if wait != nil {
		return candidate{}, wait
	}
	if automatic, wait = p.passWaves(a, automatic); wait != nil {
		if wait.reason == status.RolloutHalted && slices.ContainsFunc(a.changes, func(c *pendingChange) bool { return c.rejected && !c.inert }) {
			wait = a.rolledBack() // It is not waiting for another, and its status has to say what ends the halt.
		}
		return candidate{}, wait
	}
	next := candidate{inputs: a.inputsWith(automatic), changes: automatic, summary: summarise(automatic)}
	if attempt := a.record.Attempt; attempt.HasFailed() && attempt.Inputs.Equal(next.inputs) {
		return candidate{}, p.failureOf(a)
	}
	return next, cmp.Or(p.checkRequirements(a), p.checkWindow(a, false), p.checkSlots(a, next))
}

// foreseeAutoSync returns what Argo CD will deploy by itself. Its first sync begins before
// there is a status, so the agent may never learn that the Application was new.
func (p *pass) foreseeAutoSync(a *app) (candidate, *explanation) {
	// Under auto-sync, a class says nothing of what is synced.
	changes := where(a.changes, func(c *pendingChange) bool {
		return !c.inert && c.Part != change.FixedSettings && c.Part != change.Content
	})
	next := candidate{inputs: a.Desired, summary: cmp.Or(summarise(changes), "the target")}
	attempt := a.record.Attempt
	replaces := attempt.Unfinished() && isResolved(attempt.Inputs) && !attempt.Inputs.Equal(a.Desired)
	if replaces {
		next.summary = summarise(a.classify(change.Diff(attempt.Inputs, a.Desired, a.policy().ImageKeys())))
	}
	if !a.AutoSync || a.Synced || len(changes) == 0 && !a.lacksBaseline() && !replaces {
		return candidate{}, p.rest(a)
	}
	return next, p.checkWindow(a, false)
}

// checkStanding finds what keeps an Application from any sync, whatever is pending.
func (p *pass) checkStanding(a *app) *explanation {
	if pause := p.pauseOf(a); pause != nil {
		return because(status.Paused, "%s", pause)
	}
	if failure := p.failureOf(a); failure != nil && !a.hasWayForward() {
		if a.lacksBaseline() && a.policy().AgentStarts {
			a.notes = append(a.notes, unknownBaseline)
		}
		return failure
	}
	takingOver := a.AutoSync || p.own.Set != nil && p.own.Set.Queued[a.Name.Name]
	switch {
	case a.Error != "":
		return because(status.ComparisonFailed, "%s", a.Error)
	case a.syncedFromDisk():
		return because(status.UnknownBaseline, "someone has synced local manifests, and Argo CD now compares with those; sync the Application in Argo CD")
	case !a.Compared:
		return because(status.Refreshing, "waiting for Argo CD to compare the present spec")
	case takingOver && a.policy().AgentStarts && !a.policy().Observe:
		return because(status.TakingOver, "Argo CD may still start a sync by itself")
	case p.cycles[a.Name] != "":
		return because(status.DependencyCycle, "each of these waits for the next: %s", p.cycles[a.Name])
	}
	return a.checkPlacement()
}

// syncedFromDisk reports whether the last sync was someone's `argocd app sync --local`.
func (a *app) syncedFromDisk() bool {
	return a.ComparedLocally && a.Operation != nil && a.Operation.Local && a.Operation.Purpose == ""
}

// rest describes an Application that has no automatic change to deploy.
func (p *pass) rest(a *app) *explanation {
	held := where(a.changes, (*pendingChange).isHeld)
	switch {
	case a.record.Attempt.Outcome == record.Applied && (!a.fresh || a.Health == rule.Healthy):
		return because(status.AwaitingHealth, "synced; waiting for Argo CD to report its health")
	case a.record.Attempt.Outcome == record.Applied:
		return because(status.AwaitingHealth, "synced, and %s", a.Health)
	case a.awaitsFirstSnapshot():
		return because(status.AwaitingHealth, "synced; taking a snapshot of what was deployed")
	case a.lacksBaseline():
		return because(status.UnknownBaseline, unknownBaseline)
	case slices.ContainsFunc(held, func(c *pendingChange) bool { return c.rejected }):
		return a.rolledBack()
	case len(held) > 0:
		return because(status.ManualChange, "sync the Application in Argo CD to release it")
	case a.Health != rule.Healthy:
		return because(status.UpToDate, "%s", a.Health)
	}
	return because(status.UpToDate, "")
}

func (a *app) rolledBack() *explanation {
	return because(status.RolledBack, "rolled back %s; push a fix, or resume", a.record.Rejected.Stamp)
}

func (p *pass) checkWindow(a *app, manual bool) *explanation {
	windows, found := p.Windows[a.Desired.Project]
	if !found {
		return because(status.SyncWindowClosed, "the agent cannot see project %q, so its sync windows are unknown", a.Desired.Project)
	}
	windows = windows.Covering(a.Name.Name, a.Desired.Destination)
	if windows.Open(p.Now, manual) {
		return nil
	}
	if next := windows.NextChange(p.Now); !next.IsZero() {
		p.reached(next.Add(windowSlack))
	}
	return because(status.SyncWindowClosed, "a sync window of project %q keeps it closed", a.Desired.Project)
}

// launch starts the candidate once the Application is idle and the sync is known to leave something behind.
func (p *pass) launch(a *app, next candidate) *explanation {
	switch {
	case a.policy().Observe:
		return because(status.WouldSync, "the agent only observes; it would deploy %s", next.summary)
	case !a.canDeploy(next.inputs):
		return cmp.Or(p.failureOf(a), p.rest(a))
	case a.Operation.Active():
		return because(status.Syncing, "deploys %s after a %s", next.summary, a.Operation.Purpose)
	case !a.fresh:
		return because(status.Refreshing, "waiting for Argo CD to report on the last sync")
	}
	defersPruning, wait := p.checkPins(a, next)
	if wait != nil {
		return wait
	}
	p.occupySlot(a)
	p.start(a, record.Intent{Purpose: record.Rollout, Inputs: next.inputs, Summary: next.summary, DefersPruning: defersPruning})
	return because(status.Syncing, "")
}

func (p *pass) start(a *app, intent record.Intent) {
	intent.Precondition = a.ResourceVersion
	intent.ID = document.Digest(a.UID, a.ResourceVersion, intent.Purpose, intent.Inputs.Digest())
	a.record.Intent, a.action = &intent, Start
}

func (a *app) runs(intent *record.Intent) bool {
	return a.Operation != nil && a.Operation.Key == intent.ID
}

// canDeploy is false where the spec has moved on in a way that an operation cannot override.
func (a *app) canDeploy(inputs change.Inputs) bool {
	return a.deploysTo(inputs) && (a.MultiSource || len(inputs.Sources) == 1)
}

func (a *app) deploysTo(inputs change.Inputs) bool {
	return inputs.Destination == a.Desired.Destination && inputs.Project == a.Desired.Project
}

// follow describes a sync that is under way.
func (p *pass) follow(a *app) *explanation {
	op := a.Operation
	switch {
	case a.ending() != nil:
		return because(status.Terminating, "%s", a.ending().Message)
	case op.Phase == observed.Terminating:
		return because(status.Terminating, "someone has terminated the sync")
	case op.Parked:
		return because(status.SyncWindowClosed, "a sync window has parked the sync")
	case op.Phase == observed.Running && !op.FinishedAt.IsZero():
		return because(status.Syncing, "the last try failed: %s", a.explainFailure(op.Message))
	case op.Purpose == record.Rollback:
		return because(status.Syncing, "rolling back")
	case op.Purpose != "":
		return because(status.Syncing, "")
	case op.Automated:
		return because(status.Syncing, "started by Argo CD")
	}
	return because(status.Syncing, "started by %s", cmp.Or(op.By, "a person"))
}
