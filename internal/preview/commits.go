package preview

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// inspection is what the policies before and after a write make of commits. Plan reads no Git,
// so a commit on which the agent has not reported may have any file, of any kind.
type inspection struct {
	// on is true if either policy inspects commits, and globs are the paths of both.
	on    bool
	globs []string
	// imagesDiffer is true if a file may count as an image under one and not under the other.
	imagesDiffer bool
}

func inspectionOf(before, after *policy.Policy) inspection {
	var in inspection
	imageRules := make([][]string, 2)
	for i, p := range []*policy.Policy{before, after} {
		if p == nil || !p.Inspects() {
			continue
		}
		in.on = true
		for _, class := range p.Classes {
			if in.globs = append(in.globs, class.Paths...); class.Inspects() && slices.Contains(class.Changes, rule.ChangeImage) {
				imageRules[i] = p.ImageKeys()
			}
		}
	}
	in.imagesDiffer = !slices.Equal(imageRules[0], imageRules[1])
	return in
}

// claimsOfCommit lists every claim that a commit may have. whole is what it counts as to a class that does not inspect.
func (in inspection) claimsOfCommit(whole []rule.Change, reported status.PendingChange) []change.Claim {
	kinds, files := reported.Kinds, reported.Files
	if reported.Commit == "" {
		kinds = rule.FileKinds
	}
	if len(files) == 0 || len(files) >= change.ListedFiles {
		files = slices.Concat(files, in.globs, []string{""})
	}
	var claims []change.Claim
	for _, claim := range claimsOf(kinds...) {
		for _, uninspected := range whole {
			for _, file := range files {
				claims = append(claims, rule.FileChange{Path: file, Kinds: claim, Uninspected: uninspected}.Claim())
			}
		}
	}
	return claims
}

// reclassified lists what a file can count as under the next policy.
func (in inspection) reclassified(file rule.FileChange) []change.Claim {
	if !in.imagesDiffer {
		return []change.Claim{file.Claim()}
	}
	plain, image := file, file
	plain.Kinds = file.Kinds[len(file.Kinds)-1:]
	image.Kinds = []rule.Change{rule.ChangeImage, plain.Kinds[0]}
	return []change.Claim{plain.Claim(), image.Claim()}
}

// kindsAt says what a commit of some of the sources counts as, uninspected. An empty one stands for that of any Git source.
func kindsAt(desired change.Inputs, commit string) []rule.Change {
	var kinds []rule.Change
	for _, source := range desired.Sources {
		if !source.IsChart() && (commit == "" || source.Revision == commit) {
			kinds = append(kinds, source.Kinds()...)
		}
	}
	if len(kinds) == 0 && commit != "" { // The report is about an earlier commit.
		return kindsAt(desired, "")
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}

// dropsGuard reports whether the next policy may let through what a guard holds now.
func dropsGuard(before, after *policy.Policy) bool {
	return before != nil && after != nil && slices.ContainsFunc(before.Guards, func(guard rule.ChangeGuard) bool {
		keeps := func(guarded rule.GuardedObjects) bool {
			return slices.ContainsFunc(after.Guards, func(next rule.ChangeGuard) bool {
				return slices.ContainsFunc(next.Hold, func(other rule.GuardedObjects) bool { return document.Equal(guarded, other) })
			})
		}
		keepsLimit := guard.MaxDeletions == nil || slices.ContainsFunc(after.Guards, func(next rule.ChangeGuard) bool {
			return next.MaxDeletions != nil && *next.MaxDeletions <= *guard.MaxDeletions
		})
		return !keepsLimit || slices.ContainsFunc(guard.Hold, func(guarded rule.GuardedObjects) bool { return !keeps(guarded) })
	})
}
