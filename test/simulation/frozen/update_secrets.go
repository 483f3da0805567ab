package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Renders mask a Secret's values, so only Argo CD's comparison with the cluster shows whether a commit changes one.
// That holds while the cluster has the values that were deployed. Otherwise the files decide.

// doubtSecrets keeps the Secrets whose live values may not be the deployed ones.
func (u update) doubtSecrets() {
	content := &u.record.Content
	if !u.fresh || u.ComparedLocally || u.record.Baseline == nil {
		return
	}
	mayDiffer := func(c *pendingChange) bool { return !c.Cosmetic && c.Part != change.Options && !c.isUnread() }
	if u.Synced && !u.has(mayDiffer) {
		content.DoubtedSecrets = nil
		return
	}
	objects := u.OutOfSync
	if op := u.Operation; op != nil && op.Partial && !op.DryRun && op.Purpose == "" {
		objects = slices.Concat(objects, op.Objects(func(result observed.Result) bool { return result.Applied }))
	}
	for _, secret := range where(objects, manifest.Object.IsSecret) {
		if !slices.Contains(content.DoubtedSecrets, secret) {
			content.DoubtedSecrets = append(slices.Clip(content.DoubtedSecrets), secret)
		}
	}
}

// hidesSecrets reports whether Argo CD's comparison could miss a new value of a Secret, or take it for a random one.
// A person may have applied that value already, and so may a sync that has stopped halfway.
func (a *app) hidesSecrets() bool {
	r := &a.record
	isCommit := func(c change.Change) bool { return c.Part == change.Commit }
	isPartlyApplied := r.Attempt.Unfinished() && r.Attempt.Outcome != record.Running && slices.ContainsFunc(change.Diff(*r.Baseline, r.Attempt.Inputs, nil), isCommit)
	isSynced := func(secret manifest.Object) bool { return !slices.Contains(a.OutOfSync, secret) }
	isSetByHand := a.fresh && !a.ComparedLocally && slices.ContainsFunc(r.Content.DoubtedSecrets, isSynced)
	return isPartlyApplied || isSetByHand || len(r.Content.RandomKeys) > 0 || r.Content.IgnoresSecrets && len(a.Desired.Settings.Ignored) == 0
}

// unmaskCommits makes a change of each commit that renders the same, and has changed a Secret or may have.
// An inspection shows that only while nothing else is pending. Otherwise the files decide, or a person.
func (u update) unmaskCommits() {
	secrets := where(u.OutOfSync, manifest.Object.IsSecret)
	isBesideOthers := len(secrets) > 0 && !u.hasSameInputs()
	for _, c := range u.changes {
		switch {
		case !c.inert || c.Part != change.Commit || c.isUnread():
			continue
		case u.record.Content.MaskedChange == u.memory.comparison.desired, isBesideOthers && c.editsFiles:
			c.masked = true
		case isBesideOthers && c.likeness == manifest.EqualButSecrets:
			c.likeness, c.manual, c.mayBeNothing = manifest.Blind, true, true
			u.note(c.Summary + " may have changed " + u.nameObjects(secrets) + ", and while more is pending the agent needs to read Git to tell")
		default:
			continue
		}
		c.inert = false
		delete(u.record.Inert, document.Digest(c.IDs))
	}
}

// showsSecretsUnchanged needs a comparison from after the last operation, and an inspection of any Secret that differs in it.
func (a *app) showsSecretsUnchanged() bool {
	isExplained := !slices.ContainsFunc(a.OutOfSync, manifest.Object.IsSecret) || a.inspection == inspected && a.hasSameInputs()
	return a.fresh && isExplained && !a.mayHideChange()
}
