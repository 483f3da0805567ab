package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestARollbackPassesOverDeploymentsThatWereNeverGood(t *testing.T) {
	for _, effects := range [][2]effect{{turnsDegraded, turnsDegraded}, {turnsDegraded, failsToSync}, {failsChecks, failsChecks}} {
		t.Run(fmt.Sprintf("one %s and the next %s", effects[0], effects[1]), func(t *testing.T) {
			inEachVariation(t, func(t *testing.T, v variation) {
				v.dev = joinFields(v.dev, checked)
				s := v.begin(t, "", fmt.Sprintf(errorsCheck, 0))
				s.rollOutFlawed(effects[0])
				s.rollOutFlawed(effects[1])
				s.rollBack("dev1")
				s.calm()
				s.expectRuns(s.first, "dev1", "staging1", "prod1")
				if again := s.rollBack("dev1"); again != nil {
					t.Errorf("a second rollback takes %v", again)
				}
			})
		})
	}
}

func TestARejectionOutlivesAFixThatIsReverted(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		rejected := s.rollOut()
		s.rollBack(wholeTarget)
		s.calm()
		s.expectRuns(s.first, "dev1", "staging1", "prod1")
		s.forgetSyncs()
		s.rollOutFlawed(failsToSync)
		s.desire(rejected)
		s.calm()
		s.expectNeverGot(rejected, "dev1", "dev2", "staging1", "prod1")

		s.retry(wholeTarget)
		s.calm()
		s.expectRuns(rejected, "dev1", "staging1", "prod1")
	})
}

func TestAFailureOutlivesWhateverIsDesiredInBetween(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		bad := s.rollOutFlawed(turnsDegraded)
		fix := s.rollOut()
		s.forgetSyncs()
		s.desire(bad)
		s.calm()
		s.expectStarted("")
		s.expectRuns(fix, "dev1", "staging1", "prod1")
	})
}

func TestARollbackOfASetTakesThoseThatStillRunItsLastChange(t *testing.T) {
	for name, disturb := range map[string]func(*scene){
		"one is rolled back already": func(s *scene) { s.rollBack("prod1") },
		"a cluster is added":         func(s *scene) { s.join("prod3", "prod") },
	} {
		t.Run(name, func(t *testing.T) {
			inEachVariation(t, func(t *testing.T, v variation) {
				s := v.begin(t, "")
				s.rollOut()
				disturb(s)
				s.calm()
				s.rollBack(wholeTarget)
				s.calm()
				s.expectRuns(s.first, "dev1", "staging1", "prod1")
			})
		})
	}
}

func TestCommandsThatAreGivenWhileTheAgentIsDownAreAllCarriedOut(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		v.hasPairs = true
		s := v.begin(t, "")
		p := s.rollOutFlawed(turnsDegraded)
		s.rollBack("dev1")
		s.tell("dev1", record.Skip)
		s.restart()
		s.calm()
		s.expectRuns(s.first, "dev1")
		s.expectRuns(p, "dev2", "staging1", "prod1")
	})
}

func TestARevisionThatIsRevertedGoesToNoFurtherWave(t *testing.T) {
	for name, v := range map[string]variation{
		"a chart":                 {},
		"a chart in the template": {pinsChart: true},
		"a commit":                {kind: gitPart},
		"two in a wave":           {hasPairs: true},
	} {
		for _, toFirst := range []bool{false, true} {
			t.Run(name+map[bool]string{false: ", to one that prod lacks", true: ", to what prod runs"}[toFirst], func(t *testing.T) {
				v.class, v.dev = finish, "soak: 10m"
				s := v.begin(t, "")
				for _, a := range s.membersOf("prod") {
					s.pause(a.Name.Name, 0)
				}
				wanted := s.first
				if !toFirst {
					wanted = s.rollOut()
				}
				reverted := s.rollOut()
				s.expectRuns(reverted, "staging1")
				s.desire(wanted)
				s.pollAll()
				s.settle()
				for _, a := range s.membersOf("prod") {
					s.resume(a.Name.Name)
				}
				s.calm()
				s.expectNeverGot(reverted, "prod1", "prod2")
				s.expectRuns(wanted, "dev1", "staging1", "prod1")
			})
		}
	}
}

func TestADependentWaitsWhileItsRequirementsChangeIsFailedOrRolledBack(t *testing.T) {
	const requires = "dependencies: [{name: base, requires: [{applicationSet: base}], sameLabels: [env]}]"
	for name, c := range map[string]struct {
		class     string
		effect    effect
		rollsBack bool
	}{
		"a person rolls it back":  {rollsBack: true},
		"its class rolls it back": {class: rollsBack, effect: turnsDegraded},
		"its sync fails":          {effect: failsToSync},
	} {
		for kind, changes := range map[partKind]string{chartPart: "a chart", gitPart: "a commit", inlinePart: "an inline image"} {
			t.Run(name+", with "+changes, func(t *testing.T) {
				both := &site{decidedOn: map[*world]int{}, afterStep: func() {}}
				base := newWorld(t, "classes: ["+class("all", "any", joinFields("split", c.class), "", "")+"]", "base-dev")
				api := newWorld(t, joinFields(anyChange("any"), requires), "api-dev")
				both.join(base, "base")
				both.join(api, "api")
				base.deployAll()
				api.deployAll()
				calm := func() {
					for range 3 {
						both.run(30)
						both.advance(5 * time.Minute)
					}
				}
				api.pause(wholeTarget, 0)
				api.publishPart(kind)
				base.spoil(base.publishPart(kind), flaw{effect: c.effect})
				if calm(); c.rollsBack {
					base.rollBack(wholeTarget)
					calm()
				}
				api.resume(wholeTarget)
				calm()
				api.expectStarted("")

				base.publishPart(kind)
				calm()
				if got := api.app("api-dev").live.parts(); got != api.desired() {
					t.Errorf("api runs %v after the fix of base:\n%s", got, api.statuses())
				}
			})
		}
	}
}

func TestARollbackToARevisionPassesOverLaterGoodOnes(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		if v.kind == inlinePart {
			return // No revision tells its deployments apart.
		}
		s := v.begin(t, "")
		wanted := s.rollOut()
		revisions := s.records["prod1"].Baseline.Revisions()
		s.rollOut()
		last := s.rollOut()
		s.rollBackTo(wholeTarget, list.Without(revisions, s.records["prod1"].Baseline.Revisions())[0])
		s.calm()
		s.expectRuns(wanted, "dev1", "staging1", "prod1")

		s.retry(wholeTarget)
		s.calm()
		s.expectRuns(last, "dev1", "staging1", "prod1")
	})
}

func TestAnUnskipHaltsTheWavesThatHaveYetToTakeTheChange(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		v.hasPairs = true
		s := v.begin(t, "")
		s.pause("prod1", 0)
		p := s.rollOutFlawed(turnsDegraded)
		s.tell("dev1", record.Skip)
		s.calm()
		s.expectRuns(p, "staging1")

		s.tell("dev1", record.Unskip)
		s.calm()
		s.resume("prod1")
		s.calm()
		s.expectNeverGot(p, "prod1")
	})
}

func TestARollbackNamesItsPersonWhileANewerChangeIsPending(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		s.rollOut()
		s.pause(wholeTarget, 0)
		s.rollOut()
		s.rollBack("prod1")
		s.resume(wholeTarget)
		s.calm()
		var stamps []record.Stamp
		for _, verdict := range s.ledger.Verdicts {
			stamps = append(stamps, verdict.Stamp)
		}
		for _, r := range s.ledger.History.Rollouts {
			for _, e := range r.Entries {
				if e.Kind == history.RollbackRequest || e.Kind == history.Rollback {
					stamps = append(stamps, e.Stamp)
				}
			}
		}
		if len(stamps) < 2 || slices.ContainsFunc(stamps, func(stamp record.Stamp) bool { return stamp.By != "ann" || stamp.At.IsZero() }) {
			t.Errorf("the ledger has the rollback as %v", stamps)
		}
	})
}

func TestHistorySaysWhyAFailedChangeThatComesBackGoesNowhere(t *testing.T) {
	s := variation{}.begin(t, "")
	bad := s.rollOutFlawed(turnsDegraded)
	s.rollOut()
	s.desire(bad)
	s.calm()
	rollouts := s.ledger.History.Rollouts
	if entries := rollouts[len(rollouts)-1].Entries; len(entries) != 1 || entries[0].Kind != history.Halt || !strings.Contains(entries[0].Reason, "failed in dev1") {
		t.Errorf("its rollout has the entries %+v", entries)
	}
}

func TestADependentWaitsWhileItsRequirementRunsARejectedChange(t *testing.T) {
	both := &site{decidedOn: map[*world]int{}, afterStep: func() {}}
	base := newWorld(t, anyChange("any"), "base-dev")
	api := newWorld(t, joinFields(anyChange("any"), "dependencies: [{name: base, requires: [{applicationSet: base}], sameLabels: [env]}]"), "api-prod")
	both.join(base, "base")
	both.join(api, "api")
	base.deployAll()
	api.deployAll()
	for _, step := range []func(){
		func() { base.publishPart(chartPart) },
		func() { base.join("base-prod", "prod") },
		func() { base.rollBack(wholeTarget) },
		func() { api.publishPart(chartPart) },
	} {
		step()
		for range 3 {
			both.run(30)
			both.advance(5 * time.Minute)
		}
	}
	api.expectStarted("")
	api.expect("api-prod", status.RequirementNotMet, "")
	if report := base.status("base-prod"); !strings.Contains(report.Message, "was rolled back") {
		t.Errorf("base-prod says %s: %s", report.Reason, report.Message)
	}
}

func TestTheLedgerKeepsTheRolloutThatStillRunsAfterSeveralFailures(t *testing.T) {
	s := variation{}.begin(t, "")
	deployed := s.rollOut()
	for range 3 {
		s.rollOutFlawed(failsToSync)
	}
	s.desire(deployed)
	s.calm()
	if spare := s.ledger.History.Spare(); len(spare) > 0 {
		t.Errorf("the ledger gives up the rollout of %v, which is %s", spare[0].Changes, spare[0].Outcome)
	}
}

func TestARollbackRejectsEachCommitThatItTakesBack(t *testing.T) {
	s := variation{kind: gitPart}.begin(t, "")
	good := s.rollOut()
	revision := s.records["prod1"].Baseline.Revisions()[1]
	bad := s.rollOut()
	s.pause("prod1", 0)
	s.rollOut()
	s.rollBackTo(wholeTarget, revision)
	s.calm()
	s.resume("prod1")
	s.desire(bad)
	s.calm()
	s.expectRuns(good, "dev1", "staging1", "prod1")
}

func TestARollbackThatTheAgentHasYetToSeeOutlivesItsApplications(t *testing.T) {
	for _, successor := range []string{"prod1", "prod3"} {
		inEachVariation(t, func(t *testing.T, v variation) {
			s := v.begin(t, "")
			bad := s.rollOut()
			s.forgetSyncs()
			s.rollBack("prod1")
			s.remove(s.app("prod1"))
			s.join(successor, "prod")
			s.restart()
			s.calm()
			s.expectNeverGot(bad, successor)

			s.retry(wholeTarget)
			s.calm()
			s.expectRuns(bad, successor)
		})
	}
}

func TestAnApplicationThatStillRunsARejectedChangeSaysSoBesideWhatItHolds(t *testing.T) {
	s := variation{}.begin(t, "")
	s.rollOut()
	s.join("prod3", "prod")
	s.calm()
	s.rollBack(wholeTarget)
	s.calm()
	s.expectNames("prod3", "it still runs chart 1 -> 2, which was rolled back")
	s.publishPart(gitPart)
	s.calm()
	s.expectNames("prod3", "it still runs chart 1 -> 2, which was rolled back")
}

func TestAHaltOfOneClassHidesNoApprovalOfAnother(t *testing.T) {
	classes := class("charts", "create, chart_version", "split", "", "") + ", " + class("values", "values", "split", "", "approval: true")
	w := deployedWorld(t, "classes: ["+classes+"]", "dev", "staging", "prod")
	w.pause("staging", 0)
	w.publishChart()
	w.rollBack(wholeTarget)
	w.resume("staging")
	w.head.message++
	w.pollAll()
	w.settle()
	w.expect("prod", status.AwaitingApproval, "argosync approve")
}

func TestAClassDoesNotRollForwardWhatAPersonIsRollingBack(t *testing.T) {
	s := variation{class: rollsBack + ", degradedGrace: 0s"}.begin(t, "")
	s.publishPart(gitPart)
	s.calm()
	s.pause(wholeTarget, 0)
	s.releaseHeld()
	rejected := s.publishPart(chartPart)
	s.spoil(rejected, flaw{turnsDegraded, "staging1"})
	s.calm()
	s.resume(wholeTarget)
	staging := s.app("staging1")
	for i := 0; i < roundsToSettle && !staging.Operation.Active(); i++ {
		s.round(true)
	}
	s.forgetSyncs()
	s.rollBack("dev1")
	s.hang()
	for i := 0; i < roundsToSettle && staging.Operation.Active(); i++ {
		s.stepOperation(staging)
	}
	s.hang()
	s.calm()
	s.expectNeverGot(rejected, "dev1")
	s.expectRuns(s.first, "dev1", "staging1")
}

func TestARevertToRejectedValuesIsStoppedInOneWaveWhileItIsHeldWhereTheyWereRejected(t *testing.T) {
	s := variation{}.begin(t, "")
	rejected := s.publishPart(gitPart)
	s.calm()
	s.releaseIn("staging")
	s.calm()
	s.publishPart(gitPart)
	s.calm()
	s.rollBack(wholeTarget)
	s.calm()
	s.desire(rejected)
	s.calm()
	s.releaseIn("dev")
	s.calm()
	s.expectNeverGot(rejected, "dev1")
	s.expectNames("dev1", "was rolled back")
}

func TestHeldValuesThatAnotherWaveHasRejectedAskForARetry(t *testing.T) {
	s := variation{}.begin(t, "")
	rejected := s.publishPart(gitPart)
	s.calm()
	s.releaseIn("dev")
	s.calm()
	s.rollBack(wholeTarget)
	s.calm()
	s.expectNames("prod1", "was rolled back")
	s.expectNames("prod1", "argosync retry")

	s.retry(wholeTarget)
	s.calm()
	s.expectNames("prod1", "argosync release")
	s.expectNeverGot(rejected, "prod1")
}

func TestAFailureAfterARollbackIsNoVerdictOnTheChartThatCameBack(t *testing.T) {
	s := variation{}.begin(t, "approval: true")
	s.rollOut()
	s.rollBack(wholeTarget)
	s.calm()
	s.spoil(s.publishPart(gitPart), flaw{effect: turnsDegraded})
	s.calm()
	s.releaseHeld()
	s.calm()
	s.expectNames("dev1", "it is Degraded after values 1 -> 2;")
	s.join("prod3", "prod")
	s.calm()
	s.approve()
	s.calm()
	s.expectRuns(s.first, "prod3")
}

func TestARollbackOfASetThatFinishesRevisionsTakesTheOneThatFails(t *testing.T) {
	for _, failsIn := range []string{"dev1", "prod1"} {
		t.Run(failsIn, func(t *testing.T) {
			s := variation{class: finish}.begin(t, "")
			s.pause("prod1", 0)
			older := s.rollOut()
			s.pause("staging1", 0)
			newer := s.rollOut()
			s.resume("prod1")
			s.calm()
			s.expectRuns(older, "prod1")
			want := map[string]part{"dev1": older, "prod1": older}
			if failsIn == "prod1" {
				want = map[string]part{"dev1": newer, "prod1": s.first}
			}
			s.setHealth(s.app(failsIn), rule.Degraded)
			s.calm()
			s.expectNames(failsIn, "Degraded")
			s.rollBack(wholeTarget)
			s.calm()
			if again := s.rollBack(wholeTarget); again != nil {
				t.Errorf("a second rollback takes %v", again)
			}
			for name, p := range want {
				s.expectRuns(p, name)
			}
		})
	}
}

func TestEachRolledBackChangeIsToldWithItsOwnRollback(t *testing.T) {
	s := variation{}.begin(t, "")
	s.rollOut()
	ofChart := record.FormatTime(s.now)
	s.rollBack(wholeTarget)
	s.calm()
	s.publishPart(gitPart)
	s.calm()
	s.release(record.ReleaseOptions{})
	s.calm()
	ofValues := record.FormatTime(s.now)
	s.rollBack(wholeTarget)
	s.calm()
	for _, name := range []string{"dev1", "prod1"} {
		s.expectNames(name, "chart 1 -> 2 was rolled back by ann at "+ofChart+"; values 1 -> 2 was rolled back by ann at "+ofValues)
	}
}
