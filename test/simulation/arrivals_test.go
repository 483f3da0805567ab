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

func TestWhatAWaveHoldsStaysHeldWhenAllItsApplicationsAreReplaced(t *testing.T) {
	for name, replaced := range map[string][]string{"prod, after a release to the others": {"prod"}, "every wave": {"dev", "staging", "prod"}} {
		for _, kind := range []partKind{gitPart, inlinePart} {
			t.Run(fmt.Sprintf("%s, part %d", name, kind), func(t *testing.T) {
				s := variation{}.begin(t, "")
				deployed, held := s.desired()[kind], s.publishPart(kind)
				s.calm()
				if len(replaced) == 1 {
					s.release(record.ReleaseOptions{}, "dev1", "staging1")
					s.calm()
					s.expectRuns(held, "staging1")
				}
				for _, wave := range replaced {
					s.remove(s.app(wave + "1"))
					s.join(wave+"3", wave)
				}
				s.calm()
				s.wait(48 * time.Hour)
				s.expectNeverGot(held, "prod3")
				if kind == inlinePart {
					s.expectNames("prod3", "argosync release")
				} else {
					s.expectRuns(deployed, "prod3")
				}

				s.releaseHeld()
				s.calm()
				s.expectRuns(held, "prod3")
			})
		}
	}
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

func TestAnApplicationThatReplacesAFailedOneStartsOnItsLastGoodDeployment(t *testing.T) {
	s := variation{}.begin(t, "")
	bad := s.publishPart(chartPart)
	s.spoil(bad, flaw{turnsDegraded, "prod1"})
	s.calm()
	s.remove(s.app("prod1"))
	s.join("prod3", "prod")
	s.calm()
	s.expectRuns(s.first, "prod3")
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

func TestAnEditThatComesWithAReplacementOfEveryApplicationIsHeld(t *testing.T) {
	for _, kind := range []partKind{gitPart, inlinePart} {
		s := variation{}.begin(t, "")
		held := s.publishPart(kind)
		for _, wave := range []string{"dev", "staging", "prod"} {
			s.remove(s.app(wave + "1"))
			s.join(wave+"3", wave)
		}
		s.calm()
		s.expectNeverGot(held, "dev3", "staging3", "prod3")

		s.release(record.ReleaseOptions{}, "dev3", "staging3")
		s.calm()
		s.expectRuns(held, "dev3")
		s.expectNeverGot(held, "prod3")

		for range 3 {
			s.releaseHeld()
			s.calm()
		}
		s.expectRuns(held, "dev3", "staging3", "prod3")
	}
}

func TestAnApplicationFromAnotherWaveIsNoStartingPoint(t *testing.T) {
	s := variation{hasPairs: true}.begin(t, "")
	held := s.publishPart(gitPart)
	s.calm()
	s.release(record.ReleaseOptions{}, "dev1", "dev2", "staging1")
	s.calm()
	s.moveToWave(s.app("dev2"), "prod")
	s.remove(s.app("prod1"))
	s.remove(s.app("prod2"))
	s.join("prod3", "prod")
	s.calm()
	s.expectNeverGot(held, "prod3")
}

func TestAReplacementStartsOnceTheInlineValuesThatHeldItAreReverted(t *testing.T) {
	s := variation{}.begin(t, "")
	deployed := s.desired()[inlinePart]
	s.publishPart(inlinePart)
	s.calm()
	s.remove(s.app("prod1"))
	s.join("prod3", "prod")
	s.calm()
	s.desire(deployed)
	s.calm()
	s.expectRuns(deployed, "prod3")
}

func TestAReplacementWaitsForNoHaltedRolloutWhichThenFinishes(t *testing.T) {
	s := variation{}.begin(t, "")
	bad := s.rollOutFlawed(turnsDegraded)
	for _, wave := range []string{"prod", "dev"} {
		s.remove(s.app(wave + "1"))
		s.join(wave+"3", wave)
		s.calm()
		s.expectRuns(s.first, wave+"3")
	}
	s.retry(wholeTarget)
	s.calm()
	s.expectRuns(bad, "dev3", "staging1", "prod3")
	if r := s.ledger.History.Rollouts[0]; r.Outcome != history.Finished {
		t.Errorf("the rollout of %v is %s", r.Changes, r.Outcome)
	}
}

func TestAnApplicationThatMovesAndIsMadeAgainWaitsOnlyIfItBringsSomethingNew(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		v.hasPairs = true
		s := v.begin(t, "")
		s.spoil(s.publishPart(s.kind), flaw{effect: turnsDegraded})
		s.calm()
		s.moveToWave(s.app("dev2"), "staging")
		s.calm()
		s.remove(s.app("dev2"))
		s.join("dev2", "staging")
		s.calm()
		s.expectRuns(s.first, "dev2", "staging1")

		s = v.begin(t, "")
		s.pause("staging1", 0)
		onlyInDev := s.rollOut()
		s.rollOutFlawed(failsToSync)
		s.moveToWave(s.app("dev2"), "prod")
		s.calm()
		s.forgetSyncs()
		s.remove(s.app("dev2"))
		s.join("dev2", "prod")
		s.calm()
		s.expectNeverGot(onlyInDev, "dev2")
	})
}

func TestANewApplicationFollowsNoneThatIsBehindWithWhatAnEarlierWaveRan(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		v.hasPairs = true
		for _, leavers := range [][]string{nil, {"prod2"}, {"prod1", "prod2"}} {
			for _, mover := range []string{"dev2", "zdev"} {
				s := v.begin(t, "")
				s.join("zdev", "dev")
				s.calm()
				s.pause("staging1", 0)
				onlyInDev := s.rollOut()
				s.moveToWave(s.app(mover), "prod")
				s.rollOut()
				for _, name := range leavers {
					s.remove(s.app(name))
				}
				s.join("prod3", "prod")
				s.calm()
				s.expectNeverGot(onlyInDev, "prod3")
				if len(leavers) < 2 {
					s.expectRuns(s.first, "prod3")
				}
			}
		}
	})
}

func TestANewApplicationGetsNothingHeldAfterTheWavesAreRenamed(t *testing.T) {
	for _, kind := range []partKind{gitPart, inlinePart} {
		s := variation{}.begin(t, "")
		s.rollOut()
		deployed, held := s.desired()[kind], s.publishPart(kind)
		s.calm()
		s.renameWaves()
		s.calm()
		s.join("prod3", "prod")
		s.calm()
		s.expectNeverGot(held, "prod3")
		s.expectRuns(deployed, "prod3")
	}
}

func TestANewApplicationGetsNothingThatIsHeldInTheOnlyOtherThoughThatHasMoved(t *testing.T) {
	for _, kind := range []partKind{gitPart, inlinePart} {
		for _, wave := range waveNames {
			w := deployedWorld(t, chartsWith("", "", "", ""), "dev1")
			w.publishChart()
			held := w.publishPart(kind)
			w.moveToWave(w.app("dev1"), "staging")
			w.pollAll()
			w.settle()
			w.join("joiner", wave)
			w.settle()
			w.skipWave("dev")
			w.wait(time.Hour)
			if w.app("joiner").live.parts().has(held) {
				t.Errorf("one that joins %s has got %v:\n%s", wave, held, w.statuses())
			}
		}
	}
}

// renameWaves is for a scene with the default class.
func (s *scene) renameWaves() {
	s.setPolicy(strings.NewReplacer("name: dev", "name: one", "name: staging", "name: two", "name: prod", "name: three").Replace(chartsWith("", "", "", "")))
}

func TestAReplacementGetsNothingHeldWheneverItsWaveIsRenamed(t *testing.T) {
	for renameAt := range 4 {
		s := variation{}.begin(t, "")
		s.rollOut()
		deployed, held := s.desired()[gitPart], part{}
		for i, step := range []func(){
			func() { held = s.publishPart(gitPart) },
			func() { s.release(record.ReleaseOptions{}, "dev1", "staging1") },
			func() { s.remove(s.app("prod1")) },
			func() { s.join("prod3", "prod") },
		} {
			if i == renameAt {
				s.renameWaves()
			}
			step()
			s.calm()
		}
		s.expectNeverGot(held, "prod3")
		s.expectRuns(deployed, "prod3")
	}
}

func TestARenamedWaveIsStillOneThatItsApplicationsHaveLeft(t *testing.T) {
	s := variation{}.begin(t, "")
	s.remove(s.app("staging1"))
	next := s.rollOut()
	s.renameWaves()
	s.calm()
	s.expectNeverGot(next, "prod1")
	s.skipWave("two")
	s.calm()
	s.expectRuns(next, "prod1")
}

func TestAReplacementGetsNoInlineEditThatAwaitsApproval(t *testing.T) {
	s := variation{kind: inlinePart}.begin(t, "approval: true")
	unapproved := s.rollOut()
	s.remove(s.app("prod1"))
	s.join("prod3", "prod")
	s.calm()
	s.approve()
	s.calm()
	s.expectNeverGot(unapproved, "prod3")
	s.expectNames("prod3", "it cannot start without image 1 -> 2")
	s.release(record.ReleaseOptions{}, "prod3")
	s.calm()
	s.approve()
	s.calm()
	s.expectRuns(unapproved, "prod3")
}

func TestAReplacementGetsNoInlineEditThatSoaksUnderAnotherClass(t *testing.T) {
	images := strings.Replace(class("images", "image", "split", "", ""), "name: staging,", "name: staging, soak: 24h,", 1)
	w := deployedWorld(t, "classes: [{name: first, changes: [create]}, "+images+"]", "dev1", "staging1", "prod1")
	soaking := w.publishPart(inlinePart)
	w.pollAll()
	w.settle()
	w.expect("prod1", status.Soaking, "")
	w.remove(w.app("prod1"))
	w.join("prod3", "prod")
	w.settle()
	w.wait(time.Hour)
	if w.app("prod3").live.parts().has(soaking) {
		t.Errorf("prod3 has got %v:\n%s", soaking, w.statuses())
	}
}
