package pending

import (
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Renders mask a Secret's values, so only Argo CD's comparison with the cluster shows whether a commit changes one.
// That holds while the cluster has the values that were deployed. Otherwise the files decide.

// hidesSecrets reports whether Argo CD's comparison could miss a new value of a Secret, or take it for a random one.
// A person may have applied that value already, and so may a sync that has stopped halfway.
func (f Facts) hidesSecrets() bool {
	content, attempt := f.Content, &f.Syncs.Attempt
	if len(content.RandomKeys) > 0 || content.IgnoresSecrets && len(f.Desired.Settings.Ignored) == 0 {
		return true
	}
	if f.Fresh && !f.ComparedLocally && len(list.Without(content.DoubtedSecrets, f.OutOfSync)) > 0 {
		return true // It has differed, and no sync has made it agree.
	}
	hasStopped := attempt.Unfinished() && attempt.Outcome != record.Running
	return hasStopped && slices.ContainsFunc(change.Diff(*f.Syncs.Baseline, attempt.Inputs, nil), change.Change.IsCommit)
}

// unmaskCommits makes a change of each commit that renders the same, and has changed a Secret or may have.
// An inspection shows that only while nothing else is pending. Otherwise the files decide, or a person.
func (d *draft) unmaskCommits() {
	commits := d.Plan.Where((*Item).hasEqualRender)
	if len(commits) == 0 {
		return
	}
	secrets := list.Where(d.OutOfSync, manifest.Object.IsSecret)
	isBesideOthers := len(secrets) > 0 && !d.Plan.HasSameInputs()
	for _, c := range commits {
		unmasked := *c
		switch {
		case d.Content.MaskedChange == d.DesiredSince().Value, isBesideOthers && c.editsFiles:
			unmasked.effect = masked
		case isBesideOthers && c.likeness == manifest.EqualButSecrets:
			unmasked.likeness, unmasked.byRules, unmasked.effect = manifest.Blind, Held, doubtful
			d.note(c.Summary + " may have changed " + d.NameObjects(secrets) + ", and while more is pending the agent needs to read Git to tell")
		default:
			continue
		}
		d.Plan, d.State.Inert = d.Plan.with(c, &unmasked), maps.Clone(d.State.Inert)
		delete(d.State.Inert, document.Digest(c.IDs))
	}
}
