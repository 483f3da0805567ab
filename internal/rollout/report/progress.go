package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// ProgressOf gives the facts that the history is kept by.
func ProgressOf(a *Facts, shown status.Status) history.Member {
	m := history.Member{State: history.State{
		Name: a.Name.Name, Group: shown.Group, Wave: shown.Wave, Cluster: a.ClusterName(), CreatedAt: a.CreatedAt, LeftBehind: shown.LeftBehind, Reason: shown.Reason,
	}}
	if a.Unreadable {
		return m
	}
	r := a.Record
	isRollingBack := a.Record.Rollback != nil || r.Attempt.Purpose == record.Rollback && r.Attempt.Outcome == record.Running
	isCurrent := a.Compared && a.Fresh && !a.ComparedLocally
	m.Known = isCurrent && !isRollingBack && !a.Plan.Has((*pending.Item).IsUnjudged)
	m.IsNew, m.Through = r.New, r.Attempt.Outcome == record.Closed && r.IsThrough()
	m.Sync, m.Synced, m.Pending, m.Pause = lastSync(a), syncedChanges(a), changesToCome(a), a.Pause
	m.Desired, m.Drift, m.Approvals = a.Plan.Desired.Sources, shown.Drift, r.PendingApprovals
	m.Held, m.HeldBecause = heldForPerson(a, shown)
	if a.Failure != nil {
		m.Failure = a.Failure.Message
	}
	if len(r.Rejected.IDs) > 0 || r.Rollback != nil && !r.Rejected.At.IsZero() {
		m.Rejection = new(r.Rejected.Stamp) // A pointer into the record would keep the whole pass in memory.
	}
	if r.Release != nil {
		m.Release = &r.Release.Stamp
	}
	if from := r.Tried(); r.Rollback != nil && from != nil {
		for _, c := range change.Diff(*r.Rollback, *from, a.Policy.ImageKeys()) {
			m.Undoing = append(m.Undoing, c.Key())
		}
	}
	return m
}

// heldForPerson leaves out what was rolled back, which has a notice of its own.
func heldForPerson(a *Facts, shown status.Status) (held []history.Claimed, because string) {
	holdsAll := shown.Reason == status.Guarded || shown.Reason == status.WaveClosed
	if holdsAll {
		because = "Cause: " + shown.Message
	}
	for _, c := range a.Plan.Items() {
		if c.Disposition() == pending.Held || holdsAll && c.IsAutomatic() {
			held = append(held, forHistory(c))
		}
	}
	if releasable := a.Record.Releasable; releasable != nil && releasable.Deletion != nil {
		held, because = append(held, history.Claimed{Summary: releasable.Deletion.Summary}), "Cause: "+releasable.Deletion.Objection
	}
	return held, because
}

func forHistory(c *pending.Item) history.Claimed {
	return history.Claimed{Key: c.RolloutKey(), Summary: c.Summary, From: c.From(), Files: c.Files, Deferred: c.IsDeferred(), Rejected: c.IsRolledBack()}
}

func changesToCome(a *Facts) []history.Claimed {
	var changes []history.Claimed
	for _, c := range a.Plan.Items() {
		if c.IsInert() || c.IsUnjudged() || c.IsManual() {
			continue
		}
		for _, claim := range c.AllClaims() {
			claimed := forHistory(c)
			// A commit that waits with held files does not keep its wave from an earlier one.
			claimed.Deferred = claimed.Deferred || c.Tied && slices.ContainsFunc(c.Classes, (*rule.RolloutClass).Finishes)
			if stops := c.Stops(); len(stops) > 0 {
				claimed.Stop = "it " + stops[0].Describe(stops[0].Cause)
			}
			changes = withChange(a, changes, claim, claimed)
		}
	}
	return changes
}

func lastSync(a *Facts) history.Sync {
	attempt := &a.Record.Attempt
	sync := history.Sync{ID: attempt.Key, StartedAt: attempt.StartedAt, Awaited: attempt.Purpose != "" && attempt.Outcome != record.Closed}
	if sync.Cluster, sync.Commit = attempt.Inputs.Destination.Cluster(), commitsOf(attempt.Inputs); a.Operation != nil && a.Operation.Key == attempt.Key {
		sync.FinishedAt = a.Operation.FinishedAt
	}
	switch {
	case attempt.Purpose == record.Rollback && a.Record.Deployment == attempt.Key:
		sync.Phase = history.Reverted
	case attempt.Purpose == record.Rollback:
		sync.Phase = history.Reverting
	case attempt.Outcome == record.Running:
		sync.Phase = history.Running
	case a.Record.Deployment == attempt.Key:
		sync.Phase = history.Deployed
	}
	if attempt.Purpose == "" {
		sync.By = cmp.Or(attempt.Tool, personOf(attempt, a.Application))
	}
	if sync.By == "" && attempt.Bypassed != "" {
		sync.By = "a client that gave no name"
	}
	return sync
}

// commitsOf lists those of the Git sources, with spaces.
func commitsOf(inputs change.Inputs) (commits string) {
	for _, source := range inputs.Sources {
		if commits == "" && !source.IsChart() {
			commits = source.Revision
		} else if !source.IsChart() && !strings.Contains(commits, source.Revision) {
			commits += " " + source.Revision
		}
	}
	return commits
}

// personOf falls back on Argo CD's history, since a later operation may have taken the sync's place.
func personOf(attempt *record.Attempt, application *observed.Application) string {
	if op := application.Operation; op != nil && op.Key == attempt.Key && !op.Automated {
		return op.By
	}
	for _, entry := range application.History {
		if entry.StartedAt.Equal(attempt.StartedAt) && !entry.Automated {
			return entry.By
		}
	}
	return ""
}

func syncedChanges(a *Facts) []history.Claimed {
	attempt := &a.Record.Attempt
	var changes []history.Claimed
	for _, c := range attempt.Changes {
		changes = withChange(a, changes, c.Claim, history.Claimed{Key: c.Key, Summary: c.Summary, Approval: approvalFor(a, c)})
	}
	if attempt.Bypassed != "" {
		changes = append(changes, history.Claimed{Key: attempt.BypassedKey, Summary: attempt.Bypassed})
	}
	return changes
}

// approvalFor returns the rule that has let a change of the last sync into its wave, or nil.
func approvalFor(a *Facts, c record.Change) *rule.Approval {
	if len(a.Policy.Approvals) == 0 || !a.WaveOf(a.Policy.ClassFor(c.Claim...)).Approval {
		return nil
	}
	inputs := a.Record.Attempt.Inputs
	for i, artifact := range inputs.Artifacts() {
		isBrought := c.Key.Revision != "" && c.Key.Origin == inputs.Sources[i].Name()
		first := rule.Artifact{Origin: artifact.Origin, Revision: cmp.Or(c.Key.Revision, artifact.Revision)}
		if approval := cmp.Or(a.Approvals.Of(a.WaveName, artifact), a.Approvals.Of(a.WaveName, first)); approval != nil && (isBrought || c.Key == change.CreateKey) {
			return approval
		}
	}
	return nil
}

// withChange lists a change once for each automatic class that claims it.
func withChange(a *Facts, changes []history.Claimed, claim change.Claim, c history.Claimed) []history.Claimed {
	class := a.Policy.ClassFor(claim...)
	if class == nil || !class.IsAutomatic() || c.Key == (change.Key{}) {
		return changes
	}
	c.Class, c.Claim, c.InWaves = class.Name, claim, class.HasWaves()
	c.NeedsApproval = a.WaveOf(class).Approval
	if slices.ContainsFunc(changes, func(listed history.Claimed) bool { return listed.Class == c.Class && listed.Key == c.Key }) {
		return changes
	}
	return append(changes, c)
}
