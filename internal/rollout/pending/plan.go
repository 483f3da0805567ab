package pending

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// A Plan is an Application's pending changes, each with one disposition. It cannot be edited: its methods return new ones.
type Plan struct {
	// Desired are the Application's inputs, with the render and the inspected files that the record knows of.
	Desired change.Inputs
	// Judging says why a commit is Unjudged, and JudgingFailed is true if that is for an error.
	Judging       *explain.Why
	JudgingFailed bool

	items  Items
	policy *policy.Policy
	mode   policy.Mode
	// start is that of a New Application. With inputs, their deployment is its only change.
	start Start
	// inspected is true if verdicts, which may be empty, are about the present baseline and desired inputs.
	inspected bool
	verdicts  []change.Verdict
	// stuck has the Source.Key of each revision of its wave that no automatic sync can stop at, and
	// judgingWave that of each which may have nothing for the Application.
	stuck, judgingWave []string
}

// PlanOf classifies the changes that lead to some inputs by the policy alone. It is for changes that the agent has not seen.
func PlanOf(p *policy.Policy, mode policy.Mode, desired change.Inputs, changes []change.Change) Plan {
	plan := Plan{Desired: desired, policy: p, mode: mode}
	for _, c := range changes {
		plan.items = append(plan.items, plan.classify(c))
	}
	return plan
}

// Items lists the changes.
func (p *Plan) Items() Items { return slices.Clip(p.items) }

// Has reports whether any change passes a test.
func (p *Plan) Has(test func(*Item) bool) bool { return p.items.Has(test) }

// Where returns the changes that pass a test.
func (p *Plan) Where(test func(*Item) bool) Items { return p.items.Where(test) }

// Automatic returns the changes with that disposition.
func (p *Plan) Automatic() Items { return p.Where((*Item).IsAutomatic) }

// InputsWith returns the desired inputs with every other change pinned to the baseline.
func (p *Plan) InputsWith(shipped Items) change.Inputs {
	if p.start.Inputs != nil {
		return *p.start.Inputs
	}
	var pinned []change.Change
	for _, c := range p.items {
		if !slices.Contains(shipped, c) {
			pinned = append(pinned, c.Change)
		}
	}
	return change.Pin(p.Desired, pinned)
}

// Verdicts are those on the desired commits. They are nil unless they are about the present baseline.
func (p *Plan) Verdicts() []change.Verdict { return p.verdicts }

func (p Plan) withVerdicts(verdicts []change.Verdict) Plan {
	p.Desired, p.inspected, p.verdicts = p.Desired.WithFiles(verdicts), true, verdicts
	return p
}

// with returns the plan with others in the place of one change.
func (p Plan) with(old *Item, parts ...*Item) Plan {
	i := slices.Index(p.items, old)
	p.items = slices.Concat(p.items[:i], parts, p.items[i+1:])
	return p
}

// classify gives a change the classes and the disposition that the policy has for it.
func (p *Plan) classify(c change.Change) *Item {
	item := &Item{Change: c}
	// Auto-sync starts no sync while the sources and revisions are the same.
	unseenByAutoSync := c.Part == change.FixedSettings || c.Part == change.Content
	if p.mode.TrustsSynced() && unseenByAutoSync || c.Part == change.Inline && c.Obstacle != "" || isChangingTakeover(c) {
		item.byRules = Held
	}
	for _, claim := range c.Claims {
		if class := p.policy.ClassFor(claim...); policy.NeedOf(class, policy.NoWave) != policy.NeedsNobody {
			item.byRules = Held
		} else {
			item.Classes = list.With(item.Classes, class)
		}
	}
	return item
}

// Cut replaces a chart or a commit by its two sides of a point, and gives each a disposition. A side that has nothing
// is left out. A side is rejected if the whole was, or if it is among the rejected IDs. It also returns the first side, or nil.
func (p Plan) Cut(whole *Item, at change.Point, before, after Disposition, rejected []string) (_ Plan, first *Item) {
	side := func(c *change.Change, disposition Disposition) *Item {
		if c == nil {
			return nil
		}
		part := *whole
		if at.Files != nil { // Its files say more than its render has.
			part = *p.classify(*c)
			part.rejected, part.verdict = whole.rejected, whole.verdict
		} else {
			part.Change, part.verdict = *c, nil
			part.Claims, part.Files = whole.Claims, whole.Files
		}
		part.rejected = part.rejected || c.IsAmong(rejected)
		return part.as(disposition)
	}
	up, on := whole.Cut(at, p.Desired)
	sides := Items{side(up, before), side(on, after)}
	return p.with(whole, sides.Where(func(c *Item) bool { return c != nil })...), sides[0]
}

// IsLikelyInert is true of the unjudged commits of an Application that is Synced. Nearly all of those turn out to be inert,
// so its status stays as it is meanwhile.
func (p *Plan) IsLikelyInert(application *observed.Application) bool {
	return application.Synced && !p.JudgingFailed
}

// HasSameInputs reports whether the desired inputs should render what was deployed.
func (p *Plan) HasSameInputs() bool {
	return !p.Has(func(c *Item) bool {
		return c.effect != inert && c.effect != masked && c.Part != change.Content && c.Part != change.Options
	})
}

// MayChangeObjects reports whether any change could, before the commits are judged by their renders.
func (p *Plan) MayChangeObjects() bool {
	return p.Has(func(c *Item) bool { return !c.Cosmetic && c.Part != change.Options && !c.isUnread() })
}

// HasEqualRender is true if a commit is inert by its render alone, which shows no Secret.
func (p *Plan) HasEqualRender() bool { return p.Has((*Item).hasEqualRender) }

func (c *Item) hasEqualRender() bool { return c.IsInert() && c.IsCommit() && !c.isUnread() }

// EditsFiles reports whether Git shows that such a commit edits what the sources read.
func (p *Plan) EditsFiles() bool { return p.Has(func(c *Item) bool { return c.editsFiles }) }

// UnchangedCommits lists the commits that are known to change nothing. For one whose render hides a Secret, that takes
// secretsAreSame.
func (p *Plan) UnchangedCommits(secretsAreSame bool) []string {
	var commits []string
	for _, c := range p.items {
		isSame := c.isUnread() || c.likeness == manifest.Equal || c.likeness == manifest.EqualButSecrets && secretsAreSame
		if isSame && c.IsInert() && c.IsCommit() {
			commits = append(commits, c.Revision())
		}
	}
	return commits
}

// RolledBack lists the rejected changes for people. The held files of a commit are rejected with its automatic ones,
// and are left out, since they need never have shipped.
func (p *Plan) RolledBack() Items {
	all := p.Where((*Item).IsRolledBack)
	return all.Where(func(c *Item) bool {
		isOtherPart := func(other *Item) bool { return other != c && other.verdict == c.verdict }
		return !c.IsManual() || c.verdict == nil || !all.Has(isOtherPart)
	})
}
