// Package guard works out what a sync would do to each object, and which change guard objects to that.
// Where it cannot be sure that an object stays as it is, that counts as an update.
//
// It is pure, and may import change, policy, rule, manifest and problem.
package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Sync is one that the agent would start.
type Sync struct {
	// Baseline is nil where the cluster need not be as that left it.
	Baseline      *change.Inputs
	Next, Desired change.Inputs
	Policy        *policy.Policy
}

// Effect is what a sync does to one object.
type Effect struct {
	Action rule.Action
	manifest.Object
}

// Objection says which guard holds the effects, and names the objects. It is empty if none does.
func Objection(guards []rule.ChangeGuard, effects []Effect) string {
	var objections []string
	for _, g := range guards {
		held := slices.DeleteFunc(slices.Clone(effects), func(e Effect) bool { return !g.Holds(e.Action, e.Object) })
		deleted := slices.DeleteFunc(slices.Clone(effects), func(e Effect) bool { return e.Action != rule.ActionDelete })
		if len(held) > 0 {
			objections = append(objections, fmt.Sprintf("guard %q holds it, as it would %s", g.Name, describe(held)))
		}
		if g.MaxDeletions != nil && len(deleted) > *g.MaxDeletions {
			objections = append(objections, fmt.Sprintf("guard %q has max_deletions %d, and it would %s", g.Name, *g.MaxDeletions, describe(deleted)))
		}
	}
	return strings.Join(objections, "; ")
}

// namedObjects bounds a status.
const namedObjects = 10

func describe(effects []Effect) string {
	var texts []string
	for _, e := range effects[:min(len(effects), namedObjects)] {
		texts = append(texts, fmt.Sprintf("%s %s", e.Action, e.Object))
	}
	text := strings.Join(texts, ", ")
	if others := len(effects) - len(texts); others > 0 {
		text += fmt.Sprintf(" and %d more", others)
	}
	return text
}
