package simulation_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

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
			w.releaseHeld()
			w.wait(time.Hour)
			if !w.app("joiner").live.parts().has(held) {
				t.Errorf("one that joins %s lacks %v after the release:\n%s", wave, held, w.statuses())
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

func TestAnApplicationThatMovesAndIsMadeAgainBringsNothingThatItsWaveHolds(t *testing.T) {
	s := variation{hasPairs: true}.begin(t, "")
	held := s.publishPart(gitPart)
	s.calm()
	s.release(record.ReleaseOptions{}, "dev2")
	s.calm()
	s.moveToWave(s.app("dev2"), "prod")
	s.calm()
	s.forgetSyncs()
	s.remove(s.app("dev2"))
	s.join("dev2", "prod")
	s.calm()
	s.expectNeverGot(held, "dev2")
	s.releaseHeld()
	s.calm()
	s.calm()
	s.expectRuns(held, "dev2", "prod1")
}

func TestANewApplicationGetsNothingThatIsHeldInOneWhichHasMovedIntoItsWave(t *testing.T) {
	for _, kind := range []partKind{gitPart, inlinePart} {
		for _, isReplaced := range []bool{false, true} {
			s := variation{}.beginWith(t, []string{"dev1", "dev2"}, "")
			s.moveToWave(s.app("dev2"), "prod")
			held := s.publishPart(kind)
			s.calm()
			s.release(record.ReleaseOptions{}, "dev1")
			s.calm()
			if isReplaced {
				s.remove(s.app("dev2"))
			}
			s.join("prod3", "prod")
			s.calm()
			s.expectNeverGot(held, "prod3")
			s.expectNames("prod3", "argosync release")
			s.releaseHeld()
			s.calm()
			s.expectRuns(held, "prod3")
		}
	}
}

func TestAnApplicationFromAWaveThatIsRemovedIsNoStartingPoint(t *testing.T) {
	s := variation{}.begin(t, "")
	deployed, held := s.desired()[gitPart], s.publishPart(gitPart)
	s.calm()
	s.release(record.ReleaseOptions{}, "staging1")
	s.calm()
	s.remove(s.app("prod1"))
	s.setPolicy(strings.Replace(chartsWith("", "", "", ""), "{name: staging, matchLabels: {env: staging}, }, ", "", 1))
	s.moveToWave(s.app("staging1"), "prod")
	s.calm()
	s.join("prod3", "prod")
	s.calm()
	s.expectNeverGot(held, "prod3")
	s.expectRuns(deployed, "prod3")
}

func TestANewApplicationGetsNoValuesThatOneHasBroughtWhichHoldsLaterOnes(t *testing.T) {
	s := variation{}.beginWith(t, []string{"dev1", "dev2", "staging1", "prod1"}, "")
	deployed, brought := s.desired()[gitPart], s.publishPart(gitPart)
	s.calm()
	s.releaseIn("dev")
	s.calm()
	s.desire(deployed)
	s.calm()
	s.remove(s.app("prod1"))
	s.publishPart(gitPart)
	s.moveToWave(s.app("dev2"), "prod")
	s.calm()
	s.join("prod3", "prod")
	s.calm()
	s.expectNeverGot(brought, "prod3")
	s.expectRuns(deployed, "prod3")
}

func TestAnApplicationThatMovesDuringItsSyncIsNoStartingPoint(t *testing.T) {
	s := variation{hasPairs: true}.begin(t, "")
	deployed, held := s.desired()[gitPart], s.publishPart(gitPart)
	s.calm()
	s.remove(s.app("prod1"))
	s.remove(s.app("prod2"))
	s.releaseIn("dev")
	s.hang()
	s.moveToWave(s.app("dev2"), "prod")
	s.calm()
	s.expectRuns(held, "dev2")
	s.join("prod3", "prod")
	s.calm()
	s.expectRuns(deployed, "prod3")
}

func TestAWaveThatIsFilledAgainPassesWhatWasHandedOverIt(t *testing.T) {
	// Each leaves staging empty, and has prod2 run the revision that it soaks with.
	emptyings := map[string]func(*scene){
		"by a move to prod": func(s *scene) { s.moveToWave(s.app("staging1"), "prod") },
		"by a deletion, and a sync by hand": func(s *scene) {
			s.remove(s.app("staging1"))
			s.wait(time.Minute)
			s.syncByHand(s.app("prod2"))
		},
	}
	for name, empty := range emptyings {
		for _, kind := range []partKind{chartPart, gitPart} {
			t.Run(name, func(t *testing.T) {
				s := variation{kind: kind, class: finish, staging: "soak: 2h"}.beginWith(t, []string{"dev1", "staging1", "prod1", "prod2"}, "")
				p := s.rollOut()
				empty(s)
				s.calm()
				s.join("staging2", "staging")
				s.calm()
				s.expectRuns(p, "staging2")
				s.expectNeverGot(p, "prod1")

				s.wait(2 * time.Hour)
				s.calm()
				s.expectRuns(p, "prod1", "prod2")
			})
		}
	}
}

func (s *scene) moveToGroup(group string, names ...string) {
	for _, name := range names {
		a := s.app(name)
		a.Labels = maps.Clone(a.Labels)
		a.Labels["addon"] = group
		s.store(a)
		s.settle()
	}
}

func TestAGroupThatIsRenamedOrSplitKeepsWhatStopsItsChanges(t *testing.T) {
	stops := map[string]func(*scene) part{
		"a failure": func(s *scene) part { return s.failIn("dns-dev1") },
		"a rollback": func(s *scene) part {
			p := s.failIn("dns-dev1")
			s.rollBack(wholeTarget)
			s.calm()
			return p
		},
	}
	regroupings := map[string]func(*scene){
		"prod alone": func(s *scene) { s.moveToGroup("new", "dns-prod1") },
		"prod alone, by way of no group": func(s *scene) {
			s.moveToGroup("", "dns-prod1")
			s.moveToGroup("new", "dns-prod1")
		},
		"all, after dev was replaced": func(s *scene) {
			s.remove(s.app("dns-dev1"))
			s.join("dns-dev2", "dev")
			s.calm()
			s.moveToGroup("new", "dns-prod1", "dns-dev2")
		},
	}
	for stopName, stop := range stops {
		for name, regroup := range regroupings {
			t.Run(stopName+", "+name, func(t *testing.T) {
				s := variation{class: "groupBy: [addon]"}.beginWith(t, []string{"dns-dev1", "dns-prod1"}, "")
				p := stop(s)
				regroup(s)
				s.calm()
				s.expectNeverGot(p, "dns-dev2", "dns-prod1")
				s.expectNames("dns-prod1", "argosync retry")

				clear(s.flaws)
				s.retry(wholeTarget)
				s.calm()
				s.expectRuns(p, "dns-prod1")
			})
		}
	}
}

func TestARenamedGroupStillWaitsForTheWaveThatItHasLost(t *testing.T) {
	s := variation{class: "groupBy: [addon]"}.beginWith(t, []string{"dns-dev1", "dns-prod1"}, "")
	s.remove(s.app("dns-dev1"))
	p := s.rollOut()
	s.moveToGroup("new", "dns-prod1")
	s.calm()
	s.expectNeverGot(p, "dns-prod1")

	s.skipWave("dev")
	s.calm()
	s.expectRuns(p, "dns-prod1")
}

func TestOneThatMovesToAnotherGroupBringsNoVerdictToIt(t *testing.T) {
	s := variation{class: "groupBy: [addon]"}.beginWith(t, []string{"dns-dev1", "dns-prod1", "mesh-dev1", "mesh-prod1"}, "")
	s.pause("mesh-prod1", 0)
	p := s.failIn("dns-dev1")
	s.moveToGroup("mesh", "dns-prod1")
	s.resume("mesh-prod1")
	s.calm()
	s.expectRuns(p, "mesh-prod1", "dns-prod1")
}
