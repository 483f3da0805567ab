package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// awaitHistory reads the JSON that the guide describes, and waits for these rollouts, newest first.
func (s *stack) awaitHistory(as func(...string) result, want ...string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		var report struct {
			Rollouts []struct {
				ID             int
				Class, Outcome string
				Changes        []string
				Waves          []struct{ Name, EndedAt string }
				Entries        []struct{ Kind, By, Reason string }
			}
		}
		printed := as("history", s.Name, "-o", "json", "--limit", fmt.Sprint(len(want)))
		if err := json.Unmarshal([]byte(printed.stdout), &report); err != nil {
			return fmt.Errorf("%w in %+v", err, printed)
		}
		var got []string
		for _, r := range report.Rollouts {
			line := fmt.Sprint(r.ID, " ", r.Class, r.Changes, " ", r.Outcome)
			for _, wave := range r.Waves {
				if line += " " + wave.Name; wave.EndedAt == "" {
					line += "..."
				}
			}
			for _, e := range r.Entries {
				if line += ", " + e.Kind; e.By != "" {
					line += fmt.Sprintf(" by %s (%s)", e.By[strings.LastIndex(e.By, "-")+1:], e.Reason)
				}
			}
			got = append(got, line)
		}
		if strings.Join(got, "\n") != strings.Join(want, "\n") {
			return fmt.Errorf("the history is\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		return nil
	})
}

func TestHistorySurvivesTheAgent(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{class("infra", "create, chart_version", "hold", "approval: true")}
	viewer, operator := s.as("viewer"), s.as("operator")
	tell := func(args ...string) {
		t.Helper()
		if r := operator(args...); r.code != 0 {
			t.Fatalf("%s gives %+v", args, r)
		}
	}
	agent := s.ownAgent("--lease-duration=8s")
	s.apply()
	s.await("prod", status.AwaitingApproval)
	s.awaitHistory(viewer, "1 infra[create] UnderWay dev")

	t.Log("Commands that replace each other while the agent is down")
	agent.Kill()
	tell("pause", s.Name, "--reason", "lunch \x1b[2J")
	tell("resume", s.Name, "--reason", "back")
	tell("approve", s.Name, "--wave", "prod", "--reason", "CHG-1")
	agent = s.ownAgent("--lease-duration=8s")
	s.awaitAll(status.UpToDate)
	created := "1 infra[create] Finished dev prod, Paused by operator (lunch \x1b[2J), Resumed by operator (back), Approved by operator (CHG-1)"
	s.awaitHistory(viewer, created)

	t.Log("A failure, a restart and a rollback")
	s.publish("2.0.0", chartWith("bad.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}"))
	s.Version = "2.0.0"
	s.Rules = append(s.Rules, ruleOf("TerminationRule", "retry", "timeout: 10m, retry: {limit: 1, backoff: {duration: 1s}}"))
	s.apply()
	s.await("dev", status.SyncFailed)
	s.awaitHistory(viewer, "2 infra[chart 1.0.0 -> 2.0.0] Failed dev..., Failed", created)
	agent.Kill()
	s.ownAgent("--lease-duration=8s")
	tell("rollback", s.app("dev"), "--reason", "INC-7")
	s.await("dev", status.RolledBack)
	rolledBack := "2 infra[chart 1.0.0 -> 2.0.0] RolledBack dev, Failed, RollbackRequested by operator (INC-7), RolledBack by operator (INC-7)"
	s.awaitHistory(viewer, rolledBack, created)

	t.Log("A person's sync of held values")
	s.Version, s.Values = "1.0.0", "message: confidential"
	s.apply()
	s.await("prod", status.ManualChange)
	s.Sync(t, s.Name+"-prod")
	s.awaitHistory(viewer, "3 [values (message)] Finished, Synced by admin ()", rolledBack, created)

	all, ofDev := viewer("history", "--limit", "0").stdout, viewer("history", s.app("dev"), "--limit", "1").stdout
	t.Log("\n" + all)
	must(t, containsAll(all, s.Name+" #3  Finished  values (message)", "Not_A_Name", "lunch  [2J", "wave prod (create) by system:serviceaccount:"))
	must(t, containsAll(ofDev, s.Name+" #2  RolledBack", "1 older rollout not shown"))
	if strings.Contains(all, "confidential") {
		t.Errorf("the history has a Helm value:\n%s", all)
	}
	for _, args := range [][]string{{"history", "--limit", "-1"}, {"rollback", s.Name, "--reason", strings.Repeat("x", 501)}} {
		if r := operator(args...); r.code != 2 {
			t.Errorf("%s gives %+v", args[:2], r)
		}
	}
}
