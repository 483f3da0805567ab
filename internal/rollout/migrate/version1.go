// Package migrate brings what an earlier release has stored up to date, as it is read. It is the only package
// that writes more than one part of a record, and no other knows of earlier versions.
//
// It is pure, and may import pending, outcome and what those do.
package migrate

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Record returns the record of an Application in the present version. Version 1 lacks facts that only the Application and
// its policy can give, so without a policy it stays as it is. A migration starts no sync: the snapshot is read from the cluster.
func Record(r record.Record, application *observed.Application, p *policy.Policy) record.Record {
	if p != nil && (r.Version == 1 || len(r.Attempt.Classes) > 0) {
		r = fromVersion1(r, application, p)
	}
	if r.Version == 2 {
		r = fromVersion2(r)
	}
	return r
}

// fromVersion2 takes the previous deployment for a good one, since nothing says how it turned out, and so a baseline that a
// later sync has failed to replace. The ledger's verdicts on what the history has as failed still count against them.
func fromVersion2(r record.Record) record.Record {
	if r.Previous != nil {
		r.Earlier = []record.Deployment{{Inputs: *r.Previous}}
	}
	isJudged := r.Attempt.Outcome != record.Applied && r.Unhealthy == nil && len(r.Unchecked) == 0
	r.Version, r.Previous, r.IsGood = record.Version, nil, r.Baseline != nil && isJudged
	return r
}

func fromVersion1(r record.Record, application *observed.Application, p *policy.Policy) record.Record {
	v := version1{r, application, p}
	if v.Version == 1 {
		v.Version, v.SetUID = 2, application.SetUID
		v.addSettings()
		v.addDeployment()
	}
	if len(v.Attempt.Classes) > 0 {
		v.addChangesOfAttempt()
	}
	return v.Record
}

type version1 struct {
	record.Record
	application *observed.Application
	policy      *policy.Policy
}

// addSettings counts the spec's as deployed, but for namespace metadata that Argo CD shows to be unapplied.
func (v *version1) addSettings() {
	settings := v.application.Desired.Settings
	if op := v.application.Operation; op.Full() && !op.Active() {
		settings.Namespace = op.Settings.Namespace
	}
	withSettings := func(inputs *change.Inputs) *change.Inputs {
		if inputs == nil {
			return nil
		}
		upgraded := *inputs
		upgraded.Settings = settings
		return &upgraded
	}
	v.Baseline, v.Previous, v.Rollback = withSettings(v.Baseline), withSettings(v.Previous), withSettings(v.Rollback)
	v.Attempt.Inputs.Settings = settings
	if v.Intent != nil {
		intent := *v.Intent
		intent.Inputs.Settings, v.Intent = settings, &intent
	}
	v.PendingApprovals = slices.Clone(v.PendingApprovals)
	for i := range v.PendingApprovals {
		v.PendingApprovals[i].SourcesOnly = true
	}
}

func (v *version1) addDeployment() {
	if v.Baseline != nil {
		v.unpinUndeployed()
		v.Deployment = "version-1-" + v.Baseline.Digest()
	}
}

// unpinUndeployed takes back what version 1 moved into the baseline on the word of Synced. An automatic change
// that is no commit stays, so that the upgrade starts no sync. A commit is judged again by its render.
func (v *version1) unpinUndeployed() {
	history, deployed := v.application.History, v.Attempt.Inputs
	i := slices.IndexFunc(history, func(entry observed.HistoryEntry) bool { return entry.Number == v.History })
	switch {
	case i >= 0 && (v.Attempt.Unfinished() || !slices.Equal(deployed.Revisions(), deployed.WithSources(history[i].Sources).Revisions())):
		deployed = v.Baseline.WithSources(history[i].Sources)
	case v.Attempt.Unfinished():
		return
	}
	if !deployed.IsResolved() {
		return
	}
	var undeployed []change.Change
	for _, c := range v.classify(change.Diff(deployed, *v.Baseline, v.policy.ImageKeys())) {
		if !c.BringsAll() && (c.IsManual() || c.IsCommit()) {
			undeployed = append(undeployed, c.Change)
		}
	}
	v.Baseline = new(change.Pin(*v.Baseline, undeployed))
}

// addChangesOfAttempt replaces the names of its classes, so that its halt outlasts those.
func (v *version1) addChangesOfAttempt() {
	attempt, before := &v.Attempt, v.Baseline
	if !attempt.Unfinished() {
		before = cmp.Or(v.Previous, before)
	}
	var changes []change.Change
	if before != nil {
		changes = change.Diff(*before, attempt.Inputs, v.policy.ImageKeys())
	}
	if len(changes) == 0 { // Only a first deployment has nothing before it.
		changes = []change.Change{change.Create(attempt.Inputs)}
	}
	attempt.Changes, attempt.Classes = v.classify(changes).Recorded(), nil
	if !attempt.Unfinished() {
		v.Results = outcome.JoinRollouts(v.Results, attempt.Changes, attempt.StartedAt, v.policy)
	}
}

func (v *version1) classify(changes []change.Change) pending.Items {
	plan := pending.PlanOf(v.policy, policy.ModeOf(v.policy, v.application.AutoSync, false), v.application.Desired, changes)
	return plan.Items()
}
