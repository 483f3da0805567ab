package cache

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var errDisowned = fmt.Errorf("it has the rules of a set that does not own it now. Restore that set, or give it rules of its own "+
	"(if they are the same, remove its annotation %s)", policy.StatusAnnotation)

// isDisowned reports whether a target that looks standalone is a set's Application without its owner reference: the set was
// deleted without it, or is yet to be restored. It still has the set's policy, but would escape its waves, pause and verdicts.
func (v *View) isDisowned() bool {
	if v.Set != nil {
		return false
	}
	shown, _ := status.Parse(v.Meta.StatusText)
	return v.Members[0].Record.SetUID != "" && shown.Policy == v.PolicyDigest
}
