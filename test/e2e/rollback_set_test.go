package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestRollbackOfASetLeavesWhatNeverTookTheChange(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.SyncPolicy, s.Enforcement, s.Rules = "retry: {limit: 0}", "agent", []string{class("all", "any", "hold", "")}
	// The message shows which image an Application runs, and only the third fails.
	use := func(tag, migration string) {
		s.Values = "message: " + tag + ", image: 'app:" + tag + "', hook: {image: migrate-" + migration + "}"
		s.apply()
	}
	use("v1", "one")
	s.awaitAll(status.UpToDate)
	use("v2", "two")
	s.awaitRuns("1.0.0", "v2", s.Envs...)
	s.awaitAll(status.UpToDate)
	use("v3", "fail")
	s.await("dev", status.SyncFailed)
	s.await("prod", status.RolloutHalted)

	v := s.visit(t)
	v.open("/set/" + s.Namespace + "/" + s.Name)
	v.follow("Roll back")
	v.finds(`[...document.querySelectorAll("tbody th")].map(e => e.innerText).join()`, s.Name+"-dev")

	if output := s.argosync(t, "rollback", s.Name); !strings.Contains(output, s.Name+"-dev") || strings.Contains(output, s.Name+"-prod") {
		t.Errorf("it rolls back more than dev:\n%s", output)
	}
	s.await("dev", status.RolledBack)
	// Dev's baseline never moved, so it still remembers v1.
	for _, name := range []string{s.Name, s.app("dev")} {
		if r := s.try(t, "rollback", name); r.code != 1 || !strings.Contains(r.stderr, "rolled back already") {
			t.Errorf("a second rollback of %s gives %+v", name, r)
		}
	}
	s.stays(func() error { return errors.Join(s.runs("dev", "1.0.0", "v2"), s.runs("prod", "1.0.0", "v2")) })
}
