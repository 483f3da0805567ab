package simulation_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestTooManyRequirementsHoldOnlyTheirApplication(t *testing.T) {
	requiring := func(tier string, count int) string {
		return `{name: ` + tier + `, application: {matchLabels: {tier: ` + tier + `}}, requires: [` + strings.Repeat("{application: db},", count) + `]}`
	}
	w := newWorld(t, `classes: [{name: all, changes: [any]}], dependencies: [`+requiring("api", 100)+`, `+requiring("web", 101)+`]`)
	for _, name := range []string{"api", "db", "web"} {
		w.add(name, map[string]string{"tier": name})
	}
	w.settle()
	w.expectStarted("db:1 api:1")
	w.expect("web", status.RequirementNotMet, "over 100 requirements")
}
