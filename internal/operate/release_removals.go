package operate

import (
	"cmp"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func describeRemoval(effect record.Effect) string { return "remove, with " + effect.Describe() }

// keepsObjectsOf reports whether a person has released an Application's removal without its objects. The agent may not have seen that yet.
func (s Scope) keepsObjectsOf(m decide.Member) bool {
	removal := removalOf(m)
	if removal == nil {
		return false
	}
	release := s.Commands.ReleaseOf(m.Name.Name, removal)
	return release != nil && release.KeepsObjects
}

// addRemoval adds an Application's removal if that is held. One that would go by itself is added only if the person has
// named it or keeps its objects, so that a release of other changes cuts no grace short.
func (p *ReleasePlan) addRemoval(m decide.Member, options ReleaseOptions) {
	removal := removalOf(m)
	if removal == nil || options.Revision != "" || p.Scope.isWholeTarget() && !options.KeepsObjects && p.Scope.keepsObjectsOf(m) {
		return
	}
	isShown := removal.Effect.IsKnown || len(removal.Objections) > 0
	isWanted := removal.IsHeld || removal.IsFrozen && options.ThroughFreeze || !p.Scope.isWholeTarget() && !m.Deleting
	if !options.KeepsObjects && (!isShown || !isWanted) {
		return
	}
	part := ReleasePart{Impact: Impact{m.Name.Name, "remove the Application, and keep its objects"}, Wave: p.Scope.Policy.Placer().Place(m.Labels).WaveName}
	if !options.KeepsObjects {
		var objections []string
		for _, objection := range removal.Objections {
			objections = append(objections, objection.Text)
		}
		part.Summary, part.Deleted, part.Objection = describeRemoval(removal.Effect), removal.Effect, strings.Join(objections, "; ")
		if status.Read(m.Application, p.Scope.PolicyDigest).Reason == status.StillNeeded {
			p.needed = cmp.Or(p.needed, m.Name)
		}
		if removal.IsFrozen && !options.ThroughFreeze {
			p.frozen = cmp.Or(p.frozen, m.Name)
		}
	}
	p.Parts, p.removals.Seen[m.Name.Name], p.pause = append(p.Parts, part), removal.Seen(), cmp.Or(p.pause, p.Scope.pauseOf(m))
}

// routeRemovals picks the class whose waves the removals take, unless they have an automatic one of their own.
func (p *ReleasePlan) routeRemovals(options ReleaseOptions) error {
	p.removals.ThroughFreeze, p.removals.KeepsObjects = options.ThroughFreeze, options.KeepsObjects
	if !p.HasRemovals() || options.KeepsObjects || !p.Scope.Policy.Holds(rule.ChangeRemove) {
		return nil
	}
	class, err := classForRelease(p.Scope, options.Class, []change.Claim{{rule.ChangeRemove}})
	if class != nil {
		p.removals.Class, p.Class = class.Name, cmp.Or(p.Class, class)
	}
	return err
}

// HasRemovals reports whether the release deletes any Application.
func (p ReleasePlan) HasRemovals() bool { return len(p.removals.Seen) > 0 }
