package simulation_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestANewApplicationGetsNoValuesThatAreHeld(t *testing.T) {
	for name, v := range variations {
		if v.kind != chartPart {
			continue
		}
		t.Run(name, func(t *testing.T) {
			s := v.begin(t, "")
			deployed := s.desired()[gitPart]
			held := s.publishPart(gitPart)
			s.calm()
			s.join("prod3", "prod")
			s.calm()
			s.expectNeverGot(held, "prod3")
			s.expectRuns(deployed, "prod3")

			s.releaseHeld()
			s.calm()
			s.expectRuns(held, "prod1", "prod3")
		})
	}
}

func TestANewApplicationGetsNoInlineValuesThatAreHeld(t *testing.T) {
	s := variation{}.begin(t, "")
	held := s.publishPart(inlinePart)
	s.calm()
	s.join("prod3", "prod")
	s.calm()
	s.expectNeverGot(held, "prod3")

	for range 2 { // The new one may be held only once it is deployed.
		s.releaseHeld()
		s.calm()
	}
	s.expectRuns(held, "prod1", "prod3")
}

func TestANewApplicationStartsOnWhatItsWaveRunsWhileARolloutIsHalted(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		bad := s.rollOutFlawed(turnsDegraded)
		s.join("prod3", "prod")
		s.calm()
		s.expectNeverGot(bad, "prod3")
		if v.kind != inlinePart { // No pin may work for that.
			s.expectRuns(s.first, "prod3")
		}

		s.expectRuns(s.rollOut(), "prod1", "prod3")
	})
}

func TestANewApplicationStartsOnWhatItsWaveRunsDuringASoak(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		v.dev = "soak: 1h"
		s := v.begin(t, "")
		p := s.rollOut()
		s.join("prod3", "prod")
		s.settle()
		s.expectNeverGot(p, "prod3")
		if v.kind != inlinePart { // No pin may work for that.
			s.expectRuns(s.first, "prod3")
		}

		s.wait(time.Hour)
		s.calm()
		s.expectRuns(p, "prod1", "prod3")
	})
}

func TestACommitThatRendersTheSameVoidsNoApprovalOfAFirstDeployment(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "approval: true")
		s.join("prod3", "prod")
		s.calm()
		s.expectStarted("")
		s.pause(wholeTarget, 0)
		s.approve()
		s.commit(false)
		s.calm()
		s.resume(wholeTarget)
		s.calm()
		s.expectStarted("prod3:1")
	})
}

func TestACommitThatRendersTheSameChangesNothingAboutAnUpgrade(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "approval: true")
		p := s.rollOut()
		s.pause(wholeTarget, 0)
		s.approve()
		for range 2 {
			s.commit(false)
			s.calm()
		}
		s.resume(wholeTarget)
		s.calm()
		for _, a := range s.apps {
			s.expectRuns(p, a.Name.Name)
			if syncs := len(s.applied[a.Name.Name]); syncs != 1 {
				t.Errorf("%s has had %d syncs, want one", a.Name.Name, syncs)
			}
		}
		if rollouts := s.ledger.History.Rollouts; len(rollouts) != 1 || rollouts[0].Outcome != history.Finished {
			t.Errorf("the history is:\n%s", keepHistory(s.world))
		}
	})
}

func TestAnApplicationThatIsMadeAgainBeforeItHasProvenAChangeCanRollItBack(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		v.class, v.dev = joinFields(v.class, rollsBack), joinFields(v.dev, checked)
		s := v.begin(t, "", fmt.Sprintf(errorsCheck, 0))
		bad := s.publishPart(s.kind)
		s.spoil(bad, flaw{failsChecks, "dev1"})
		for s.pollAll(); !s.app("dev1").live.parts().has(bad) || s.records["dev1"].Attempt.Outcome == record.Running; {
			s.round(true)
		}
		s.remove(s.app("dev1"))
		s.join("dev1", "dev")
		s.calm()
		s.expectRuns(s.first, "dev1", "staging1", "prod1")
	})
}

func TestANewApplicationThatHasCaughtUpRollsBackWithItsWave(t *testing.T) {
	s := variation{dev: checked, class: rollsBack}.begin(t, "", fmt.Sprintf(errorsCheck, 0))
	s.pause(wholeTarget, 0)
	s.spoil(s.publishPart(chartPart), flaw{failsChecks, "dev3"})
	s.join("dev3", "dev")
	s.pause("dev1", 0)
	s.resume(wholeTarget)
	s.calm()
	s.expectRuns(s.first, "dev3")
	s.expectNames("dev3", "RolledBack")
}

func TestALaterApplicationLeavesTheFirstRolloutAsItEnded(t *testing.T) {
	s := variation{}.begin(t, "")
	for i, name := range []string{"prod3", "prod4"} {
		s.join(name, "prod")
		s.settle()
		if rollouts := s.ledger.History.Rollouts; len(rollouts) != i+1 {
			t.Fatalf("after %s has joined, the history has %d rollouts", name, len(rollouts))
		}
	}
}

func TestTheFirstApplicationOfAWaveWaitsForTheSoakOfEveryClassThatItStartsWith(t *testing.T) {
	images := strings.Replace(class("images", "image", "split", "", ""), "name: dev,", "name: dev, soak: 24h,", 1)
	w := deployedWorld(t, "classes: ["+class("charts", "create, chart_version", "split", "", "")+", "+images+"]", "dev1")
	soaking := w.publishPart(inlinePart)
	w.pollAll()
	w.settle()
	w.join("staging1", "staging")
	w.settle()
	w.wait(time.Hour)
	w.expect("staging1", status.Soaking, "wave dev soaks")
	w.wait(24 * time.Hour)
	if !w.app("staging1").live.parts().has(soaking) {
		t.Errorf("staging1 lacks %v:\n%s", soaking, w.statuses())
	}
}

func TestANewApplicationFollowsTheSiblingThatIsFurthestBehindAfterAFailure(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		v.hasPairs, v.dev = true, `maxFailures: "1"`
		for _, behind := range []string{"dev1", "dev2"} {
			s := v.begin(t, "")
			failed := s.failIn(behind)
			s.rollOutWith(flaw{effect: turnsDegraded})
			s.rollBack(wholeTarget)
			s.calm()
			s.join("dev3", "dev")
			s.calm()
			s.expectRuns(s.first, behind, "dev3")
			s.expectNeverGot(failed, "dev3")
		}
	})
}

func TestANewApplicationFollowsTheSiblingThatIsFurthestBehindAfterASyncByHand(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		v.hasPairs = true
		for _, ahead := range []string{"prod1", "prod2"} {
			s := v.begin(t, "approval: true")
			unapproved := s.syncPastApproval(ahead)
			s.join("prod3", "prod")
			s.calm()
			s.approve()
			s.calm()
			if applied := s.applied["prod3"]; len(applied) == 0 || !applied[0].has(s.first) {
				t.Errorf("with %s at %v, prod3 has got %v:\n%s", ahead, unapproved, applied, s.statuses())
			}
		}
	})
}

func TestAWaveThatWaitsForAJoinerWhichAReleaseHasMissedAsksForAnother(t *testing.T) {
	s := variation{}.begin(t, "")
	rejected := s.rollOut()
	s.rollBack(wholeTarget)
	s.calm()
	values := s.publishPart(gitPart)
	s.calm()
	s.forgetSyncs()
	s.join("dev2", "dev")
	s.hang()
	s.releaseHeld()
	s.calm()
	s.expectNames("staging1", "argosync release")

	s.releaseHeld()
	s.calm()
	s.expectRuns(values, "dev1", "dev2", "staging1", "prod1")
	s.expectNeverGot(rejected, "dev1", "dev2", "staging1", "prod1")
}
