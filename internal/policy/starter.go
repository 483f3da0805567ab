package policy

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Starter is the one party that starts a target's automatic syncs.
type Starter string

// The starters, as a sentence names them.
const (
	StarterPeople      Starter = "people"
	StarterAutoSync    Starter = "Argo CD's auto-sync"
	StarterRollingSync Starter = "Argo CD's RollingSync"
	StarterAgent       Starter = "the argosync agent"
)

// StarterOf tells from a manifest or a live object who starts its syncs.
func StarterOf(target document.Document) Starter {
	if text := TextOf(target); text != "" {
		if p, err := Decode(text); err != nil || p.AgentSyncs() {
			return StarterAgent
		}
	}
	steps := target.Steps()
	switch {
	case slices.ContainsFunc(steps, func(step document.Document) bool { return !StepHolds(step) }):
		return StarterRollingSync
	case len(steps) == 0 && target.AutoSync() != nil:
		return StarterAutoSync
	}
	return StarterPeople
}

// StepHolds reports whether a RollingSync step lets nothing start.
func StepHolds(step document.Document) bool {
	return document.Equal(step["maxUpdate"], 0) || step["maxUpdate"] == "0%"
}

// AgentSyncs reports whether the agent starts the target's syncs, and does not only say what it would do.
func (p *Policy) AgentSyncs() bool { return p.AgentStarts && !p.Observe }

// SelectorOf returns what a RollingSync step selects.
func SelectorOf(step document.Document) rule.Selector {
	var selector rule.Selector
	for _, e := range step.Objects("matchExpressions") {
		expression := rule.Expression{Key: e.Text("key"), Operator: rule.Operator(e.Text("operator")), Values: e.Texts("values")}
		selector.MatchExpressions = append(selector.MatchExpressions, expression)
	}
	return selector
}

// Remover is the party that deletes the Applications which a set no longer generates.
type Remover int

// The removers.
const (
	RemoverArgoCD Remover = iota
	RemoverAgent
	// RemoverNobody leaves them until a person deletes them.
	RemoverNobody
)

// The values of a set's ApplicationsSyncField that matter to removals.
const (
	SyncAndDelete   = "sync"
	CreateAndUpdate = "create-update"
)

// ApplicationsSyncField says what the set's controller may do to Applications.
var ApplicationsSyncField = []string{"spec", "syncPolicy", "applicationsSync"}

// RemoverOf tells who that is for a set whose controller obeys ApplicationsSyncField.
func RemoverOf(set document.Document) Remover {
	if mode := set.Text(ApplicationsSyncField...); mode != CreateAndUpdate && mode != "create-only" {
		return RemoverArgoCD
	}
	if p, err := Decode(TextOf(set)); err == nil && p.AgentRemoves {
		return RemoverAgent
	}
	return RemoverNobody
}

// OrphansOnDeletion reports whether the policy's own ApplicationsSyncField could keep a set's Applications from going with it.
// Under that, the controller disowns them if the set has a finalizer. Where the manifest has said so itself, that is meant.
func OrphansOnDeletion(set document.Document) bool {
	p, err := Decode(TextOf(set))
	return err == nil && RemoverOf(set) == RemoverAgent && p.Displaced.ApplicationsSync != CreateAndUpdate
}
