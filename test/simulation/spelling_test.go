package simulation_test

import (
	"slices"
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
