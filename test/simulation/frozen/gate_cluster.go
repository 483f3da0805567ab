package frozen

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// clusterGate is closed once the agent has found that the Application's cluster does not answer, and until it does.
type clusterGate struct{}

func (clusterGate) stage() stage { return forApplication }

func (clusterGate) check(_ *survey, on subject) *explanation {
	if on.app.record.Unreachable == "" {
		return nil
	}
	return because(status.ClusterUnreachable, "%s", on.app.unreachable()).advising(reachAdvice)
}

const reachAdvice = "restore Argo CD's connection to it, and the rollout goes on"

func (a *app) unreachable() string {
	return fmt.Sprintf("cluster %s does not answer: %s", a.clusterName(), a.record.Unreachable)
}
