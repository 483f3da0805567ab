package operate

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestAFailureUnderAnEarlierPolicyIsNotResumed(t *testing.T) {
	member := upgraded("dev", "1", "2", 0)
	member.StatusText = status.Status{Version: status.Version, Policy: "earlier", State: status.Failed, Reason: status.Unhealthy}.Encode()
	if !isStopped(member, "earlier") || isStopped(member, "now") {
		t.Errorf("it is stopped under its own policy: %t, and under another: %t", isStopped(member, "earlier"), isStopped(member, "now"))
	}
}
