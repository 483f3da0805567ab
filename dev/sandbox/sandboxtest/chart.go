package sandboxtest

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
)

// Chart is sandbox.AppChart.
func Chart() map[string]string { return sandbox.AppChart() }

// PublishAppChart publishes Chart under a name, once for each version.
func (s *Sandbox) PublishAppChart(t testing.TB, name string, versions ...string) {
	t.Helper()
	for _, version := range versions {
		if err := s.PublishChart(callContext(t), name, version, Chart()); err != nil {
			t.Fatal(err)
		}
	}
}
