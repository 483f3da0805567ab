package preview

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// automation is what decides, under one target, whether an Application syncs by itself.
type automation struct {
	starter policy.Starter
	steps   []document.Document
	policy  *policy.Policy // nil if it is absent or unreadable
	// commits is shared by the automations before and after a write.
	commits inspection
	// approvals approve nothing until among has filled them in.
	approvals rule.Approvals
}

func automationOf(target document.Document) automation {
	decoded, _ := policy.Decode(policy.TextOf(target))
	return automation{starter: policy.StarterOf(target), steps: target.Steps(), policy: decoded, commits: inspectionOf(decoded, decoded)}
}

// automationsOf is for a write that replaces one target with another.
func automationsOf(live, next document.Document) (before, after automation) {
	before, after = automationOf(live), automationOf(next)
	before.commits = inspectionOf(before.policy, after.policy)
	after.commits = before.commits
	return before, after
}

// under lists what a claim can count as under the next automation.
func (a automation) under(next automation, claim change.Claim) []change.Claim {
	if file, isFile := rule.FileChangeOf(claim); isFile {
		return a.commits.reclassified(file)
	}
	return reclassified(claim, a.imageKeys(), next.imageKeys())
}

func (a automation) imageKeys() []string {
	if a.policy == nil {
		return rule.DefaultImageKeys
	}
	return a.policy.ImageKeys()
}

// statusOf takes a status that is out of date too, since a held change that it lists must not be overlooked.
// It ignores one that was left behind when the agent stopped governing the target.
func (a automation) statusOf(application document.Document) status.Status {
	if a.policy == nil && a.starter != policy.StarterAgent {
		return status.Status{}
	}
	report, _ := status.Of(application)
	return report
}

func (a automation) pendingOf(application document.Document) []unshipped {
	return pendingOf(observed.ApplicationOf(application), a.statusOf(application), a.imageKeys(), a.commits)
}

func (a automation) ships(application document.Document, claim change.Claim) bool {
	labels := application.TextMap("metadata", "labels")
	switch {
	case a.starter == policy.StarterAgent:
		return a.policy != nil && classShips(a.policy.ClassFor(claim...), labels)
	case len(a.steps) > 0:
		return stepsReach(a.steps, labels)
	}
	return application.AutoSync() != nil
}

// outlook is for a change that has one of the claims.
func (a automation) outlook(application document.Document, claims []change.Claim) Outlook {
	ships := func(claim change.Claim) bool { return a.ships(application, claim) }
	switch {
	case !slices.ContainsFunc(claims, ships):
		return WaitsForPerson
	case slices.ContainsFunc(claims, func(claim change.Claim) bool { return !ships(claim) }):
		return DependsOnKind
	}
	return Syncs
}

// letThrough lists the pending changes that before keeps from an Application as it is now, and
// that after ships to it as it is next.
func letThrough(before, after automation, now, next document.Document) []unshipped {
	return list.Where(before.pendingOf(now), func(c unshipped) bool {
		return slices.ContainsFunc(c.claims, func(claim change.Claim) bool {
			return !before.ships(now, claim) && after.outlook(next, before.under(after, claim)) != WaitsForPerson
		})
	})
}

// classShips reports whether a rollout gets to these labels with no person's help.
func classShips(class *rule.RolloutClass, labels map[string]string) bool {
	if class == nil || len(class.Waves) == 0 {
		return policy.NeedOf(class, policy.NoWave) == policy.NeedsNobody
	}
	matched := rule.SelectorsOf(class.Waves).Matching(labels)
	return len(matched) == 1 && policy.NeedOf(class, matched[0]) == policy.NeedsNobody
}

// stepsReach is classShips for RollingSync.
func stepsReach(steps []document.Document, labels map[string]string) bool {
	for _, s := range steps {
		if policy.StepHolds(s) {
			return false
		}
		if policy.SelectorOf(s).Matches(labels) {
			return true
		}
	}
	return false
}
