package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// chronicle reads the history in a world's ledger.
type chronicle struct{ *world }

func keepHistory(w *world) *chronicle { return &chronicle{w} }

// String marks a rollout or a wave that has not ended with dots.
func (c *chronicle) String() string {
	open := map[bool]string{true: "..."}
	var lines []string
	for _, r := range c.ledger.History.Rollouts {
		line := fmt.Sprintf("%s: %s%s", strings.Join(r.Changes, ", "), r.Outcome, open[r.EndedAt.IsZero()])
		for _, wave := range r.Waves {
			line += " " + wave.Name + open[wave.EndedAt.IsZero()]
		}
		for _, e := range r.Entries {
			line += fmt.Sprintf(", %s %s", e.Kind, e.Applications)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func chartsThatHave(setting, dev, prod string) string {
	return strings.Replace(charts("hold", dev, prod), "onMixed:", setting+", onMixed:", 1)
}

func (w *world) publishChart() {
	w.head.chart++
	w.pollAll()
	w.settle()
}

var historyStories = map[string]struct {
	// fields default to one class of charts, with an approval in prod.
	fields string
	tell   func(*world)
	want   string
}{
	"nothing": {tell: (*world).settle},
	"an approval": {tell: func(w *world) {
		w.publishChart()
		w.approve()
		w.settle()
	}, want: "chart 1 -> 2: Finished dev staging prod, Approved [prod]"},
	"a newer chart": {tell: func(w *world) {
		w.publishChart()
		w.publishChart()
	}, want: "chart 1 -> 2: Superseded dev staging\nchart 2 -> 3, chart 1 -> 3: UnderWay... dev staging"},
	"a failed sync and a fix": {tell: func(w *world) {
		w.broken[2] = true
		w.publishChart()
		w.publishChart()
	}, want: "chart 1 -> 2: Failed dev, Failed [dev]\nchart 1 -> 3: UnderWay... dev staging"},
	"a sick chart and a rollback": {fields: withGrace(charts("hold", "", ""), "0s"), tell: func(w *world) {
		w.sick[2] = true
		w.publishChart()
		w.tell("dev", record.RollBack)
		w.settle()
	}, want: "chart 1 -> 2: RolledBack... dev, Failed [dev], RollbackRequested [dev], RolledBack [dev]"},
	"an automatic rollback": {fields: chartsThatHave("onFailure: rollback", "", ""), tell: func(w *world) {
		w.onStart = func(a *application, _ record.Intent) { w.broken[2] = a.Name.Name == "staging" }
		w.publishChart()
	}, want: "chart 1 -> 2: RolledBack... dev staging, Failed [staging], RollbackRequested [dev staging], RolledBack [staging dev]"},
	"revisions that finish": {fields: chartsThatHave("onNewer: finish", "soak: 90s", ""), tell: func(w *world) {
		w.publishChart()
		w.publishChart()
		w.wait(time.Hour)
		w.wait(time.Hour)
	}, want: "chart 1 -> 2: Finished dev staging prod\nchart 2 -> 3, chart 1 -> 3: Finished dev staging prod"},
	"a skip": {fields: charts("hold", "", ""), tell: func(w *world) {
		w.onStart = func(a *application, _ record.Intent) { w.broken[2] = a.Name.Name == "staging" }
		w.publishChart()
		w.tell("staging", record.Skip)
		w.settle()
		w.onStart = nil
		w.now = w.now.Add(time.Hour)
		w.tell("staging", record.Resume)
		w.settle()
	}, want: "chart 1 -> 2: Finished dev staging prod, Failed [staging], Skipped [staging], LeftBehind [staging], CaughtUp [staging]"},
	"a release": {fields: charts("hold", "", ""), tell: func(w *world) {
		w.head.message++
		w.settle()
		w.release(record.ReleaseOptions{Class: w.policy.Classes[0].Name})
		w.settle()
	}, want: "values (message): Finished dev staging prod, Released [dev prod staging]"},
	"a held change": {tell: func(w *world) {
		w.head.message++
		w.settle()
		w.syncByHand(w.app("prod"))
		w.settle()
	}, want: "values (message): Finished, Synced [prod]"},
}

// The agent restarts at another pass in each run, and the history stays the same.
func TestHistoryThroughRestarts(t *testing.T) {
	for name, story := range historyStories {
		t.Run(name, func(t *testing.T) {
			fields := story.fields
			if fields == "" {
				fields = charts("hold", "", "approval: true")
			}
			for restartAt := 0; restartAt < roundsToSettle/2; restartAt += 4 {
				w := deployedWorld(t, fields, "dev", "staging", "prod")
				c, passes := keepHistory(w), 0
				w.beforePass = func() {
					if passes++; passes%roundsToSettle == restartAt {
						w.restart()
					}
				}
				if story.tell(w); c.String() != story.want {
					t.Fatalf("with a restart at pass %d, got:\n%s\nwant:\n%s", restartAt, c, story.want)
				}
			}
		})
	}
}

func TestEveryRolloutOfASimulationEnds(t *testing.T) {
	t.Parallel()
	interleavings(100, func(s *simulation) run { return chronicledRun{s, keepHistory(s.world)} }).check(t)
}

type chronicledRun struct {
	*simulation
	chronicle *chronicle
}

func (c chronicledRun) finish() {
	c.simulation.finish()
	if text := c.chronicle.String(); text == "" || strings.Contains(text, "...") {
		c.violate("every Application has arrived, and the history is:\n%s", text)
	}
}

// resultsOf reads like "Failed: dev1 Failed, prod1 Waiting", with a line for each rollout that is no first deployment.
func (s *scene) resultsOf(names ...string) string {
	var lines []string
	for _, r := range s.ledger.History.Rollouts {
		var results []string
		for _, part := range s.ledger.History.Parts(r) {
			if slices.Contains(names, part.Application) {
				results = append(results, fmt.Sprint(part.Application, " ", part.Result))
			}
		}
		if r.Key != change.CreateKey {
			lines = append(lines, fmt.Sprint(r.Outcome, ": ", strings.Join(results, ", ")))
		}
	}
	return strings.Join(lines, "\n")
}

func TestAFailureStaysOneInHistoryWhenItsApplicationIsMadeAgain(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		for _, effect := range []effect{turnsDegraded, failsToSync} {
			for _, isSeenGone := range []bool{false, true} {
				s := v.begin(t, "")
				s.rollOutFlawed(effect)
				if s.remove(s.app("dev1")); isSeenGone {
					s.calm()
				}
				s.join("dev1", "dev")
				s.restart()
				s.calm()
				if got, want := s.resultsOf("dev1", "prod1"), "Failed: dev1 Failed, prod1 Waiting"; got != want {
					t.Fatalf("after one that %s, seen gone %t, the history has:\n%s\nwant: %s", effect, isSeenGone, got, want)
				}
				clear(s.flaws)
				s.retry(wholeTarget)
				s.calm()
				if got, want := s.resultsOf("dev1", "prod1"), "Finished: dev1 Deployed, prod1 Deployed"; got != want {
					t.Fatalf("after a retry of one that %s, seen gone %t, the history has:\n%s\nwant: %s", effect, isSeenGone, got, want)
				}
			}
		}
	})
}

func TestARolloutThatFailedEndsWithItsFixThoughLaterWavesFinishRevisions(t *testing.T) {
	s := variation{kind: gitPart, class: finish}.begin(t, "approval: true")
	s.rollOut()
	s.rollOutFlawed(turnsDegraded)
	s.rollOutFlawed(turnsDegraded)
	if r := s.ledger.History.Rollouts[1]; r.IsOpen() {
		t.Errorf("the replaced rollout is open:\n%s", s.resultsOf("dev1", "staging1", "prod1"))
	}
}

func TestNoFirstDeploymentCountsAsRolledBackWhenItsApplicationIsMadeAgain(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		for rounds := range 6 {
			s := v.begin(t, "")
			s.join("prod3", "prod")
			s.calm()
			s.rollOut()
			s.rollBack("prod3")
			for range rounds {
				s.round(false)
			}
			s.recreate(s.app("prod3"))
			s.calm()
			for _, r := range s.ledger.History.Rollouts {
				if r.Key == change.CreateKey && (r.Outcome != "Finished" || len(r.Entries) > 0) {
					t.Fatalf("after %d rounds, the history is:\n%s", rounds, keepHistory(s.world))
				}
			}
		}
	})
}

func TestAReleaseOfValuesIsNoEntryOfAChartsRollout(t *testing.T) {
	s := variation{}.begin(t, "approval: true")
	s.rollOut()
	s.publishPart(gitPart)
	s.calm()
	s.release(record.ReleaseOptions{}, "dev1", "staging1", "prod1")
	s.calm()
	if got := strings.Split(keepHistory(s.world).String(), "\n"); len(got) != 2 || strings.Contains(got[0], "Released") || !strings.Contains(got[1], "Released") {
		t.Errorf("the history is %q", got)
	}
}

func TestARetriedRolloutFinishesThoughTheApplicationThatFailedHasLeft(t *testing.T) {
	for _, class := range []string{"", rollsBack} {
		s := variation{class: class, hasPairs: true}.begin(t, "")
		s.rollOutFlawed(turnsDegraded)
		s.rollBack("dev2")
		s.calm()
		s.remove(s.app("dev1"))
		s.calm()
		clear(s.flaws)
		s.retry(wholeTarget)
		s.calm()
		if got, want := s.resultsOf("dev2", "prod1"), "Finished: dev2 Deployed, prod1 Deployed"; got != want {
			t.Errorf("with %q the history has:\n%s\nwant: %s", class, got, want)
		}
	}
}

func TestTheRetryOfOneApplicationEndsNoFailureOfAnotherInHistory(t *testing.T) {
	s := variation{hasPairs: true}.begin(t, "")
	s.rollOutFlawed(turnsDegraded)
	s.rollBack("dev2")
	s.calm()
	s.remove(s.app("dev1"))
	s.calm()
	s.retry("dev2")
	s.calm()
	if got, want := s.resultsOf("prod1"), "Failed: prod1 Waiting"; got != want {
		t.Errorf("the history has:\n%s\nwant: %s", got, want)
	}
}

func TestARolloutThatStartsDuringAPauseSaysWhoIsPaused(t *testing.T) {
	for paused, want := range map[string]string{"prod1": "Paused [prod1]", wholeTarget: "Paused []"} {
		s := variation{}.begin(t, "")
		s.pause(paused, 0)
		s.calm()
		s.rollOut()
		if got := keepHistory(s.world).String(); !strings.HasSuffix(got, want) {
			t.Errorf("the history is %q, want %s", got, want)
		}
	}
}

func TestHistoryHasTheFailureOfOneThatWasLeftBehindAlready(t *testing.T) {
	s := variation{hasPairs: true, dev: `maxFailures: "1"`}.begin(t, "")
	s.failIn("dev2")
	s.rollOutWith(flaw{effect: turnsDegraded})
	rollouts := s.ledger.History.Rollouts
	var failed []string
	for _, e := range rollouts[len(rollouts)-1].Entries {
		if e.Kind == history.Failure {
			failed = append(failed, e.Applications...)
		}
	}
	if slices.Sort(failed); !slices.Equal(failed, []string{"dev1", "dev2"}) {
		t.Errorf("the last rollout has failed in %v:\n%s", failed, keepHistory(s.world))
	}
}

func TestARetriedRolloutIsNoLongerRolledBackForOneThatHasLeftItsGroup(t *testing.T) {
	s := variation{class: "groupBy: [addon]"}.beginWith(t, []string{"dns-dev1", "dns-prod1"}, "")
	s.rollOut()
	s.rollBack(wholeTarget)
	s.calm()
	s.moveToGroup("new", "dns-prod1")
	s.retry(wholeTarget)
	s.calm()
	want := "Superseded: dns-dev1 Deployed, dns-prod1 Superseded\nFinished: dns-prod1 Deployed"
	if got := s.resultsOf("dns-dev1", "dns-prod1"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
