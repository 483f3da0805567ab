package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// waiter runs 'argosync wait' as a viewer, and checks its exit code and its output.
func (s *stack) waiter() func(code int, want string, args ...string) {
	viewer := s.as("viewer")
	return func(code int, want string, args ...string) {
		s.t.Helper()
		r := viewer(append([]string{"wait", "--timeout=4m"}, args...)...)
		if r.code != code || !strings.Contains(r.stdout+r.stderr, want) {
			s.t.Fatalf("wait %s: want exit code %d and %q, got %+v", args, code, want, r)
		}
	}
}

func TestWaitGivesEachExitCode(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.SyncPolicy, s.Rules = "retry: {limit: 0}", []string{class("charts", "create, chart_version", "hold", "")}
	wait := s.waiter()
	s.apply()
	wait(0, "Done: rolled out to 2 of 2", s.Name)
	must(t, s.runs("prod", "1.0.0", "first"))
	wait(5, "Argo CD has not found it", s.Name, "--revision", "1.1.0", "--timeout", "2s")
	wait(1, "A branch or a tag can move", s.Name, "--revision", "main")
	wait(1, `Did you mean "prod"?`, s.Name, "--wave", "prd")
	wait(2, "--revision is empty", s.Name, "--revision", "")

	s.Rules[0] = class("charts", "create, chart_version", "hold", "approval: true")
	s.upgrade("1.1.0")
	wait(0, "1.1.0 rolled out to 1 of 1", s.Name, "--revision", "1.1.0", "--wave", "dev")
	must(t, s.runs("dev", "1.1.0", "first"))
	wait(4, "argosync approve", s.Name, "--revision", "1.1.0")
	s.argosync(t, "approve", s.Name, "--wave", "prod")
	wait(0, `"outcome": "RolledOut"`, s.Name, "--revision", "1.1.0", "-o", "json")
	must(t, s.runs("prod", "1.1.0", "first"))

	s.upgrade("1.2.0")
	s.await("prod", status.AwaitingApproval)
	broken := sandboxtest.Chart()
	broken["values.yaml"] = strings.Replace(broken["values.yaml"], `image: ""`, "image: migrate-fail", 1)
	s.publish("1.3.0", broken)
	s.Version = "1.3.0"
	s.apply()
	wait(3, "Failed: "+s.Name+"-dev: SyncFailed", s.app("prod"), "--revision", "1.3.0")
	wait(3, "1.3.0 has taken the place of 1.2.0", s.Name, "--revision", "1.2.0")

	// The failure that stands is not that of the fix.
	s.upgrade("1.4.0")
	wait(4, "AwaitingApproval", s.Name, "--revision", "1.4.0")
	must(t, s.runs("dev", "1.4.0", "first"))
	// An earlier rollout of 1.1.0 has finished, and proves nothing.
	wait(3, "has taken the place of 1.1.0", s.Name, "--revision", "1.1.0", "--timeout", "3s")
}

func TestWaitFollowsACommit(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.useValuesRepo()
	s.Enforcement, s.Rules = "agent", []string{class("all", "any", "hold", "")}
	wait := s.waiter()
	s.deploy()

	skipped := s.commit("values.yaml", "message: second")
	third := s.commit("values.yaml", "message: third")
	s.notify("dev")
	s.notify("prod")
	wait(0, "rolled out to 2 of 2", s.Name, "--revision", third[:10])
	must(t, s.runs("prod", "1.0.0", "third"))
	wait(3, "--revision "+third, s.Name, "--revision", skipped[:10])

	unrelated := s.commit("README.md", "for someone else")
	s.notify("dev")
	s.notify("prod")
	wait(0, "rolled out to 2 of 2", s.Name, "--revision", unrelated)
}

func TestWaitForACommitThatChangesOnlyProd(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.commit("dev.yaml", "message: first")
	s.commit("prod.yaml", "message: first")
	s.useValuesRepo()
	s.Sources = strings.NewReplacer("$values/values.yaml", "'$values/{{.env}}.yaml'", "targetRevision: main", `targetRevision: '{{ if eq .env "dev" }}HEAD{{ else }}main{{ end }}'`).Replace(s.Sources)
	s.Enforcement, s.Rules = "agent", []string{class("all", "any", "hold", "")}
	wait := s.waiter()
	s.deploy()
	s.argosync(t, "pause", s.app("prod"))

	commit := s.commit("prod.yaml", "message: second")
	s.notify("dev")
	s.await("dev", status.UpToDate, commit)
	if r := s.try(t, "wait", s.Name, "--revision", commit, "--timeout", "2s"); r.code == 0 {
		t.Errorf("prod does not have it: %+v", r)
	}
	s.argosync(t, "resume", s.app("prod"))
	s.notify("prod")
	s.awaitRuns("1.0.0", "second", "prod")

	unrelated := s.commit("README.md", "for someone else")
	s.notify("dev")
	s.notify("prod")
	s.awaitAll(status.UpToDate, unrelated)
	wait(0, "rolled out to 2 of 2", s.Name, "--revision", commit)
}

func TestApprovalCoversOnlyTheRevisionsThatItNames(t *testing.T) {
	s := newStack(t, "dev", "prod1", "prod2")
	s.Rules = []string{class("charts", "create, chart_version", "split", "")}
	s.deploy()
	approve := func(revisions string) {
		s.Rules = []string{class("charts", "create, chart_version", "split", "approval: true"), ruleOf("Approval", "go", "wave: prod, reason: CHG-1234, revisions: ["+revisions+"]")}
	}

	approve("1.0.0")
	s.Values = "message: second"
	s.upgrade("1.1.0")
	s.await("prod1", status.AwaitingApproval)
	s.stays(func() error { return s.runs("prod1", "1.0.0", "first") })

	approve("1.0.0, 1.1.0")
	s.apply()
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.awaitAll(status.ManualChange)
	sandboxtest.Eventually(t, func() error {
		history := s.argosync(t, "history", s.Name)
		if strings.Count(history, "CHG-1234") != 1 {
			return errors.New(history)
		}
		return containsAll(history, "rule go")
	})

	s.upgrade("1.2.0")
	s.await("prod1", status.AwaitingApproval)
	s.stays(func() error { return errors.Join(s.runs("prod1", "1.1.0", "first"), s.runs("dev", "1.2.0", "first")) })
}
