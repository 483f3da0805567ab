package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// upgradeRecord brings a record of version 1 up to date. It starts no sync: the snapshot is read from the cluster.
func (u update) upgradeRecord() {
	r := &u.record
	if r.Version != 1 {
		return
	}
	r.Version = record.Version

	// Version 1 had no settings. They count from now on, but for namespace metadata that Argo CD shows to be unapplied.
	settings := u.Desired.Settings
	if u.Operation.Full() && !u.Operation.Active() {
		settings.Namespace = u.Operation.Settings.Namespace
	}
	withSettings := func(inputs *change.Inputs) *change.Inputs {
		if inputs == nil {
			return nil
		}
		upgraded := *inputs
		upgraded.Settings = settings
		return &upgraded
	}
	r.Baseline, r.Previous, r.Rollback = withSettings(r.Baseline), withSettings(r.Previous), withSettings(r.Rollback)
	r.Attempt.Inputs.Settings = settings
	if r.Intent != nil {
		intent := *r.Intent
		intent.Inputs.Settings, r.Intent = settings, &intent
	}
	r.PendingApprovals = slices.Clone(r.PendingApprovals)
	for i := range r.PendingApprovals {
		r.PendingApprovals[i].SourcesOnly = true
	}
	if r.Baseline != nil {
		u.undoUndeployedPins()
		r.Deployment = "version-1-" + r.Baseline.Digest()
	}
}

// undoUndeployedPins takes back what version 1 moved into the baseline on the word of Synced. An automatic change
// that is no commit stays, so that the upgrade starts no sync. A commit is judged again by its render.
func (u update) undoUndeployedPins() {
	r := &u.record
	i := slices.IndexFunc(u.History, func(d observed.HistoryEntry) bool { return d.Number == r.History })
	deployed := r.Attempt.Inputs
	switch {
	case i >= 0 && (r.Attempt.Unfinished() || !slices.Equal(deployed.Revisions(), deployed.WithSources(u.History[i].Sources).Revisions())):
		deployed = r.Baseline.WithSources(u.History[i].Sources)
	case r.Attempt.Unfinished():
		return
	}
	if !isResolved(deployed) {
		return
	}
	var undeployed []change.Change
	for _, c := range u.classify(change.Diff(deployed, *r.Baseline, u.policy().ImageKeys())) {
		if !c.BringsAll() && (c.manual || c.Part == change.Commit) {
			undeployed = append(undeployed, c.Change)
		}
	}
	baseline := change.Pin(*r.Baseline, undeployed)
	r.Baseline = &baseline
}

// upgradeAttempt gives an attempt of version 1 its changes, so that its halt outlasts the names of its classes.
func (u update) upgradeAttempt() {
	r := &u.record
	if len(r.Attempt.Classes) == 0 {
		return
	}
	changes := u.changesUpTo(r.Attempt.Inputs)
	if !r.Attempt.Unfinished() && r.Previous != nil {
		changes = u.classify(change.Diff(*r.Previous, r.Attempt.Inputs, u.policy().ImageKeys()))
	}
	if len(changes) == 0 { // Only a first deployment has nothing before it.
		changes = u.classify([]change.Change{change.Create(r.Attempt.Inputs)})
	}
	r.Attempt.Changes, r.Attempt.Classes = recorded(changes), nil
	if !r.Attempt.Unfinished() {
		u.joinRollouts(r.Attempt.StartedAt)
	}
}
