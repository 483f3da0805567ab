package pending

import (
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// claimsOfTakeover are those of a first deployment that changes another Application's objects. Nothing says what kind of
// change that is, so it has to pass as each.
var claimsOfTakeover = []change.Claim{
	{rule.ChangeCreate}, {rule.ChangeSource}, {rule.ChangeChartVersion}, {rule.ChangeValues}, {rule.ChangeManifests}, {rule.ChangeImage, rule.ChangeValues},
}

// creationOf returns the first deployment of some inputs. A takeover that changes nothing has no claim, so it needs no class and takes no wave.
func (f Facts) creationOf(inputs change.Inputs) change.Change {
	c := change.Create(inputs)
	if f.Takeover == nil {
		return c
	}
	c.Summary, c.Claims = "takeover of "+problem.Enumerate(f.Takeover.From), claimsOfTakeover
	switch {
	case f.Takeover.Of != record.TakeoverID(c.IDs):
	case f.Takeover.Changes == "":
		c.Claims = nil
	default:
		c.Summary += ", which " + f.Takeover.Changes
	}
	return c
}

// isChangingTakeover is true of one that has claims. It waits for a person under any class: it may bring what was held, rejected or
// unproven on the old Application, and there is no deployment of its own to roll back to.
func isChangingTakeover(c change.Change) bool {
	return c.Key() == change.CreateKey && len(c.Claims) > 1
}
