package preview

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// unshipped is a change that an Application has not deployed.
type unshipped struct {
	claims  []change.Claim
	summary string
	// held is the agent's word, which also covers a change that was rolled back.
	held bool
	// suspected is true where the change is not known, and cannot be ruled out.
	suspected bool
}

// pendingOf joins the agent's report with what the Application shows. Neither is enough: the agent may
// be down or behind, and the Application does not record all that a sync depends on. Synced proves
// little, since Argo CD compares no hooks and can report a commit that it never rendered.
func pendingOf(application *observed.Application, report status.Status, imageKeys []string, commits inspection) []unshipped {
	var changes []unshipped
	for _, reported := range report.Pending {
		claims := claimsOf(reported.Kinds...)
		if reported.Commit != "" {
			claims = commits.claimsOfCommit(kindsAt(application.Desired, reported.Commit), reported)
		}
		changes = append(changes, unshipped{claims: claims, summary: reported.Summary, held: reported.Held})
	}
	deployed := lastDeployed(application)
	if application.Compared && deployed != nil {
		for _, c := range change.Diff(application.Desired.WithSources(deployed), application.Desired, imageKeys) {
			isInspected := slices.ContainsFunc(report.Pending, func(reported status.PendingChange) bool { return reported.Commit == c.Revision() })
			if c.Part == change.Commit && commits.on {
				c.Claims = commits.claimsOfCommit(c.Kinds(), status.PendingChange{})
			}
			if !rendersTheSame(c, application.Desired, report.Unchanged) && (c.Part != change.Commit || !isInspected) {
				changes = append(changes, unshipped{claims: c.Claims, summary: c.Summary})
			}
		}
	}

	suspect := func(summary string, kinds ...rule.Change) {
		claims := claimsOf(kinds...)
		if commits.on && slices.Contains(kinds, rule.ChangeManifests) {
			claims = append(claims, commits.claimsOfCommit(kindsAt(application.Desired, ""), status.PendingChange{})...)
		}
		changes = append(changes, unshipped{claims: claims, summary: summary, suspected: true})
	}
	switch {
	case application.Synced && application.Compared, report.Removal != nil: // One that is leaving is not synced.
	case application.Synced:
		suspect("no current comparison", everyKind...)
	case !application.Compared || deployed == nil:
		suspect("not Synced", everyKind...)
	case len(changes) == 0 || application.Absent:
		// History has no destination, so a move shows only as objects that differ or are missing.
		suspect("not Synced", rule.ChangeSource, rule.ChangeRender)
	default:
		// A known change hides whether the same inputs now render differently too.
		suspect("not Synced", rule.ChangeRender)
	}
	return changes
}

var everyKind = append(slices.Clone(rule.Changes), rule.ChangeRender)

// lastDeployed returns the sources of the last full sync that succeeded, or nil if they are not known.
func lastDeployed(application *observed.Application) []change.Source {
	var sources []change.Source
	if history := application.History; len(history) > 0 {
		sources = history[len(history)-1].Sources
	}
	// The operation is never older than history, and is there when history is turned off.
	if op := application.Operation; op.Full() && op.Phase == observed.Succeeded && len(op.Sources) > 0 {
		sources = op.Sources
	}
	if slices.ContainsFunc(sources, func(source change.Source) bool { return source.Revision == "" }) {
		return nil
	}
	return sources
}

// rendersTheSame reports whether the change is a commit that the agent has found to change nothing.
func rendersTheSame(c change.Change, desired change.Inputs, unchanged []string) bool {
	if c.Part != change.Commit {
		return false
	}
	without := change.Pin(desired, []change.Change{c}).Revisions()
	for i, revision := range desired.Revisions() {
		if revision != without[i] && !slices.Contains(unchanged, revision) {
			return false
		}
	}
	return true
}

// claimsOf lists each way in which a class can claim the kinds. An image is part of values or of manifests.
func claimsOf(kinds ...rule.Change) []change.Claim {
	var claims []change.Claim
	for _, kind := range kinds {
		if kind == rule.ChangeImage {
			claims = append(claims, change.Claim{kind, rule.ChangeValues}, change.Claim{kind, rule.ChangeManifests})
		} else {
			claims = append(claims, change.Claim{kind})
		}
	}
	return claims
}

// reclassified lists what a claim can count as once the image keys have changed.
func reclassified(claim change.Claim, before, after []string) []change.Claim {
	values, image := change.Claim{rule.ChangeValues}, change.Claim{rule.ChangeImage, rule.ChangeValues}
	gained := slices.ContainsFunc(after, func(key string) bool { return !slices.Contains(before, key) })
	lost := slices.ContainsFunc(before, func(key string) bool { return !slices.Contains(after, key) })
	if gained && slices.Equal(claim, values) || lost && slices.Equal(claim, image) {
		return []change.Claim{values, image}
	}
	return []change.Claim{claim}
}

// known leaves out the suspected changes, unless there are no others.
func known(changes []unshipped) []unshipped {
	if certain := list.Where(changes, func(c unshipped) bool { return !c.suspected }); len(certain) > 0 {
		return certain
	}
	return changes
}

func describe(changes []unshipped) string {
	var summaries []string
	for _, c := range known(changes) {
		if !slices.Contains(summaries, c.summary) {
			summaries = append(summaries, c.summary)
		}
	}
	return strings.Join(summaries, ", ")
}
