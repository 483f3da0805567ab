package simulation_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// losses are the faults of the agent's own memory. Each gets a backup from before the last rollout.
var losses = map[string]func(*scene, backup){
	"one record is lost":    func(s *scene, _ backup) { s.loseRecordOf(s.app("prod1")) },
	"every record is lost":  func(s *scene, _ backup) { s.loseRecords() },
	"the ledger is lost":    func(s *scene, _ backup) { s.loseLedger() },
	"both are lost":         func(s *scene, _ backup) { s.loseRecords(); s.loseLedger() },
	"the records are older": func(s *scene, b backup) { s.restoreRecords(b) },
	"the ledger is older":   func(s *scene, b backup) { s.restoreLedger(b) },
	"all is older":          func(s *scene, b backup) { s.restoreRecords(b); s.restoreLedger(b); s.restoreCommands(b) },
}

func TestNothingStartsAfterMemoryIsLostUntilAPersonResumes(t *testing.T) {
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			inEachVariation(t, func(t *testing.T, v variation) {
				s := v.begin(t, "")
				saved := s.backUp()
				s.rollOut()
				s.forgetSyncs()
				lose(s, saved)
				p := s.rollOut()
				s.expectNeverGot(p, "dev1")
				s.expectStarted("")
				s.expectNames("dev1", "MemoryLost")

				s.resume(wholeTarget)
				s.calm()
				s.expectRuns(p, "dev1", "staging1", "prod1")
			})
		})
	}
}

func TestAHeldChangeOfTheSpecStaysHeldWhenMemoryIsLost(t *testing.T) {
	for what, edit := range map[string]func(*application){
		"a namespace": func(a *application) { a.destination.Namespace = "other" },
		"a cluster":   func(a *application) { a.destination.Name = "other" },
		"the sync options": func(a *application) {
			a.SyncOptions = []string{"ServerSideApply=true"}
			a.settings = change.NewSettings(a.SyncOptions, nil, nil)
		},
	} {
		for name, lose := range losses {
			t.Run(what+", and "+name, func(t *testing.T) {
				s := variation{}.begin(t, "")
				s.setPolicy(charts("hold", "", ""))
				saved := s.backUp()
				s.rollOut()
				edit(s.app("prod1"))
				s.store(s.app("prod1"))
				behind := s.rollOut()
				s.expectRuns(behind, "staging1")
				lose(s, saved)
				s.restart()
				s.calm()
				s.expectNeverGot(behind, "prod1")

				s.resume(wholeTarget)
				s.calm()
				s.expectNeverGot(behind, "prod1")
			})
		}
	}
}

func TestTheResumeAfterLostMemoryEndsNoPause(t *testing.T) {
	s := variation{}.begin(t, "")
	s.rollOut()
	s.pause(wholeTarget, 0)
	s.calm()
	s.loseRecords()
	p := s.rollOut()
	s.resume(wholeTarget)
	s.calm()
	s.expectNeverGot(p, "dev1")

	s.resume(wholeTarget)
	s.calm()
	s.expectRuns(p, "dev1", "staging1", "prod1")
}

func TestOlderCommandsThatLackAPauseStartNothing(t *testing.T) {
	s := variation{}.begin(t, "")
	s.rollOut()
	saved := s.backUp()
	s.pause(wholeTarget, 0)
	p := s.rollOut()
	s.restoreCommands(saved)
	s.calm()
	s.expectNeverGot(p, "dev1")
	s.expectNames("dev1", "MemoryLost")
}

func TestAPauseOutlivesARestoreWithNewUIDs(t *testing.T) {
	for scope, name := range map[string]string{"of the set": wholeTarget, "of an Application": "dev1"} {
		for _, restarts := range []bool{false, true} {
			t.Run(scope+map[bool]string{false: ", while the agent runs", true: ", while the agent is down"}[restarts], func(t *testing.T) {
				inEachVariation(t, func(t *testing.T, v variation) {
					s := v.begin(t, "")
					s.pause(name, 0)
					p := s.rollOut()
					if s.restoreWithNewUIDs(); restarts {
						s.restart()
					}
					s.calm()
					s.expectNeverGot(p, "dev1", "staging1", "prod1")

					s.resume(name)
					s.calm()
					s.expectRuns(p, "dev1", "staging1", "prod1")
				})
			})
		}
	}
}

func TestARejectionOutlivesARestoreWithNewUIDs(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		s.rollOut()
		s.rollBack(wholeTarget)
		s.calm()
		s.forgetSyncs()
		s.restoreWithNewUIDs()
		s.calm()
		s.expectStarted("")
		s.expectRuns(s.first, "dev1", "staging1", "prod1")
	})
}

func TestNothingStartsWhileTheLedgerCannotBeStored(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		s.ledgerRefuses = true
		p := s.publishPart(s.kind)
		s.pollAll()
		for range 30 {
			s.round(true)
		}
		s.expectNeverGot(p, "dev1")
		s.expectNames("dev1", "the ledger is immutable")

		s.ledgerRefuses = false
		s.calm()
		s.expectRuns(p, "dev1", "staging1", "prod1")
	})
}

func TestALostPauseOfAllTargetsStartsNothing(t *testing.T) {
	s := variation{}.begin(t, "")
	s.pauseAll(0)
	p := s.rollOut()
	*s.commandsToAll = record.Commands{}
	s.calm()
	s.expectNeverGot(p, "dev1")
	s.expectNames("dev1", "the pause of all targets is gone")

	s.resume(wholeTarget)
	s.calm()
	s.expectRuns(p, "dev1", "prod1")
}

func TestARolloutThatWasDestroyedWithItsSetHasNotFinished(t *testing.T) {
	s := variation{}.begin(t, "approval: true")
	s.rollOut()
	for _, a := range slices.Clone(s.apps) {
		s.remove(a)
	}
	s.set.UID, s.set.StatusText = "another", ""
	s.storeSet()
	s.join("dev3", "dev")
	s.restart()
	s.calm()
	if r := s.ledger.History.Rollouts[0]; r.Outcome != history.Superseded {
		t.Errorf("the rollout of %v is %s", r.Changes, r.Outcome)
	}
}

func TestHistoryAfterAnOutdatedRestoreInventsNoRolloutAndOmitsNoRollback(t *testing.T) {
	s := variation{}.begin(t, "approval: true")
	s.rollOut()
	saved := s.backUp()
	s.approve()
	s.calm()
	s.rollBack(wholeTarget)
	s.calm()
	s.remove(s.app("staging1"))
	s.join("staging1", "staging")
	s.calm()
	s.restoreRecords(saved)
	s.restoreLedger(saved)
	s.restart()
	s.calm()
	s.resume(wholeTarget)
	s.calm()
	if got, want := s.resultsOf("dev1", "staging1", "prod1"), "RolledBack: dev1 RolledBack, prod1 RolledBack, staging1 RolledBack"; got != want {
		t.Errorf("the history has\n%s\nwant\n%s", got, want)
	}
	s.expectRuns(s.first, "dev1", "staging1", "prod1")
}

func TestARestoreThatTakesAWhileLeavesTheHistoryTrue(t *testing.T) {
	beginSync := func(s *scene) {
		s.publishPart(chartPart)
		s.pollAll()
		s.hang()
	}
	stories := map[string]struct {
		before, after func(*scene)
		want          string
	}{
		"it then fails": {
			beginSync,
			func(s *scene) { s.setHealth(s.app("dev1"), rule.Degraded) },
			"Failed: dev1 Failed, prod1 Waiting",
		},
		"it then passes": {
			beginSync,
			func(*scene) {},
			"Finished: dev1 Deployed, prod1 Deployed",
		},
		"it has failed, and is then skipped": {
			func(s *scene) { s.failIn("dev1") },
			func(s *scene) { s.tell("dev1", record.Skip) },
			"Finished: dev1 LeftBehind, prod1 Deployed",
		},
		"it has failed, and then recovers": {
			func(s *scene) { s.failIn("dev1") },
			func(s *scene) { clear(s.flaws); s.setHealth(s.app("dev1"), rule.Healthy) },
			"Finished: dev1 Deployed, prod1 Deployed",
		},
		"it was rolled back": {
			func(s *scene) { s.failIn("dev1"); s.rollBack("dev1"); s.calm() },
			func(*scene) {},
			"RolledBack: dev1 RolledBack, prod1 Waiting",
		},
	}
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			s := variation{dev: "soak: 10m"}.begin(t, "")
			story.before(s)
			applications := s.disown()
			s.settle()
			s.apps = applications
			s.restoreWithNewUIDs()
			s.settle()
			story.after(s)
			s.calm()
			if got := s.resultsOf("dev1", "prod1"); got != story.want {
				t.Errorf("got %q, want %q:\n%s\n%s", got, story.want, keepHistory(s.world), s.statuses())
			}
			if told := keepHistory(s.world).String(); strings.Count(told, "Failed [dev1]") > 1 {
				t.Errorf("the failure is there twice:\n%s", told)
			}
			for _, v := range s.ledger.Verdicts {
				if v.Causes[0].Gone {
					t.Errorf("the ledger says that %s %s", v.Summary, v.Describe(v.Causes[0]))
				}
			}
		})
	}
}
