package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const personWithRole = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: %[1]s, namespace: argosync}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: argosync-viewer}, subjects: [{kind: ServiceAccount, name: %[1]s, namespace: argosync}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s, namespace: argosync},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: argosync-%[2]s}, subjects: [{kind: ServiceAccount, name: %[1]s, namespace: argosync}]}`

// as returns a way to run commands with no rights but one of the roles for people.
func (s *stack) as(role string) func(args ...string) result {
	s.t.Helper()
	name := s.Name + "-" + role
	s.MustApply(s.t, "---"+fmt.Sprintf(personWithRole, name, role))
	kubeconfig, err := s.ServiceAccountKubeconfig(s.t.Context(), sandbox.AgentNamespace, name)
	must(s.t, err)
	return func(args ...string) result {
		return run(s.t, s.command(s.t.Context(), append(args, "--kubeconfig", kubeconfig)...))
	}
}

func TestDayTwoCommands(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{class("infra", "create, chart_version", "hold", "approval: true")}
	viewer, operator := s.as("viewer"), s.as("operator")
	s.apply()
	s.await("prod", status.AwaitingApproval)

	for _, c := range []struct {
		got  result
		code int
		want string
	}{
		{viewer("status", s.Name), 0, "AwaitingApproval"},
		{viewer("approve", s.Name, "--wave", "prod"), 1, "need the role argosync-operator"},
		{operator("status", s.Name[1:]), 1, fmt.Sprintf("Did you mean %q?", s.Name)},
		{operator("status", "-o", "yaml"), 2, "write one of table, json"},
		{operator("approve", s.Name), 2, "wave"},
		{operator("approve", s.Name, "--wave", "prd"), 1, `Did you mean "prod"?`},
		{operator("approve", s.Name, "--wave", "prod", "--change", "chart 1 -> 2"), 1, "waits with create"},
		{operator("pause", s.Name, "--all"), 2, "or pass --all"},
		{operator("pause", s.Name, "--for", "-1h"), 2, "would pause nothing"},
		{operator("rollback", s.app("prod")), 1, "no earlier deployment"},
		{operator("diff", s.app("prod"), "--drift"), 1, "add a drift policy"},
		{operator("resume", s.Name), 0, "no pause of its own"},
		{operator("pause", s.Name, "--reason", "release \x1b[2Jfreeze"), 0, "release  [2Jfreeze"},
		{operator("approve", s.Name, "--wave", "prod", "--change", "create"), 0, "-prod: create"},
	} {
		if c.got.code != c.code || !strings.Contains(c.got.stdout+c.got.stderr, c.want) {
			t.Errorf("want exit code %d and %q, got %+v", c.code, c.want, c.got)
		}
	}

	s.apply()
	s.awaitAll(status.Paused, "by system:serviceaccount:argosync:"+s.Name+"-operator")
	var report struct {
		Version      int
		AgentRunning bool
		Targets      []struct {
			Approvals    map[string]struct{ By string }
			Applications []struct{ Name, Wave, State, Reason string }
		}
	}
	must(t, json.Unmarshal([]byte(viewer("status", s.Name, "-o", "json").stdout), &report))
	must(t, containsAll(fmt.Sprint(report), "{1 true", "-operator}]", "-dev dev Held Paused} {", "-prod prod Held Paused}"))
	s.expectOrder("dev")

	patience, giveUp := context.WithTimeout(t.Context(), sandboxtest.Patience)
	defer giveUp()
	watch := s.command(patience, "status", s.Name, "--watch")
	output, err := watch.StdoutPipe()
	must(t, err)
	must(t, watch.Start())
	lines := bufio.NewScanner(output)
	for _, step := range []struct{ progress, then string }{{"1 of 2", "resume"}, {"2 of 2", ""}} {
		for lines.Scan() && !strings.Contains(lines.Text(), step.progress) {
			continue
		}
		if step.then != "" {
			s.argosync(t, step.then, s.Name)
		}
	}
	must(t, containsAll(lines.Text(), "[####################] 2 of 2 rolled out"))
	must(t, watch.Process.Signal(os.Interrupt))
	must(t, watch.Wait())
}

// It is not parallel, since its pause covers the others' targets.
func TestPauseAll(t *testing.T) {
	s := sharedWorld(t).stack(t, "dev")
	s.Rules = []string{class("infra", "create", "hold", "")}
	s.argosync(t, "pause", "--all", "--reason", "year end")
	t.Cleanup(func() { run(t, s.command(background, "resume", "--all")) })
	s.apply()
	s.await("dev", status.Paused, "year end")
	must(t, containsAll(s.argosync(t, "resume", s.Name), "Everything is still paused"))
	s.destroy()
	s.apply()
	s.await("dev", status.Paused, "year end")
	s.expectOrder("")

	s.argosync(t, "resume", "--all")
	s.await("dev", status.UpToDate)
}

func TestAgentExplainsAMissingInstallation(t *testing.T) {
	t.Parallel()
	r := sharedWorld(t).try(t, "agent", "--namespace", "nowhere")
	if r.code != 1 || !strings.Contains(r.stderr, "Install the namespace and the roles from deploy/") {
		t.Errorf("got %+v", r)
	}
}

func TestDiffThroughAPlainProxyWithARootPath(t *testing.T) {
	s := newStack(t, "dev")
	s.holdValues()
	front := s.StartProxy(t, sandboxtest.Proxy{Handle: func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		http.StripPrefix("/cd", upstream).ServeHTTP(w, r)
	}})

	diff := s.command(t.Context(), "diff", s.app("dev"), "--show-values", "--argocd-plain-text", "--argocd-root-path=/cd")
	diff.Env = append(diff.Env, "ARGOCD_SERVER="+front.Listener.Addr().String())
	must(t, containsAll(run(t, diff).stdout, `"first" -> "held"`))
}
