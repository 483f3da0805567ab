package simulation_test

import (
	"fmt"
	"testing"
	"time"
)

// departures are the ways in which an Application stops being a member of its wave.
var departures = map[string]func(*scene, *application){
	"is being deleted": func(s *scene, a *application) { s.beginDeletion(a) },
	"is gone":          func(s *scene, a *application) { s.remove(a) },
	"moves to prod":    func(s *scene, a *application) { s.moveToWave(a, "prod") },
}

func TestAFailureOutlivesTheApplicationThatIsDeletedAndMadeAgain(t *testing.T) {
	for _, effect := range []effect{failsToSync, turnsDegraded} {
		t.Run(string(effect), func(t *testing.T) {
			inEachVariation(t, func(t *testing.T, v variation) {
				s := v.begin(t, "")
				bad := s.rollOutFlawed(effect)
				s.forgetSyncs()
				s.beginDeletion(s.app("dev1"))
				s.calm()
				s.remove(s.app("dev1"))
				s.calm()
				s.expectStarted("")

				s.join("dev1", "dev")
				s.calm()
				s.expectNeverGot(bad, "dev1", "staging1", "prod1")
				s.expectRuns(s.first, "dev1")
				s.expectNames("staging1", "argosync retry")

				clear(s.flaws)
				s.retry(wholeTarget)
				s.calm()
				s.expectRuns(bad, "dev1", "staging1", "prod1")
			})
		})
	}
}

func TestAFailureOutlivesAMoveToAnotherWave(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		bad := s.rollOutFlawed(failsToSync)
		s.moveToWave(s.app("dev1"), "prod")
		s.calm()
		s.expectNeverGot(bad, "staging1", "prod1")
	})
}

func TestARejectionOutlivesTheApplicationThatRolledItBack(t *testing.T) {
	for _, byClass := range []bool{false, true} {
		t.Run(map[bool]string{false: "by a person", true: "by the class"}[byClass], func(t *testing.T) {
			inEachVariation(t, func(t *testing.T, v variation) {
				if byClass {
					v.class = joinFields(v.class, rollsBack)
				}
				s := v.begin(t, "")
				bad := s.rollOutFlawed(turnsDegraded)
				if !byClass {
					s.rollBack("dev1")
					s.calm()
				}
				s.expectRuns(s.first, "dev1")
				s.remove(s.app("dev1"))
				s.calm()
				s.expectNeverGot(bad, "staging1", "prod1")

				s.skipWave("dev") // It ends a wait, and no rejection.
				s.calm()
				s.expectNeverGot(bad, "staging1", "prod1")
			})
		})
	}
}

func TestAWaveThatIsEmptiedInItsSoakHasPassedNothing(t *testing.T) {
	for name, depart := range departures {
		t.Run(name, func(t *testing.T) {
			inEachVariation(t, func(t *testing.T, v variation) {
				v.dev = "soak: 10m"
				s := v.begin(t, "")
				s.wait(time.Hour)
				p := s.publishPart(v.kind)
				s.pollAll()
				s.settle()
				s.expectRuns(p, "dev1")
				for _, a := range s.membersOf("dev") {
					depart(s, a)
				}
				s.calm()
				s.expectNeverGot(p, "staging1", "prod1")
				s.expectNames("staging1", "--wave dev")

				s.skipWave("dev")
				s.calm()
				s.expectRuns(p, "staging1", "prod1")
			})
		})
	}
}

func TestAChangeWaitsForAnEmptyWaveUntilAnApplicationIsBack(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		for _, a := range s.membersOf("dev") {
			s.remove(a)
		}
		p := s.rollOut()
		s.expectStarted("")

		s.join("dev1", "dev")
		s.calm()
		s.expectRuns(p, "dev1", "staging1", "prod1")
	})
}

func TestAnEmptiedWaveKeepsWhatItHasPassed(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "approval: true")
		p := s.rollOut()
		for _, a := range s.membersOf("dev") {
			s.remove(a)
		}
		s.calm()
		s.approve()
		s.calm()
		s.expectRuns(p, "prod1")
	})
}

func TestTheApplicationThatRemainsPassesAChangeForItsWave(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		v.hasPairs = true
		s := v.begin(t, "")
		s.remove(s.app("dev2"))
		s.expectRuns(s.rollOut(), "dev1", "staging1", "prod1")
	})
}

func TestAnApplicationThatItsSetCannotUpdateProvesNothing(t *testing.T) {
	for name, v := range map[string]variation{
		"an inline image":         {kind: inlinePart},
		"a chart in the template": {pinsChart: true},
		"a chart that finishes":   {pinsChart: true, class: finish},
		"two in a wave":           {pinsChart: true, hasPairs: true},
		"a soak":                  {pinsChart: true, dev: "soak: 2m"},
	} {
		t.Run(name, func(t *testing.T) {
			s := v.begin(t, "")
			s.setInvalid(s.app("dev1"), true)
			p := s.rollOut()
			s.expectNeverGot(p, "dev1", "staging1", "prod1")

			s.setInvalid(s.app("dev1"), false)
			s.calm()
			s.expectRuns(p, "dev1", "staging1", "prod1")
		})
	}
}

func TestAFailedCheckOutlivesAMoveToAWaveWithoutThatCheck(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		v.dev, v.hasPairs = joinFields(v.dev, checked), true
		s := v.begin(t, "", fmt.Sprintf(errorsCheck, 0))
		bad := s.rollOutFlawed(failsChecks)
		for _, wave := range []string{"prod", "dev"} {
			s.moveToWave(s.app("dev1"), wave)
			s.calm()
			s.skipWave("dev")
			s.calm()
			s.expectNeverGot(bad, "staging1", "prod1")
			s.expectNames("staging1", "argosync retry")
		}
	})
}

func TestAWaveThatFinishesPassesNothingByGainingAndLosingAnApplication(t *testing.T) {
	s := variation{class: finish, dev: "soak: 24h"}.begin(t, "")
	unsoaked := s.rollOut()
	for _, name := range []string{"dev1", "dev2"} {
		s.remove(s.app(name))
		s.calm()
		s.join("dev2", "dev")
		s.calm()
	}
	s.expectNeverGot(unsoaked, "staging1")
	s.wait(24 * time.Hour)
	s.expectRuns(unsoaked, "staging1")
}
