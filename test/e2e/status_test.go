package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestRollbackIsStillShownAfterAValuesCommit(t *testing.T) {
	t.Parallel()
	for _, onMixed := range []string{"split", "hold"} {
		t.Run(onMixed, func(t *testing.T) {
			s := newStack(t, "dev", "prod")
			s.useValuesRepo()
			s.Rules = []string{class("infra", "create, chart_version", onMixed, "")}
			s.deploy()
			s.Rules = []string{class("infra", "create, chart_version", onMixed, "approval: true")}
			s.upgrade("1.1.0")
			s.notify("dev")
			s.await("prod", status.AwaitingApproval)
			s.argosync(t, "rollback", s.app("dev"))
			s.await("dev", status.RolledBack)

			s.commit("values.yaml", "message: second")
			s.notify("dev")
			s.notify("prod")
			s.await("dev", status.RolledBack, "chart 1.0.0 -> 1.1.0 was rolled back", "values", "would deploy it again")
			s.await("prod", status.RolloutHalted, "which was rolled back", "values")
		})
	}
}

func TestCountsAndFiltersOfStatus(t *testing.T) {
	s := newStack(t, "dev", "prod1", "prod2")
	s.Labels, s.Rules = "team: "+s.Name, []string{class("infra", "create", "hold", "")}
	s.deploy()
	s.argosync(t, "pause", s.Name)
	s.awaitAll(status.Paused)
	must(t, containsAll(s.argosync(t, "status", s.Name), "3 of 3 rolled out; 3 paused"))
	s.argosync(t, "resume", s.Name)
	s.upgrade("1.1.0")
	s.awaitAll(status.ManualChange)
	must(t, containsAll(s.argosync(t, "status", s.Name), "0 of 3 rolled out; 3 held"))
	must(t, containsAll(s.argosync(t, "status"), "Needs attention", s.Name+"-prod1 and 1 more", "In all: "))

	for filter, want := range map[string]string{
		"--state=held --wave=prod -l team=" + s.Name: "prod1 prod2",
		"-l id=dev,team=" + s.Name:                   "dev",
		"--state=failed,rolling -l team=" + s.Name:   "",
	} {
		var got []string
		for line := range strings.Lines(s.argosync(t, append([]string{"status"}, strings.Fields(filter)...)...)) {
			if _, rest, found := strings.Cut(line, s.Name+"-"); found {
				got = append(got, strings.Fields(rest)[0])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, want %q", filter, got, want)
		}
	}
	must(t, containsAll(s.try(t, "status", s.Name, "--wave=prd").stderr, `Did you mean "prod"?`))
	must(t, containsAll(s.try(t, "status", "--state=faild").stderr, `Did you mean "Failed"?`))
}

func TestAnotherToolsReleaseIsNamed(t *testing.T) {
	s := newStack(t, "dev")
	s.holdValues()
	s.Values += ", hook: {image: slow}"
	s.apply()
	s.await("dev", status.ManualChange, "slow")
	s.edit(sandbox.Applications, s.Namespace, s.Name+"-dev",
		`{"operation":{"initiatedBy":{"automated":true,"username":"promoter"},"sync":{}},"status":{"operationState":null}}`)
	s.await("dev", status.Syncing, "started by promoter", "it releases image unset -> slow, values (message), which was held")
	s.awaitRuns("1.0.0", "held", "dev")
	s.await("dev", status.UpToDate, "promoter has released image")
	s.awaitEvent("dev", "HeldChangeReleased: promoter has released image")
}

func TestSetThatIsMadeAgainIsNotPaused(t *testing.T) {
	s := newStack(t, "dev")
	s.Rules = []string{class("infra", "create", "hold", "")}
	s.deploy()
	s.argosync(t, "pause", s.Name)
	s.await("dev", status.Paused)
	s.destroy()
	s.apply()
	s.await("dev", status.UpToDate)
	s.awaitRuns("1.0.0", "first", "dev")

	s.argosync(t, "pause", s.Name, "--reason", "the new one")
	s.await("dev", status.Paused, "the new one")
}

// destroy deletes the set, and waits until its Applications have gone.
func (s *stack) destroy() {
	s.t.Helper()
	must(s.t, s.Dynamic().Resource(sandbox.ApplicationSets).Namespace(s.Namespace).Delete(s.t.Context(), s.Name, metav1.DeleteOptions{}))
	sandboxtest.Eventually(s.t, func() error {
		if left := s.ApplicationsOf(s.t, s.Name); len(left) > 0 || s.ApplicationSet(s.t, s.Name) != nil {
			return fmt.Errorf("the set or %d Applications are left", len(left))
		}
		return nil
	})
}

func TestAutoSyncGoesOnAfterAnOperationWithNoResult(t *testing.T) {
	s := newStack(t, "dev")
	s.SyncPolicy, s.Rules = "automated: {}", []string{termination("timeout: 10m")}
	s.deploy()
	s.edit(sandbox.Applications, s.Namespace, s.Name+"-dev", `{"status":{"operationState":{"syncResult":null}}}`)
	s.upgrade("1.1.0")
	s.awaitRuns("1.1.0", "first", "dev")
	s.await("dev", status.UpToDate)
	s.expectOrder("dev", "auto-sync", "1.1.0")
}

func TestStatusTrustsOnlyTheTargetsOwnAgent(t *testing.T) {
	s := newStack(t, "dev")
	agent := s.ownAgent("--lease-duration=4s")
	s.Rules = []string{class("infra", "create", "hold", ""), driftPolicy("mode: warn")}
	s.deploy()
	exitsWith := func(code int) error {
		if r := s.try(t, "status", s.Name, "--fail-on-drift"); r.code != code {
			return fmt.Errorf("want exit code %d, got %+v", code, r)
		}
		return nil
	}
	sandboxtest.Eventually(t, func() error { return exitsWith(0) })

	agent.Kill() // The shared agent goes on, for other targets.
	sandboxtest.Eventually(t, func() error { return exitsWith(1) })
	must(t, containsAll(s.argosync(t, "status", s.Name), "No agent runs in namespace argosync for "+s.Name))
	must(t, containsAll(s.try(t, "pause", s.Name).stderr, "no agent runs for this"))
}

func TestWindowOfAGlobalProjectTakesNoSlot(t *testing.T) {
	s := newStack(t, "prod1", "prod2")
	s.Project = s.Name
	deny := func(env string) string {
		return fmt.Sprintf(`{kind: deny, schedule: "* * * * *", duration: 1h, applications: [%s-%s]}`, s.Name, env)
	}
	s.MustApply(t, fmt.Sprintf(projectWithWindows, s.Name+"-global", deny("prod1")))
	s.MustApply(t, fmt.Sprintf(projectWithWindows, s.Name+"-unrelated", deny("prod2")))
	s.MustApply(t, fmt.Sprintf(projectWithWindows, s.Name+", labels: {under: "+s.Name+"}", ""))
	global := fmt.Sprintf("[{projectName: %s-global, labelSelector: {matchLabels: {under: %[1]s}}}]", s.Name)
	s.edit(configMaps, sandbox.Namespace, "argocd-cm", fmt.Sprintf(`{"data":{"globalProjects":%q}}`, global))
	sandboxtest.Eventually(t, func() error {
		var projects struct{ Items []any }
		err := s.API(t.Context(), "GET", "/api/v1/projects/"+s.Name+"/globalprojects", nil, &projects)
		return errors.Join(err, containsAll(fmt.Sprint(projects), s.Name+"-global"))
	})

	s.Rules = []string{class("infra", "create, chart_version", "hold", `maxUpdate: "1"`)}
	s.apply()
	s.await("prod2", status.UpToDate)
	s.await("prod1", status.SyncWindowClosed, "a global project")
	s.expectOrder("prod2")

	s.MustApply(t, fmt.Sprintf(projectWithWindows, s.Name+", labels: {under: none}", ""))
	s.await("prod1", status.UpToDate)
}
