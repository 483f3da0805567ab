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

func TestAReplacementGetsNoInlineEditThatAwaitsApproval(t *testing.T) {
	s := variation{kind: inlinePart}.begin(t, "approval: true")
	unapproved := s.rollOut()
	s.remove(s.app("prod1"))
	s.join("prod3", "prod")
	s.calm()
	s.approve()
	s.calm()
	s.expectNeverGot(unapproved, "prod3")
	s.expectNames("prod3", "it cannot start without image 1 -> 2 and any later edit of its inline values")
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
	w.expect("prod3", status.NoStartingPoint, "argosync release")
}

// blockedReplacement has a prod3 that waits for inline values which only dev and staging were released.
func blockedReplacement(s *scene) part {
	held := s.publishPart(inlinePart)
	s.calm()
	s.release(record.ReleaseOptions{}, "dev1", "staging1")
	s.calm()
	s.remove(s.app("prod1"))
	s.join("prod3", "prod")
	s.calm()
	s.expectNames("prod3", "argosync release")
	return held
}

func TestTheReleaseOfAReplacementCoversNoLaterEdit(t *testing.T) {
	s := variation{}.begin(t, "approval: true")
	blockedReplacement(s)
	s.release(record.ReleaseOptions{}, "prod3")
	s.calm()
	later := s.publishPart(inlinePart)
	s.calm()
	s.release(record.ReleaseOptions{}, "dev1", "staging1")
	s.calm()
	s.approve()
	s.calm()
	s.expectNeverGot(later, "prod3")

	s.release(record.ReleaseOptions{}, "prod3")
	s.calm()
	s.approve()
	s.calm()
	s.expectRuns(later, "prod3")
}

func TestTheReleaseOfAReplacementsValuesBringsNoChartThatAwaitsApproval(t *testing.T) {
	s := variation{}.begin(t, "approval: true")
	unapproved := s.rollOut()
	released := blockedReplacement(s)
	s.release(record.ReleaseOptions{}, "prod3")
	s.calm()
	s.approve()
	s.calm()
	s.expectRuns(released, "prod3")
	s.expectNeverGot(unapproved, "prod3")
	s.expectNames("prod3", "AwaitingApproval")
}

func TestAReplacementForOneThatRanARejectedChartStartsOnceThatIsReverted(t *testing.T) {
	s := variation{}.begin(t, "approval: true")
	rejected := s.rollOut()
	s.join("staging2", "staging")
	s.calm()
	s.remove(s.app("staging1"))
	held := s.publishPart(inlinePart)
	s.calm()
	s.rollBack(wholeTarget)
	s.calm()
	s.remove(s.app("staging2"))
	s.join("staging3", "staging")
	s.calm()
	s.desire(s.first)
	s.calm()
	s.expectRuns(s.first, "staging3")
	s.expectNeverGot(rejected, "staging3")
	s.expectNeverGot(held, "staging3")
}

func TestAReplacementStartsOnTheInlineValuesOfItsWaveThoughAnEarlierOneRunsOthers(t *testing.T) {
	s := variation{}.begin(t, "")
	deployed := s.desired()[inlinePart]
	blockedReplacement(s)
	s.desire(deployed)
	s.calm()
	s.expectRuns(deployed, "prod3")
}

func TestAReplacementInTheFirstWaveStartsOnceReleasedThoughLaterWavesLackItsValues(t *testing.T) {
	s := variation{}.begin(t, "")
	s.publishPart(inlinePart)
	s.calm()
	s.release(record.ReleaseOptions{}, "dev1")
	s.calm()
	held := s.publishPart(inlinePart)
	s.calm()
	s.remove(s.app("dev1"))
	s.join("dev3", "dev")
	s.calm()
	s.expectNeverGot(held, "dev3")
	s.releaseHeld()
	s.calm()
	s.expectRuns(held, "dev3", "staging1", "prod1")
}

func TestAReplacementForOneThatRanAChartWhichIsRejectedLaterStartsOnTheFix(t *testing.T) {
	s := variation{}.begin(t, "")
	s.rollOut()
	s.pause("dev1", 0)
	fix := s.rollOut()
	s.remove(s.app("dev1"))
	s.calm()
	s.rollBack("staging1")
	s.calm()
	s.join("dev3", "dev")
	s.calm()
	s.expectRuns(fix, "dev3", "staging1", "prod1")
}

func TestAReplacementForOneThatRanRejectedValuesGetsNoLaterOnesUnasked(t *testing.T) {
	s := variation{}.begin(t, "")
	s.publishPart(gitPart)
	s.calm()
	s.releaseHeld()
	s.calm()
	s.remove(s.app("prod1"))
	s.calm()
	s.rollBack("dev1")
	s.calm()
	s.remove(s.app("dev1"))
	s.remove(s.app("staging1"))
	s.calm()
	held := s.publishPart(gitPart)
	s.join("prod3", "prod")
	s.calm()
	s.skipWave("dev")
	s.skipWave("staging")
	s.calm()
	s.expectNeverGot(held, "prod3")
	s.expectNames("prod3", "argosync release")
	s.releaseHeld()
	s.calm()
	s.expectRuns(held, "prod3")
}

func TestAReplacementThatLagsGetsNoInlineEditThatSoaksInAnEarlierWave(t *testing.T) {
	w := deployedWorld(t, strings.Replace(chartsWith("", "", "soak: 24h", ""), "create, chart_version", "any", 1), "dev1", "staging1", "prod1")
	w.wait(25 * time.Hour)
	w.publishChart()
	w.publishPart(gitPart)
	w.pollAll()
	w.settle()
	w.remove(w.app("prod1"))
	soaking := w.publishPart(inlinePart)
	w.pollAll()
	w.settle()
	w.join("prod3", "prod")
	w.settle()
	w.wait(time.Hour)
	if w.expect("prod3", status.Soaking, "wave staging soaks"); w.app("prod3").live.parts().has(soaking) {
		t.Errorf("prod3 has got %v:\n%s", soaking, w.statuses())
	}
	w.wait(24 * time.Hour)
	if !w.app("prod3").live.parts().has(soaking) {
		t.Errorf("prod3 lacks %v:\n%s", soaking, w.statuses())
	}
}

func TestAReplacementStartsOnWhatItsWaveRanThoughAnEarlierWaveLacksThat(t *testing.T) {
	s := variation{}.begin(t, "")
	released := s.publishPart(gitPart)
	s.calm()
	s.releaseIn("staging")
	s.calm()
	s.remove(s.app("staging1"))
	s.join("staging2", "staging")
	s.calm()
	s.expectRuns(released, "staging2")
	s.expectNeverGot(s.desired()[gitPart], "dev1", "prod1")
}

func TestAnApplicationThatIsMadeAgainAfterARollbackElsewhereWaitsForNoInlineEdit(t *testing.T) {
	s := variation{}.begin(t, "")
	s.rollOut()
	s.join("dev3", "dev")
	s.calm()
	s.remove(s.app("dev1"))
	s.rollBack("staging1")
	held := s.publishPart(inlinePart)
	s.calm()
	s.remove(s.app("dev3"))
	s.join("dev3", "dev")
	s.calm()
	s.expectRuns(s.first, "dev3")
	s.expectNeverGot(held, "dev3")
}

func TestAReplacementGetsNoInlineEditPastAWaveThatIsVacant(t *testing.T) {
	s := variation{kind: inlinePart}.begin(t, "")
	s.remove(s.app("staging1"))
	s.remove(s.app("prod1"))
	untried := s.rollOut()
	s.join("prod3", "prod")
	s.calm()
	s.expectNeverGot(untried, "prod3")
	s.join("staging2", "staging")
	s.calm()
	s.expectRuns(untried, "staging2", "prod3")
}

func TestAReplacementForOneThatRanRejectedValuesGetsNoneThatItsWaveWasNeverReleased(t *testing.T) {
	s := variation{}.begin(t, "")
	held := s.publishPart(gitPart)
	s.calm()
	s.releaseIn("dev")
	s.calm()
	s.publishPart(gitPart)
	s.calm()
	s.releaseHeld()
	s.calm()
	s.remove(s.app("staging1"))
	s.rollBack("dev1")
	s.calm()
	s.join("staging2", "staging")
	s.calm()
	s.expectNeverGot(held, "staging2")
	s.expectNames("staging2", "push a fix, or run: argosync retry")

	fix := s.publishPart(gitPart)
	s.calm()
	s.expectNeverGot(held, "staging2")
	s.releaseHeld()
	s.calm()
	s.expectRuns(fix, "staging2")
}

func TestAReleaseStartsAReplacementThatAlsoHoldsValues(t *testing.T) {
	s := variation{}.begin(t, "approval: true")
	approveAll := func() {
		s.approve()
		s.calm()
	}
	s.rollOut()
	approveAll()
	s.join("prod3", "prod")
	s.calm()
	approveAll()
	s.remove(s.app("prod1"))
	s.publishPart(gitPart)
	s.calm()
	s.rollBack(wholeTarget)
	s.calm()
	fix := s.rollOut()
	s.recreate(s.app("prod3"))
	s.calm()
	s.expectNames("prod3", "to start it with that, run: argosync release")
	s.releaseHeld()
	s.calm()
	approveAll()
	s.expectRuns(fix, "prod3")
}

func TestReplacementsOfAWaveStartOnWhatWasFurthestBehind(t *testing.T) {
	for _, v := range []variation{{hasPairs: true}, {hasPairs: true, kind: gitPart}} {
		for _, ahead := range []string{"prod1", "prod2"} {
			s := v.begin(t, "approval: true")
			unapproved := s.syncPastApproval(ahead)
			s.remove(s.app("prod1"))
			s.remove(s.app("prod2"))
			s.join("prod3", "prod")
			s.calm()
			s.approve()
			s.calm()
			s.expectNeverGot(unapproved, "prod3")
			s.expectRuns(s.first, "prod3")
		}
	}
}
