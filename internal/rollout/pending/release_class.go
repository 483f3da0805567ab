package pending

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// A release makes held changes automatic, in a class of their own that has the waves of one of the policy's.
// Its name is also its one kind of change, so that a record's claims lead back to it.
const releasePrefix = "release:"

// WithReleaseClasses returns a copy of the policy with those classes added.
func WithReleaseClasses(p *policy.Policy) *policy.Policy {
	extended := *p
	extended.Classes = slices.Clip(extended.Classes)
	withWaves := list.Where(p.Classes, func(class rule.RolloutClass) bool { return class.HasWaves() })
	for _, class := range append(withWaves, rule.RolloutClass{}) {
		name := releasePrefix + class.Name
		extended.Classes = append(extended.Classes, rule.RolloutClass{
			Meta: rule.Meta{Name: name}, Changes: []rule.Change{rule.Change(name)},
			Waves: class.Waves, GroupBy: class.GroupBy, OnMixed: class.OnMixed, OnFailure: class.OnFailure, DegradedGrace: class.DegradedGrace,
		})
	}
	return &extended
}

// ReleaseClass returns the class that a release takes. It is nil without a release, or if the policy has lost that class.
func ReleaseClass(p *policy.Policy, release *record.Release) *rule.RolloutClass {
	if release == nil {
		return nil
	}
	if i := slices.IndexFunc(p.Classes, func(c rule.RolloutClass) bool { return c.Name == releasePrefix+release.Class }); i >= 0 {
		return &p.Classes[i]
	}
	return nil
}

// Touches reports whether some changes have one of the class with that name. Any held change is one of every release.
func Touches(p *policy.Policy, changes record.Changes, class string) bool {
	return slices.ContainsFunc(changes, func(c record.Change) bool {
		if p.Holds(c.Claim...) {
			return strings.HasPrefix(class, releasePrefix)
		}
		return p.ClassFor(c.Claim...).Name == class
	})
}

// NotReplaced keeps those of some earlier changes whose classes the later ones have nothing of. What was released
// is replaced by any change that needs a person, such as its rollback.
func NotReplaced(p *policy.Policy, earlier, later record.Changes) record.Changes {
	return list.Where(earlier, func(old record.Change) bool {
		wasReleased := len(old.Claim) == 1 && strings.HasPrefix(string(old.Claim[0]), releasePrefix)
		return !slices.ContainsFunc(later, func(c record.Change) bool {
			return p.ClassFor(c.Claim...) == p.ClassFor(old.Claim...) || wasReleased && p.Holds(c.Claim...)
		})
	})
}
