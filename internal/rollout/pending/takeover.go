package pending

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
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

// mayHaveHeldFiles is true of a takeover that changes something, under a policy that holds some files of a commit.
func mayHaveHeldFiles(c change.Change, p *policy.Policy) bool {
	holdsFiles := func(class rule.RolloutClass) bool { return class.Inspects() && !class.IsAutomatic() }
	return c.Key() == change.CreateKey && len(c.Claims) > 1 && slices.ContainsFunc(p.Classes, holdsFiles)
}
