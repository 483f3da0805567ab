package preview

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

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
		return a.policy.WaveNamed(waveOf(a.policy.Waves(), application))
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
		p.Fate, p.Because = a.subjectOf(application).FateOf(changes, rendered.Guarded != "")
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
	for _, claim := range c.Claims {
		if class := a.policy.ClassFor(claim...); class != nil {
			claimed.Classes = list.With(claimed.Classes, class.Name)
		}
	}
	claimed.Held = a.isHeld(c)
	return claimed
}
