package e2e

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestDiffAndTheAgentPassOverTestPodsAndANamespaceThatIsSpelledOut(t *testing.T) {
	const testPod = `{apiVersion: v1, kind: Pod, metadata: {name: "test-{{ randAlpha 8 | lower }}", annotations: {helm.sh/hook: test}},
  spec: {containers: [{name: test, image: test}]}}
---
`
	const next = testPod + `{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: "{{ .Release.Namespace }}"}}`
	s := guardedStack(t, "hold: [{kind: ServiceAccount, actions: [update, delete]}, {kind: Pod, actions: [delete]}]",
		testPod+"{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}")
	s.publish("1.1.0", chartWith("more.yaml", next))

	shown := s.diff(s.Name, "--revision", "1.1.0").stdout
	for _, noise := range []string{"Pod", "- ServiceAccount", "+ ServiceAccount", "guard"} {
		if strings.Contains(shown, noise) {
			t.Errorf("diff has %q:\n%s", noise, shown)
		}
	}
	if got, want := s.fates(s.Name, "--revision", "1.1.0"), "dev Automatic [all]"; got != want {
		t.Fatalf("diff foresees %q, want %q", got, want)
	}
	s.Version = "1.1.0"
	s.apply()
	s.awaitRuns("1.1.0", "hello", "dev")
	s.awaitAll(status.UpToDate)
}
