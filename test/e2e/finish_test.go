package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestLaterWaveTakesThePassedRevisionPinned(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		push   func(s *stack, n int)
		passed [2]string
	}{
		"commits": {func(s *stack, n int) {
			s.commit("values.yaml", fmt.Sprint("message: number", n))
			s.notify("dev")
		}, [2]string{"1.0.0", "number1"}},
		"versions in the spec": {func(s *stack, n int) { s.upgrade(fmt.Sprintf("1.%d.0", n)) }, [2]string{"1.1.0", "first"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "dev", "prod")
			if name == "commits" {
				s.useValuesRepo()
			}
			s.Enforcement, s.Rules = compile.Agent, []string{class("all", "any", "hold", "")}
			s.deploy()
			s.Rules = []string{strings.NewReplacer("onMixed:", "onNewer: finish, onMixed:", "{env: dev}", "{env: dev}, soak: 30s").Replace(s.Rules[0])}
			s.apply()

			c.push(s, 1)
			s.awaitRuns(c.passed[0], c.passed[1], "dev")
			c.push(s, 2)
			s.await("dev", status.Finishing, "wave dev finishes")
			s.awaitRuns(c.passed[0], c.passed[1], "prod")
			s.awaitAll(status.UpToDate)
			if order := s.timeline.order("rollout"); order != "dev prod dev dev prod prod" && order != "dev prod dev prod dev prod" {
				t.Errorf("the syncs went to %q", order)
			}
		})
	}
}

func TestLaterWaveTakesThePassedBumpWhileValuesStayHeld(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.useUmbrella("")
	s.deploy()
	s.Rules = []string{strings.NewReplacer("onMixed:", "onNewer: finish, onMixed:", "{env: dev}", "{env: dev}, soak: 30s").Replace(s.Rules[0])}
	s.apply()

	s.commit("web/values.yaml", "app: {message: held}")
	s.bump("1.1.0")
	s.notify("dev")
	s.awaitRuns("1.1.0", "first", "dev")
	s.bump("1.2.0")
	s.notify("dev")
	s.await("dev", status.Finishing, "wave dev finishes")
	s.awaitRuns("1.1.0", "first", "prod")
	s.awaitRuns("1.2.0", "first", s.Envs...)
	s.awaitAll(status.ManualChange, "web/values.yaml")
}
