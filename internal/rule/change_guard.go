package rule

import (
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Action is what a sync does to one object.
type Action string

// The actions.
const (
	ActionCreate Action = "create"
	ActionUpdate Action = "update"
	ActionDelete Action = "delete"
)

// Actions lists them all.
var Actions = []Action{ActionCreate, ActionUpdate, ActionDelete}

// ChangeGuard holds an automatic change for a person, by what it would do to the objects.
type ChangeGuard struct {
	Meta
	Hold []GuardedObjects `json:"hold,omitempty"`
	// MaxDeletions is how many objects of one Application a change may delete. Nil sets no limit.
	MaxDeletions *int `json:"maxDeletions,omitempty"`
}

// GuardedObjects are objects that only a person may act on. No Actions means all of them.
type GuardedObjects struct {
	ObjectPattern
	Actions []Action `json:"actions,omitempty"`
}

// Kind implements Rule.
func (*ChangeGuard) Kind() Kind { return KindChangeGuard }

// Holds reports whether the guard keeps the action on that object for a person.
// An object without a name stands for all of its kind in its namespace. Without a kind too,
// it stands for all that is in its namespace, or for everything. The guard holds it if it may hold any of those.
func (g *ChangeGuard) Holds(action Action, object manifest.Object) bool {
	return slices.ContainsFunc(g.Hold, func(guarded GuardedObjects) bool {
		return guarded.mayMatch(object) && (len(guarded.Actions) == 0 || slices.Contains(guarded.Actions, action))
	})
}

var clusterKinds = slices.Concat(slices.Collect(maps.Values(manifest.ClusterKinds))...)

func (g GuardedObjects) mayMatch(object manifest.Object) bool {
	pattern := g.ObjectPattern
	switch {
	case object.Name != "":
		return pattern.Matches(object)
	case object.Kind != "":
		pattern.Name = ""
		return pattern.Matches(object)
	case object.Namespace != "":
		return pattern.Namespace.Matches(object.Namespace) && !pattern.Kind.staysWithin(clusterKinds)
	}
	return true
}

func (g GuardedObjects) String() string {
	if len(g.Actions) == 0 {
		return "touch " + g.ObjectPattern.String()
	}
	verbs := make([]string, len(g.Actions))
	for i, action := range g.Actions {
		verbs[i] = string(action)
	}
	return strings.Join(verbs, " or ") + " " + g.ObjectPattern.String()
}

func (g *ChangeGuard) validate(problems *problem.List) {
	if len(g.Hold) == 0 && g.MaxDeletions == nil {
		problems.Errorf(problem.At("hold"), "Nothing to guard", "This guard would hold nothing. List objects under hold, or set max_deletions.")
	}
	if g.MaxDeletions != nil && *g.MaxDeletions < 0 {
		problems.Errorf(problem.At("max_deletions"), "Negative max_deletions",
			"%d is not a number of objects. Write 0 to hold every deletion, or leave it out for no limit.", *g.MaxDeletions)
	}
	for i, guarded := range g.Hold {
		at := problem.At("hold").Index(i)
		guarded.validateAt(problems, at)
		for j, action := range guarded.Actions {
			validateOneOf(problems, at.Key("actions").Index(j), action, Actions...)
		}
		if guarded.ObjectPattern == (ObjectPattern{}) && len(guarded.Actions) == 0 {
			problems.Errorf(at, "Guard holds everything", "Narrow it with group, kind, namespace, name or actions, or make the classes manual.")
		}
	}
}
