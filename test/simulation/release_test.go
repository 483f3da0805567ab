package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// chartsWith has more settings for the class, for each wave, and for the policy.
func chartsWith(settings, dev, staging, prod string, fields ...string) string {
	const format = `classes: [{name: charts, changes: [create, chart_version], onMixed: split, waves: [
		{name: dev, matchLabels: {env: dev}, %s}, {name: staging, matchLabels: {env: staging}, %s}, {name: prod, matchLabels: {env: prod}, %s}], %s}]`
	return strings.Join(append([]string{fmt.Sprintf(format, dev, staging, prod, settings)}, fields...), ", ")
}

var inCharts = record.ReleaseOptions{Class: "charts"}

// holdValues commits a new setting, which every Application hears of.
func (w *world) holdValues() {
	w.commit(true)
	w.pollAll()
	w.settle()
}

// expectSettings checks what is live, in the order of the Applications.
func (w *world) expectSettings(want ...int) {
	w.t.Helper()
	var got []int
	for _, a := range w.apps {
		got = append(got, a.live.setting)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the settings %v are live, want %v", got, want)
	}
}

func TestReleaseTakesTheSoaksAndApprovalsOfItsClass(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "soak: 10m", "", "approval: true"), "dev", "staging", "prod")
	w.holdValues()
	w.expect("dev", status.ManualChange, "run: argosync release argocd/web")
	w.release(inCharts)
	w.settle()
	w.expect("staging", status.Soaking, "wave dev soaks")
	w.restart()
	w.wait(10 * time.Minute)
	w.expect("prod", status.AwaitingApproval, "")
	w.expectSettings(2, 2, 1)
	w.approve()
	w.settle()
	w.expectSettings(2, 2, 2)
	w.expectStarted("dev:1 staging:1 prod:1")

	w.holdValues()
	w.expect("dev", status.ManualChange, "")
	w.expectStarted("")
}

func TestWhatALaterChangeDoesToARelease(t *testing.T) {
	for name, c := range map[string]struct {
		later func(*world)
		want  int
	}{
		"an unrelated commit":  {func(w *world) { w.commit(false) }, 2},
		"a commit to a Secret": {func(w *world) { w.commitValues(func(v *values) { v.password++ }) }, 2},
		"a new chart":          {func(w *world) { w.head.chart++ }, 2},
		"other values":         {func(w *world) { w.commit(true) }, 1},
		"a revert":             {func(w *world) { w.commitValues(func(v *values) { v.setting-- }) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, chartsWith("", "", "", "approval: true"), "dev", "prod")
			w.holdValues()
			w.release(inCharts)
			w.settle()
			w.approve()
			approvals := w.commands.Approvals
			w.commands.Approvals = nil
			c.later(w)
			w.pollAll()
			w.settle()
			w.commands.Approvals = approvals
			w.settle()
			if live := w.app("prod").live; live.setting != c.want || live.password != 1 {
				t.Errorf("prod runs %+v, want the setting %d and the old password; it is %+v", live.content, c.want, w.status("prod"))
			}
		})
	}
}

func TestLaterWaveWaitsForOneThatTheReleaseHasMissed(t *testing.T) {
	for name, arrange := range map[string]func(*world){
		"dev has not heard of the commit": func(w *world) {
			w.commit(true)
			w.poll("prod")
			w.settle()
			w.release(inCharts)
		},
		"dev has heard of only a part": func(w *world) {
			w.head.message++
			w.commit(true)
			w.poll("prod")
			w.settle()
			w.release(inCharts)
		},
		"dev's record is lost": func(w *world) {
			w.holdValues()
			w.release(inCharts)
			delete(w.records, "dev")
			w.resumeAfterLoss()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, chartsWith("", "", "", ""), "dev", "prod")
			arrange(w)
			w.settle()
			w.expect("dev", status.ManualChange, "does not cover what is pending now")
			w.expect("prod", status.EarlierWave, "dev has not deployed values")
			w.release(inCharts)
			w.settle()
			w.expectSettings(2, 2)
		})
	}
}

func TestRollbackOfReleasedValuesHaltsLaterWaves(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "soak: 10m", "", ""), "dev", "prod")
	w.holdValues()
	w.release(inCharts)
	w.settle()
	w.tell("dev", record.RollBack)
	w.settle()
	w.commit(false)
	w.pollAll()
	w.wait(time.Hour)
	w.expect("prod", status.RolloutHalted, "dev, which was rolled back")
	w.expectSettings(1, 1)
}

func TestReleaseOfOneApplicationLeavesTheOthersHeld(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "", "", ""), "dev", "prod1", "prod2")
	w.holdValues()
	w.release(inCharts, "prod1")
	w.settle()
	w.expectSettings(1, 2, 1)
}

func TestReleaseInAClassThatIsGoneShipsNothing(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "", "", ""), "dev", "prod")
	w.holdValues()
	w.release(record.ReleaseOptions{Class: "renamed"})
	w.settle()
	w.expectSettings(1, 1)
}

func (w *world) freeze(waves string, length time.Duration) string {
	return fmt.Sprintf(`freezes: [{name: holidays, from: %q, until: %q, waves: [%s], reason: Year end}]`,
		w.now.Format(time.RFC3339), w.now.Add(length).Format(time.RFC3339), waves)
}

func TestFreezeStopsRolloutsAndNothingElse(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "", "", ""), "dev", "prod")
	w.bump("dev")
	w.settle()
	w.setPolicy(chartsWith("", "", "", "", w.freeze("prod", time.Hour), "drift: {name: heal, mode: correct}"))
	w.bump("dev")
	w.settle()
	w.editByHand(w.app("prod"))
	w.settle()
	w.expect("prod", status.Frozen, "Year end")
	if w.app("prod").live.edited {
		t.Error("the edit is not repaired")
	}
	w.tell("prod", record.RollBack)
	w.settle()
	w.expectStarted("dev:2 prod:2 dev:3 prod:1")
	w.wait(time.Hour)
	w.expectStarted("prod:3")
}

func TestReleaseThroughAFreezeCoversOnlyItsChange(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "", "", ""), "dev", "prod")
	w.setPolicy(chartsWith("", "", "", "", w.freeze("", time.Hour)))
	w.head.chart++
	w.holdValues()
	w.release(inCharts)
	w.settle()
	w.expectStarted("")
	w.release(record.ReleaseOptions{Class: "charts", ThroughFreeze: true})
	w.settle()
	w.expectSettings(2, 2)
	w.expectStarted("dev:2 prod:2")
	w.bump("dev")
	w.settle()
	w.expect("dev", status.Frozen, "--through-freeze")
}

func TestGuardYieldsOnlyToAReleaseThatHasSeenItsObjection(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "", "", "", "guards: [{name: data, maxDeletions: 0}]"), "dev")
	w.intercept = func(q question) reply {
		if q.topic != aboutEffects {
			return nil
		}
		return guardVerdict(guard.Verdict{Objection: "it would delete the data"})
	}
	w.holdValues()
	w.release(inCharts)
	w.settle()
	w.expect("dev", status.Guarded, "would delete the data; run: argosync release")
	w.release(inCharts)
	w.settle()
	w.expectSettings(2)
	w.bump("dev")
	w.settle()
	w.expect("dev", status.Guarded, "")
	w.expectStarted("dev:1")
}

func TestSecondReleaseKeepsTheHaltOfARollback(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "soak: 10m", "", ""), "dev", "prod")
	w.holdValues()
	w.release(inCharts)
	w.settle()
	w.release(inCharts)
	w.settle()
	w.tell("dev", record.RollBack)
	w.settle()
	w.wait(time.Hour)
	w.expectSettings(1, 1)
}

func TestReleaseDoesNotPassOnTheReadingsOfTheLastOne(t *testing.T) {
	w := deployedWorld(t, chartsWith("", checked+", soak: 10m", "", "", fmt.Sprintf(errorsCheck, 0)), "dev", "prod")
	w.holdValues()
	w.release(inCharts)
	w.settle()
	w.wait(time.Hour)
	w.expectSettings(2, 2)
	w.holdValues()
	w.reads = func(*application) check.Outcome { return check.Bad }
	w.syncByHand(w.app("dev"))
	w.settle()
	w.release(inCharts)
	w.settle()
	w.expectSettings(3, 2)
}
