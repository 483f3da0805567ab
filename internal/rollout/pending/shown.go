package pending

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// dispositionNames are those of a status. Automatic has none, and an Inert change is not shown.
var dispositionNames = map[Disposition]string{Deferred: "Deferred", Held: "Held", Rejected: "Rejected", Unjudged: "Unjudged"}

// Show returns a change as a status lists it.
func (p *Plan) Show(c *Item) status.PendingChange {
	shown := status.PendingChange{
		Kinds: c.Kinds(), Key: c.Key(), From: c.From(), Summary: c.Summary, Files: c.Files,
		Disposition: dispositionNames[c.Disposition()], Held: c.IsManual() || c.IsRolledBack(), Aside: c.NeedsPerson() && !c.BlocksAutomatic(),
	}
	for _, class := range c.Classes {
		shown.Classes = append(shown.Classes, class.Name)
	}
	switch {
	case c.verdict == nil:
	case c.ofWave && !p.Desired.Has(c.Change):
		shown.Commit = c.Revision()
	default:
		shown.Commit = p.Desired.Sources[c.verdict.Position].Revision
	}
	return shown
}

// WithShown returns the plan with one more change, which the agent has judged and a status lists. That lets a preview
// ask the agent's own questions. known is the same change as far as the caller can tell it, or nil.
func (p Plan) WithShown(shown status.PendingChange, known *change.Change) Plan {
	c := &Item{Change: change.Change{Part: shown.Key.Part}}
	if known != nil {
		c = p.classify(*known)
	}
	c.Summary = shown.Summary
	if named := p.classesNamed(shown.Classes); len(named) > 0 {
		c.Classes = named
	}
	switch shown.Disposition {
	case dispositionNames[Deferred]:
		c.byRules = Deferred
	case dispositionNames[Rejected]:
		c.rejected = true
	default: // One that is yet to be judged counts as what it would be if it changed anything.
		// An automatic one may be so by a release, and may be listed as held for a guard.
		if shown.Disposition == "" && len(shown.Classes) > 0 {
			c.byRules = Automatic
		} else if shown.Held {
			c.byRules = Held
		}
	}
	if shown.Aside {
		c.effect = doubtful
	}
	p.items = append(slices.Clip(p.items), c)
	return p
}

func (p *Plan) classesNamed(names []string) (classes []*rule.RolloutClass) {
	for i := range p.policy.Classes {
		if class := &p.policy.Classes[i]; slices.Contains(names, class.Name) {
			classes = append(classes, class)
		}
	}
	return classes
}
