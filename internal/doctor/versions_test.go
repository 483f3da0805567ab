package doctor

import (
	"errors"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestArgoCDsVersion(t *testing.T) {
	for text, want := range map[string]string{
		"v2.13.9+abc1234": "fault: needs 2.14 or later",
		"v2.9.0":          "fault: upgrade Argo CD",
		"v2.14.0":         "ok: Argo CD is 2.14.0",
		"v3.0.0-rc1":      "ok: 3.0.0",
		"v3.6.99+unknown": "ok: 3.6.99",
		"v3.10.0":         "warning: newer than the tested",
		"latest":          `notChecked: "latest" is not one`,
	} {
		t.Run(text, func(t *testing.T) { expect(t, []Result{judgeArgoCDVersion(text)}, want) })
	}
}

func TestTheAgentsVersion(t *testing.T) {
	for text, want := range map[string]string{
		"1.2.0":  "ok: argosync-agent is 1.2.0",
		"v1.2.0": "ok: argosync-agent is v1.2.0",
		"1.1.0":  "warning: upgrade the older of the two",
	} {
		t.Run(text, func(t *testing.T) {
			agent := shard("", "", true)
			agent.Version = text
			expect(t, []Result{judgeAgentVersion(agent, "1.2.0")}, want)
		})
	}
}

func TestAPolicyThatCannotBeRead(t *testing.T) {
	tooNew := errors.New("the policy has version 2")
	for name, c := range map[string]struct {
		target target
		inPod  bool
		want   []string
	}{
		"by neither":       {},
		"by the CLI alone": {target: target{rulesErr: tooNew}, want: []string{"warning: upgrade the CLI"}},
		"in the Pod":       {target: target{rulesErr: tooNew}, inPod: true, want: []string{"fault: has version 2"}},
		"by the agent":     {target: target{report: status.Status{Reason: status.UnreadablePolicy}}, want: []string{"fault: upgrade the agent"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, judgePolicies([]*target{&c.target}, c.inPod), c.want...) })
	}
}
