package preview

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Fate is what becomes of a revision in one Application.
type Fate string

// The fates.
const (
	NoChange Fate = "NoChange"
	// Automatic syncs once the earlier waves are through.
	Automatic Fate = "Automatic"
	// BehindPerson is Automatic once a person has let the change through an earlier wave.
	BehindPerson  Fate = "BehindPerson"
	NeedsApproval Fate = "NeedsApproval"
	// PartlyHeld ships its automatic files, and holds the others.
	PartlyHeld Fate = "PartlyHeld"
	Held       Fate = "Held"
	Unknown    Fate = "Unknown"
)

func (f Fate) needsPerson() bool { return f != NoChange && f != Automatic && f != Unknown }

// Prospect is the part of a Review that is about one Application.
type Prospect struct {
	Name    string          `json:"name"`
	Wave    string          `json:"wave,omitempty"`
	Changes []ClaimedChange `json:"changes,omitempty"`
	Fate    Fate            `json:"fate"`
	Because string          `json:"because,omitempty"`
}

// ClaimedChange is a change with the classes that claim it.
type ClaimedChange struct {
	Summary string   `json:"summary"`
	Classes []string `json:"classes,omitempty"`
	// Held is true if no automatic class covers all of it.
	Held bool `json:"held,omitempty"`
}

// positionOf is that of an Application's wave or step, or policy.NoWave.
func (a automation) positionOf(application document.Document) int {
	if a.starter == policy.StarterAgent && a.policy != nil {
		return positionOf(a.policy, waveOf(a.policy.Waves(), application))
	}
	labels := application.TextMap("metadata", "labels")
	return slices.IndexFunc(a.steps, func(step document.Document) bool { return policy.SelectorOf(step).Matches(labels) })
}

func (a automation) prospectOf(application document.Document, changes []change.Change, rendered diff.Difference) Prospect {
	p := Prospect{Name: application.Name(), Fate: NoChange}
	byAgent := a.starter == policy.StarterAgent && a.policy != nil
	if position := a.positionOf(application); byAgent && position != policy.NoWave {
		p.Wave = a.policy.Waves()[position].Name
	} else if position != policy.NoWave {
		p.Wave = fmt.Sprint("step ", position+1)
	}
	// A chart version is deployed even if it renders the same.
	if len(changes) == 0 || changes[0].Part == change.Commit && rendered.IsEmpty() {
		return p
	}
	for _, c := range changes {
		p.Changes = append(p.Changes, a.claim(c))
	}
	switch {
	case byAgent:
		p.Fate, p.Because = a.approving(changes).fateOf(application, changes, rendered)
	case a.ships(application, nil):
		p.Fate = Automatic
	default:
		p.Fate, p.Because = Held, "only a person's sync ships it"
	}
	isRendered := rendered.RenderedFor != ""
	mayChangeOnlySecrets := isRendered && len(rendered.Objects) == 0 && changes[0].Part == change.Commit
	switch {
	case rendered.Failed:
		p.Fate, p.Because = Unknown, "it does not render"
	case !isRendered && p.Fate != Held && byAgent && len(a.policy.Guards) > 0:
		p.Fate, p.Because = Unknown, "no guard has seen its render"
	case p.Fate != Held && rendered.MayBeGuarded:
		p.Fate, p.Because = Unknown, "it waits for a person only if a guard objects without the held value files"
	case p.Fate != Held && changes[0].Part == change.Commit && a.statusOf(application).Reason == status.RolledBack:
		p.Fate, p.Because = Unknown, "it waits for a person if it renders the same as a commit that was rolled back"
	case mayChangeOnlySecrets && (p.Fate.needsPerson() || rendered.GuardsSecrets):
		p.Fate, p.Because = Unknown, "it waits for a person only if a Secret's values change"
	}
	return p
}

func (a automation) claim(c change.Change) ClaimedChange {
	claimed := ClaimedChange{Summary: c.Summary}
	if a.starter != policy.StarterAgent || a.policy == nil {
		return claimed
	}
	for _, class := range a.classesOf(c) {
		claimed.Classes = append(claimed.Classes, class.Name)
	}
	claimed.Held = a.isHeld(c)
	return claimed
}

func (a automation) classesOf(changes ...change.Change) []*rule.RolloutClass {
	var classes []*rule.RolloutClass
	for _, c := range changes {
		for _, claim := range c.Claims {
			if class := a.policy.ClassFor(claim...); class != nil && !slices.Contains(classes, class) {
				classes = append(classes, class)
			}
		}
	}
	return classes
}

// fateOf follows the agent's gates, as far as they depend on the rules and on what is held now.
func (a automation) fateOf(application document.Document, changes []change.Change, rendered diff.Difference) (_ Fate, because string) {
	automatic := slices.DeleteFunc(slices.Clone(changes), a.isHeld)
	classes, position, report := a.classesOf(automatic...), a.positionOf(application), a.statusOf(application)
	splits := !slices.ContainsFunc(classes, func(class *rule.RolloutClass) bool { return class.OnMixed != rule.MixedSplit }) &&
		!slices.ContainsFunc(automatic, func(c change.Change) bool { return c.Tied })
	isPartlyHeld, need := len(automatic) < len(changes), policy.NeedsNobody
	for _, class := range classes {
		need = max(need, policy.NeedOf(class, position))
	}
	isStopped := func(shown status.PendingChange) bool {
		return slices.ContainsFunc(automatic, shown.Is) && (shown.Held || report.State == status.Failed || report.Reason == status.RolloutHalted)
	}
	switch heldNow := a.heldBeside(application, changes); {
	case len(automatic) == 0:
		return Held, "no automatic class covers it"
	case a.policy.Observe:
		return Held, "the agent only observes"
	case position == policy.NoWave && len(a.policy.Waves()) > 0:
		return Held, "it is not in exactly one wave"
	case isPartlyHeld && !splits:
		return Held, "it has automatic and held files, and is not split"
	case heldNow != "" && !splits:
		return Held, "it comes with " + heldNow + ", which is held"
	case rendered.Guarded != "" && !isPartlyHeld:
		return Held, "a guard objects"
	case slices.ContainsFunc(report.Pending, isStopped):
		return Held, "it is pending already, with the reason " + string(report.Reason)
	case report.Reason == status.RolledBack && a.sharesWaves(classes, a.beside(application, changes)):
		return Held, "a rollback has halted its class"
	case need == policy.NeedsSync:
		return Held, "the wave has max_update 0"
	case report.Paused:
		return Held, "it is paused"
	case need == policy.NeedsApproval:
		return NeedsApproval, ""
	case isPartlyHeld:
		return PartlyHeld, ""
	case need == policy.NeedsEarlierWave:
		return BehindPerson, ""
	}
	return Automatic, ""
}

// sharesWaves reports whether one of the classes has waves, and claims one of the changes too.
func (a automation) sharesWaves(classes []*rule.RolloutClass, changes []change.Change) bool {
	return slices.ContainsFunc(a.classesOf(changes...), func(class *rule.RolloutClass) bool { return len(class.Waves) > 0 && slices.Contains(classes, class) })
}

// beside lists what is pending already, and what the changes do not take the place of.
func (a automation) beside(application document.Document, changes []change.Change) []change.Change {
	return slices.DeleteFunc(a.undeployed(application), func(pending change.Change) bool {
		return slices.ContainsFunc(changes, func(c change.Change) bool {
			return c.Part == pending.Part && c.Moves()[0].Position == pending.Moves()[0].Position
		})
	})
}

// heldBeside describes those of them that are held, and hold others.
func (a automation) heldBeside(application document.Document, changes []change.Change) string {
	var summaries []string
	for _, pending := range a.beside(application, changes) {
		isAside := func(shown status.PendingChange) bool { return shown.Aside && shown.Is(pending) }
		if a.isHeld(pending) && !slices.ContainsFunc(a.statusOf(application).Pending, isAside) {
			summaries = append(summaries, pending.Summary)
		}
	}
	return problem.Enumerate(summaries)
}
