package simulation_test

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// Each fault gives the agent another policy than the one that the oracle holds it to.
func TestTheOracleNoticesAnAgentThatBreaksItsTerms(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ written, obeyed, notice string }{
		"it skips soaks":       {"soak: 2m0s", "soak: 1s", "has not passed"},
		"it skips checks":      {checked, "checks: []", "has not passed"},
		"it needs no approval": {"approval: true", "approval: false", "nobody has approved"},
		"it ships held values": {"[create, chart_version]", "[any]", "nobody has released"},
		"it never starts":      {`maxUpdate: "1"`, `maxUpdate: "0"`, "does not arrive"},
	} {
		t.Run(name, func(t *testing.T) {
			s := churns(200, commandThemes)
			s.begin = func(t *testing.T, r *rand.Rand, log *transcript) run {
				planted := newChurnRun(t, r, log, commandThemes)
				planted.setPolicy(strings.ReplaceAll(strings.TrimPrefix(planted.rules, planted.starter+", "), c.written, c.obeyed))
				planted.storeSet()
				return planted
			}
			s.firstToBreak(t, c.notice)
		})
	}
}
