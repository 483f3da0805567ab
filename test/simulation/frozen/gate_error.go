package frozen

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// errorGate is closed while Argo CD cannot render the Application, or cannot compare it with its cluster.
type errorGate struct{}

func (errorGate) stage() stage { return forApplication }

func (errorGate) check(_ *survey, on subject) *explanation {
	if on.app.Error == "" {
		return nil
	}
	return because(status.ComparisonFailed, "%s", on.app.Error).withNext(status.Run("argocd app get %s", on.app.Name).After("correct that, or for the whole error"))
}
