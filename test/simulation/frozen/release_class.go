package frozen

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// A release makes held changes automatic, in a class of their own that has the waves of one of the policy's.
// Its name is also its one kind of change, so that a record's claims lead back to it.
const releasePrefix = "release:"

// withReleaseClasses returns the policy, with those classes added if the target has ever had a release.
func withReleaseClasses(t Target) *policy.Policy {
	if len(t.Commands.Releases) == 0 && !slices.ContainsFunc(t.Members, func(m Member) bool { return m.Record.Release != nil }) {
		return t.Policy
	}
	extended := *t.Policy
	extended.Classes = slices.Clone(extended.Classes)
	for _, class := range append(where(t.Policy.Classes, hasWaves), rule.RolloutClass{}) {
		name := releasePrefix + class.Name
		extended.Classes = append(extended.Classes, rule.RolloutClass{
			Meta: rule.Meta{Name: name}, Changes: []rule.Change{rule.Change(name)},
			Waves: class.Waves, GroupBy: class.GroupBy, OnMixed: class.OnMixed, OnFailure: class.OnFailure, DegradedGrace: class.DegradedGrace,
		})
	}
	return &extended
}

func hasWaves(class rule.RolloutClass) bool { return len(class.Waves) > 0 }

// releaseClass is nil without a release, or if the policy has lost its class.
func (a *app) releaseClass() *rule.RolloutClass {
	if a.record.Release == nil {
		return nil
	}
	p, name := a.policy(), a.record.Release.Class
	if i := slices.IndexFunc(p.Classes, func(c rule.RolloutClass) bool { return c.Name == releasePrefix+name }); i >= 0 {
		return &p.Classes[i]
	}
	return nil
}

// awaitsRelease reports whether the Application has a release in that class which it has not deployed.
func (a *app) awaitsRelease(class *rule.RolloutClass) bool {
	return a.releaseClass() == class && !a.record.Release.Deployed
}

func (a *app) howToRelease() status.Step {
	if !a.policy().AgentSyncs() {
		return status.Step{Advice: "sync the Application in Argo CD to release it"}
	}
	return status.Run("argosync release %s", a.target.Ref.Name)
}

func isReleased(c record.Change) bool {
	return len(c.Claim) == 1 && strings.HasPrefix(string(c.Claim[0]), releasePrefix)
}

// attemptHas reports whether the last sync has a change of the class with that name. Any held change is one of every release.
func (a *app) attemptHas(class string) bool {
	return slices.ContainsFunc(a.record.Attempt.Changes, func(c record.Change) bool {
		claimant := a.policy().ClassFor(c.Claim...)
		if policy.NeedOf(claimant, policy.NoWave) != policy.NeedsNobody {
			return strings.HasPrefix(class, releasePrefix)
		}
		return claimant.Name == class
	})
}
