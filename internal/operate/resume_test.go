package operate

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestAFailureUnderAnEarlierPolicyIsNotResumed(t *testing.T) {
	member := *newSite(chartAt("1"), "dev").member("dev")
	member.StatusText = status.Status{Version: status.Version, Policy: "earlier", State: status.Failed, Reason: status.Unhealthy}.Encode()
	for digest, want := range map[string]int{"earlier": 1, "now": 0} {
		scope := scopeOf(policy.Policy{AgentStarts: true}, member)
		scope.PolicyDigest = digest
		if resumed, _ := planResume(scope); len(resumed.Stopped) != want {
			t.Errorf("under the policy %q, a resume takes %v", digest, resumed.Stopped)
		}
	}
}
