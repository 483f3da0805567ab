package simulation_test

import (
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// respell gives the Git source of one Application another URL for the same repository, from now on.
func (w *world) respell(name string) {
	w.editInput = func(in *decide.Input) {
		for _, member := range in.Target.Members {
			if a := member.Application; a.Name.Name == name && len(a.Desired.Sources) > 1 {
				a.Desired = a.Desired.WithSources(slices.Clone(a.Desired.Sources))
				a.Desired.Sources[1].RepoURL = "Git.git"
			}
		}
	}
}

func TestARollbackOutlastsANewSpellingOfItsRepository(t *testing.T) {
	w := deployedWorld(t, "classes: ["+class("all", "any", "hold", "", "")+"]", "dev")
	w.commit(true)
	w.poll("dev")
	w.settle()
	w.tell("dev", record.RollBack)
	w.settle()
	w.expectStarted("dev:1 dev:1")
	w.respell("dev")
	w.poll("dev")
	w.wait(time.Minute)
	w.expect("dev", status.RolledBack, "")
	w.expectStarted("")
}

// useMirrors has every source fetched from another address, from now on.
func (w *world) useMirrors() {
	w.editInput = func(in *decide.Input) {
		for _, member := range in.Target.Members {
			a := member.Application
			a.Desired = a.Desired.WithSources(slices.Clone(a.Desired.Sources))
			for i := range a.Desired.Sources {
				a.Desired.Sources[i].RepoURL = "mirror/" + path.Base(a.Desired.Sources[i].RepoURL)
			}
		}
	}
}

func TestAMoveToAMirrorBringsNothingThatWasRolledBack(t *testing.T) {
	for _, kind := range []partKind{chartPart, gitPart} {
		s := variation{kind: kind}.begin(t, "approval: true")
		rejected := s.rollOut()
		s.rollBack(wholeTarget)
		s.calm()
		s.forgetSyncs()
		s.useMirrors()
		s.calm()
		for range 2 {
			s.releaseHeld()
			s.calm()
			s.approve()
			s.calm()
		}
		s.expectNeverGot(rejected, "dev1", "staging1", "prod1")
		s.expectNames("dev1", "rolled back")
	}
}

func TestTheApprovalOfAMoveToAMirrorNamesTheChartThatComesWithIt(t *testing.T) {
	s := variation{}.begin(t, "approval: true")
	s.rollOut()
	s.useMirrors()
	s.calm()
	s.releaseHeld()
	s.calm()
	if approved := s.approve()["prod1"]; !strings.Contains(approved, "chart 1 -> 2") || !strings.Contains(approved, "source repoURL") {
		t.Errorf("the approval is for %q:\n%s", approved, s.statuses())
	}
}

func TestAMoveToAMirrorIsOneReleaseThoughItsChartStaysBehind(t *testing.T) {
	s := variation{}.begin(t, "approval: true")
	s.rollOut()
	s.rollBack(wholeTarget)
	s.calm()
	s.useMirrors()
	s.calm()
	s.releaseHeld()
	s.calm()
	if got := strings.Split(s.resultsOf("dev1"), "\n"); len(got) != 2 || !strings.HasSuffix(got[1], "dev1 Deployed") {
		t.Errorf("the history has %q:\n%s", got, s.statuses())
	}
}
