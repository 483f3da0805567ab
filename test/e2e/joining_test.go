package e2e

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestNewClusterGetsNoHeldValues(t *testing.T) {
	s := usualStack(t, "dev", "prod1")
	s.deploy()
	s.push("values.yaml", "message: held")
	s.awaitAll(status.ManualChange)

	held := s.keepsOut("held", "dev", "prod1", "prod2")
	s.join("prod2")
	s.awaitWhile(held, func() error { return s.runs("prod2", "1.0.0", "first") })
	s.settles(held, "prod2", status.ManualChange)

	s.argosync(t, "release", s.Name)
	s.awaitRuns("1.0.0", "held", s.Envs...)
}

func TestNewClusterWaitsIfItsOwnInlineValuesMayHaveAHeldChange(t *testing.T) {
	s := newStack(t, "prod1")
	s.Rules, s.Values = []string{chartClass()}, `message: "first-{{.id}}"`
	s.deploy()
	s.Values = `message: "held-{{.id}}"`
	s.apply()
	s.await("prod1", status.ManualChange)

	still := s.syncsNothing()
	s.join("prod2")
	s.settles(still, "prod2", status.NoStartingPoint, "message")

	s.Values = `message: "first-{{.id}}"`
	s.apply()
	s.awaitRuns("1.0.0", "first-prod2", "prod2")
}

func TestNewClusterStartsOnWhatItsWaveRunsWhileARolloutIsHalted(t *testing.T) {
	s := chartStack(t, "dev", "prod1")
	s.failInDev("1.1.0")
	s.await("prod1", status.RolloutHalted)

	halted := s.keepsOut("1.1.0", "prod1", "prod2")
	s.join("prod2")
	s.awaitWhile(halted, func() error { return s.runs("prod2", "1.0.0", "first") })
	s.settles(halted, "prod2", status.RolloutHalted)

	s.rollOut("1.2.0")
	s.expectWaves("1.2.0")
	must(t, halted())
}
