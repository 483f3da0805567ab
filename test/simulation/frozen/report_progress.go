package frozen

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// progress gives the facts that the history is kept by.
func (a *app) progress(shown status.Status) history.Member {
	m := history.Member{State: history.State{Name: a.Name.Name, Group: shown.Group, Wave: shown.Wave, LeftBehind: shown.LeftBehind, Reason: shown.Reason}}
	if a.unreadable() != nil {
		return m
	}
	r := &a.record
	isRollingBack := r.Rollback != nil || r.Attempt.Purpose == record.Rollback && r.Attempt.Outcome == record.Running
	m.Known = a.Compared && a.fresh && !a.ComparedLocally && !isRollingBack && !a.has((*pendingChange).isUnjudged)
	m.Through = r.Attempt.Outcome == record.Closed && r.IsThrough()
	m.Sync, m.Synced, m.Pending, m.Pause = a.lastSync(), a.syncedChanges(), a.changesToCome(), a.pause
	m.Desired, m.Drift, m.Approvals = a.Desired.Sources, shown.Drift, r.PendingApprovals
	m.Held, m.HeldBecause = a.heldForPerson(shown)
	if a.failure != nil {
		m.Failure = a.failure.message
	}
	if len(r.Rejected.IDs) > 0 {
		stamp := r.Rejected.Stamp // A pointer into the record would keep the whole pass in memory.
		m.Rejection = &stamp
	}
	if r.Release != nil {
		m.Release = &r.Release.Stamp
	}
	if r.Rollback != nil {
		for _, c := range change.Diff(*r.Rollback, r.Attempt.Inputs, a.policy().ImageKeys()) {
			m.Undoing = append(m.Undoing, c.Key())
		}
	}
	return m
}

// heldForPerson leaves out what was rolled back, which has a notice of its own.
func (a *app) heldForPerson(shown status.Status) (held []history.Claimed, because string) {
	holdsAll := shown.Reason == status.Guarded || shown.Reason == status.WaveClosed
	if holdsAll {
		because = "Cause: " + shown.Message
	}
	for _, c := range a.changes {
		if c.isHeld() && !c.rejected || holdsAll && c.isAutomatic() {
			held = append(held, c.forHistory())
		}
	}
	if offer := a.record.Offer; offer != nil && offer.Deletion != nil {
		held, because = append(held, history.Claimed{Summary: offer.Deletion.Summary}), "Cause: "+offer.Deletion.Objection
	}
	return held, because
}

func (c *pendingChange) forHistory() history.Claimed {
	return history.Claimed{Key: c.Key(), Summary: c.Summary, From: c.From(), Files: c.Files, Deferred: c.deferred, Rejected: c.rejected}
}

func (a *app) changesToCome() []history.Claimed {
	var changes []history.Claimed
	for _, c := range a.changes {
		if c.inert || c.unjudged || c.manual {
			continue
		}
		for _, entry := range recorded([]*pendingChange{c}) {
			changes = a.withChange(changes, entry.Claim, c.forHistory())
		}
	}
	return changes
}

func (a *app) lastSync() history.Sync {
	r, attempt := &a.record, &a.record.Attempt
	sync := history.Sync{ID: attempt.Key, StartedAt: attempt.StartedAt, Awaited: attempt.Purpose != "" && attempt.Outcome != record.Closed}
	switch {
	case attempt.Purpose == record.Rollback:
		sync.Phase = history.Reverting
	case attempt.Outcome == record.Running:
		sync.Phase = history.Running
	case r.Deployment == attempt.Key:
		sync.Phase = history.Deployed
	}
	if attempt.Purpose == "" {
		sync.By = cmp.Or(attempt.Tool, a.personOfLastSync())
	}
	if sync.By == "" && attempt.Released != "" {
		sync.By = "a client that gave no name"
	}
	return sync
}

// personOfLastSync falls back on Argo CD's history, since a later operation may have taken the sync's place.
func (a *app) personOfLastSync() string {
	if op := a.Operation; op != nil && op.Key == a.record.Attempt.Key && !op.Automated {
		return op.By
	}
	for _, entry := range a.History {
		if entry.StartedAt.Equal(a.record.Attempt.StartedAt) && !entry.Automated {
			return entry.By
		}
	}
	return ""
}

func (a *app) syncedChanges() []history.Claimed {
	attempt := &a.record.Attempt
	var changes []history.Claimed
	for _, c := range attempt.Changes {
		changes = a.withChange(changes, c.Claim, history.Claimed{Key: c.Key, Summary: c.Summary, Approval: a.approvalFor(c.Claim, c.Key)})
	}
	if attempt.Released != "" {
		changes = append(changes, history.Claimed{Key: attempt.ReleasedKey, Summary: attempt.Released})
	}
	return changes
}

// approvalFor returns the rule that has let a change of the last sync into its wave, or nil.
func (a *app) approvalFor(claim change.Claim, key change.Key) *rule.Approval {
	if len(a.policy().Approvals) == 0 || !a.waveOf(a.policy().ClassFor(claim...)).Approval {
		return nil
	}
	inputs := a.record.Attempt.Inputs
	for i, artifact := range inputs.Artifacts() {
		if approval := a.target.approvals.Of(a.waveName(), artifact); approval != nil && key.Brings(inputs.Sources[i].Name(), artifact.Revision) {
			return approval
		}
	}
	return nil
}

// withChange lists a change once for each automatic class that claims it.
func (a *app) withChange(changes []history.Claimed, claim change.Claim, c history.Claimed) []history.Claimed {
	class := a.policy().ClassFor(claim...)
	if class == nil || !class.IsAutomatic() || c.Key == (change.Key{}) {
		return changes
	}
	c.Class, c.Claim, c.InWaves = class.Name, claim, len(class.Waves) > 0
	c.NeedsApproval = a.waveOf(class).Approval
	if slices.ContainsFunc(changes, func(listed history.Claimed) bool { return listed.Class == c.Class && listed.Key == c.Key }) {
		return changes
	}
	return append(changes, c)
}
