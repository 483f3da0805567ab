package guard

import (
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Effect is what a sync does to one object.
type Effect struct {
	Action rule.Action
	manifest.Object
}

// Objection says which guard holds effects that the caller has worked out.
func Objection(guards []rule.ChangeGuard, listed []Effect) string {
	var effects []effect
	for _, e := range listed {
		effects = append(effects, effect{action: e.Action, object: e.Object, root: e.Object})
	}
	objection, _ := objectionTo(guards, effects)
	return objection
}
