package simulation_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	checked     = "checks: [errors]"
	errorsCheck = `checks: [{name: errors, endpoint: metrics, prometheus: {query: ratio, max: 0.01}, delay: 2s, interval: 2s, passes: 2, maxFailures: %d}]`
)

// readsAs gives a chart that outcome in one Application, and a good one otherwise.
func readsAs(outcome check.Outcome, name string, chart int) func(*application) check.Outcome {
	return func(a *application) check.Outcome {
		if a.Name.Name == name && a.live.chart == chart {
			return outcome
		}
		return check.Good
	}
}

func TestWavePassesOnlyOnGoodReadings(t *testing.T) {
	const good, bad, nothing = check.Good, check.Bad, check.Inconclusive
	for name, c := range map[string]struct {
		readings  []check.Outcome
		tolerated int
		dev, prod status.Reason
	}{
		"good":                   {[]check.Outcome{good}, 0, status.UpToDate, status.UpToDate},
		"one good is too few":    {[]check.Outcome{good, nothing}, 0, status.CheckInconclusive, status.CheckInconclusive},
		"no data, and then good": {[]check.Outcome{nothing, nothing, nothing, good}, 0, status.UpToDate, status.UpToDate},
		"one bad":                {[]check.Outcome{good, bad, good}, 0, status.CheckFailed, status.RolloutHalted},
		"one bad is tolerated":   {[]check.Outcome{good, bad, good}, 1, status.UpToDate, status.UpToDate},
		"two bad are not":        {[]check.Outcome{bad, good, bad, good}, 1, status.CheckFailed, status.RolloutHalted},
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, chartsWith("", checked, "", "", fmt.Sprintf(errorsCheck, c.tolerated)), "dev", "prod")
			taken := 0
			w.reads = func(a *application) check.Outcome {
				if a.live.chart != 2 || a.health != rule.Healthy { // These must not count.
					return good
				}
				taken++
				return c.readings[min(taken, len(c.readings))-1]
			}
			w.bump("prod")
			w.settle()
			w.restart()
			w.settle()
			w.expect("dev", c.dev, "")
			w.expect("prod", c.prod, "")
		})
	}
}

func TestCheckIsReadUntilTheSoakEndsAndNoLonger(t *testing.T) {
	w := deployedWorld(t, chartsWith("", checked+", soak: 10m", "", "approval: true", fmt.Sprintf(errorsCheck, 0)), "dev", "prod")
	w.bump("dev")
	w.settle()
	w.expect("dev", status.Checking, "read until the soak ends")
	w.reads = readsAs(check.Bad, "dev", 2)
	w.wait(9 * time.Minute)
	w.expect("dev", status.CheckFailed, `check "errors" failed after chart 1 -> 2: its own word`)

	w.reads = nil
	w.tell("dev", record.Resume)
	w.wait(time.Minute)
	w.reads = func(*application) check.Outcome { t.Error("a check that has passed is read again"); return check.Bad }
	w.wait(time.Hour)
	w.expect("prod", status.AwaitingApproval, "")
}

func TestCheckThatIsAddedDuringARolloutCounts(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "", "", "approval: true"), "dev", "prod")
	w.bump("dev")
	w.settle()
	w.setPolicy(chartsWith("", checked, "", "", fmt.Sprintf(errorsCheck, 0)))
	w.reads = readsAs(check.Bad, "dev", 2)
	w.settle()
	w.expect("prod", status.Checking, "has a bad reading")
	w.reads = nil
	w.settle()
	w.expectCharts(2, 2)
}
