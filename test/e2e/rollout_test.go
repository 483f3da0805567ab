package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestSplitShipsChartWithOldValues(t *testing.T) {
	s := newStack(t, "dev", "staging", "prod")
	s.useValuesRepo()
	s.SyncPolicy = "automated: {prune: true}"
	s.Rules = []string{class("infra", "create, chart_version", "split", "approval: true")}
	s.apply()
	s.await("prod", status.AwaitingApproval, "create")
	s.argosync(t, "approve", s.Name, "--wave", "prod")
	s.awaitAll(status.UpToDate)
	s.expectWaves("1.0.0")

	held := s.commit("values.yaml", "message: second")
	s.PublishAppChart(t, s.Name, "1.1.0")
	s.notify("prod") // Prod hears of it first, and dev must still go first.
	s.await("prod", status.AwaitingApproval, "chart 1.0.0 -> 1.1.0", "values")
	s.awaitRuns("1.1.0", "first", "dev", "staging")
	s.await("dev", status.ManualChange)
	s.await("staging", status.ManualChange)
	must(t, s.runs("prod", "1.0.0", "first"))
	must(t, containsAll(s.argosync(t, "status", s.Name), "2 of 3 rolled out", "chart 1.0.0 -> 1.1.0", "(held)", "AwaitingApproval"))
	must(t, containsAll(s.argosync(t, "diff", s.app("prod")), "held", `/data/message: "first" -> "second"`))
	awaitMetric(t, s.agent, "argosync_held_applications", s.Name, " 3")

	must(t, containsAll(s.argosync(t, "approve", s.Name, "--wave", "prod"), "chart 1.0.0 -> 1.1.0"))
	s.awaitRuns("1.1.0", "first", "prod")
	s.awaitAll(status.ManualChange)
	s.expectWaves("1.1.0")
	s.expectOrder("", held)
	s.awaitEvent("prod", "SyncStarted", "chart 1.0.0 -> 1.1.0")
	awaitMetric(t, s.agent, "argosync_syncs_started_total", s.Name, `"rollout"`, " 6")

	s.Sync(t, s.app("dev"))
	s.awaitRuns("1.1.0", "second", "dev")
	s.await("dev", status.UpToDate)
	must(t, s.runs("staging", "1.1.0", "first"))
}

func TestInlineValuesHoldAChartUntilItMaySplit(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Values = "message: first, unset: null"
	s.Rules = []string{class("infra", "create, chart_version", "hold", "")}
	s.deploy()

	s.Values = "message: second"
	s.upgrade("1.1.0")
	s.awaitAll(status.MixedChange, "chart 1.0.0 -> 1.1.0 waits with values (message")
	s.expectOrder("", "1.1.0")

	s.Rules = []string{class("infra", "create, chart_version", "split", "")}
	s.apply()
	s.awaitRuns("1.1.0", "first", "dev", "prod")
	s.awaitAll(status.ManualChange)
	s.expectWaves("1.1.0")
	s.expectOrder("", "second")
}

func TestValuesCommitHoldsAChartOnlyIfItMatters(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.useValuesRepo()
	s.Rules = []string{class("infra", "create, chart_version", "hold", "")}
	s.deploy()

	unrelated := s.commit("another-team.yaml", "replicas: 3")
	s.PublishAppChart(t, s.Name, "1.1.0")
	s.notify("dev")
	s.awaitRuns("1.1.0", "first", "dev", "prod")
	s.awaitAll(status.UpToDate)
	s.expectWaves("1.1.0")
	s.expectOrder("", unrelated)

	s.commit("values.yaml", "message: second")
	s.PublishAppChart(t, s.Name, "1.2.0")
	s.notify("dev")
	s.awaitAll(status.MixedChange, "chart 1.1.0 -> 1.2.0 waits with values")
	s.expectOrder("", "1.2.0")
}

const kustomizedDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: %d
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec: {containers: [{name: app, image: app}]}`

func TestImageRollsWhileACommitWaits(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.commit("app/kustomization.yaml", "resources: [deployment.yaml]")
	s.commit("app/deployment.yaml", fmt.Sprintf(kustomizedDeployment, 1))
	source := `source: {repoURL: %q, path: app, targetRevision: main, kustomize: {nameSuffix: "-{{.id}}", images: [%s]}}`
	s.Sources = fmt.Sprintf(source, s.RepoURL(s.Name), "app:1")
	s.Rules = []string{class("bot", "create, image", "split", "")}
	s.deploy()

	held := s.commit("app/deployment.yaml", fmt.Sprintf(kustomizedDeployment, 2))
	s.notify("dev")
	s.await("dev", status.ManualChange, "manifests")
	s.Sources = fmt.Sprintf(source, s.RepoURL(s.Name), "app:2")
	s.apply()
	sandboxtest.Eventually(t, func() error {
		return containsAll(s.field(deployments, "app-prod", "spec", "template", "spec", "containers"), "app:2")
	})
	s.awaitAll(status.ManualChange, "manifests")
	s.expectOrder("dev prod", "app:2")
	s.expectOrder("", held)
	if replicas := s.field(deployments, "app-dev", "spec", "replicas"); replicas != "1" {
		t.Errorf("the held commit has set replicas to %s", replicas)
	}
}

func TestFailedHookHaltsTheRollout(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{class("all", "any", "hold", ""), ruleOf("TerminationRule", "retry", "timeout: 10m, retry: {limit: 1, backoff: {duration: 1s}}")}
	s.deploy()

	// Argo CD 2.14 takes a failed hook that is still there for the retry's result.
	s.Values = "message: second, hook: {image: fail, deletePolicy: 'HookFailed,BeforeHookCreation'}"
	s.apply()
	s.await("dev", status.SyncFailed)
	s.await("prod", status.RolloutHalted, s.Name+"-dev")
	s.awaitEvent("dev", "SyncFailed")
	awaitMetric(t, s.agent, "argosync_stalled_applications", s.Name, " 2")
	if runs := s.hookRuns("dev"); runs != 2 {
		t.Errorf("the hook ran %d times, want once and one retry", runs)
	}
	s.expectOrder("dev", "second")

	s.argosync(t, "resume", s.Name)
	sandboxtest.Eventually(t, func() error { return containsAll(s.timeline.order("second"), "dev dev") })
	s.Values = "message: third, hook: {image: fixed}"
	s.apply()
	s.awaitRuns("1.0.0", "third", "dev", "prod")
	s.expectOrder("dev dev", "second")
	s.expectOrder("dev prod", "third")
}

const projectWithWindows = `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], syncWindows: [%s]}}`

func TestDenyWindowTakesNoSlot(t *testing.T) {
	s := newStack(t, "prod1", "prod2", "prod3")
	s.Project = s.Name
	s.MustApply(t, fmt.Sprintf(projectWithWindows, s.Name, `{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["*-prod1"]}`))
	sandboxtest.Eventually(t, func() error { return s.API(t.Context(), "GET", "/api/v1/projects/"+s.Name+"/detailed", nil, nil) })
	s.Rules = []string{class("infra", "create, chart_version", "hold", `maxUpdate: "1"`)}
	s.apply()
	s.await("prod2", status.UpToDate)
	s.await("prod3", status.UpToDate)
	s.await("prod1", status.SyncWindowClosed)
	if got := s.timeline.matching(); len(got) != 2 || got[1].before[got[0].env].Text("status", "health", "status") != "Healthy" {
		t.Errorf("want prod2 and prod3, one at a time; got %s", s.timeline.order())
	}

	s.MustApply(t, fmt.Sprintf(projectWithWindows, s.Name, ""))
	s.await("prod1", status.UpToDate)
	s.expectWaves("1.0.0")
}

func TestRollbackStaysUntilResumed(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{class("infra", "create, chart_version", "hold", "")}
	s.deploy()
	s.upgrade("1.1.0")
	s.awaitRuns("1.1.0", "first", "dev", "prod")
	s.awaitAll(status.UpToDate)

	must(t, containsAll(s.argosync(t, "rollback", s.Name), "-dev: chart 1.1.0 -> 1.0.0", "-prod: chart 1.1.0 -> 1.0.0"))
	s.awaitRuns("1.0.0", "first", "dev", "prod")
	s.awaitAll(status.RolledBack, "by ")
	s.apply()
	s.notify("dev")
	if r := s.try(t, "rollback", s.app("dev")); r.code != 1 || !strings.Contains(r.stderr, "rolled back already") {
		t.Errorf("a second rollback gives %+v", r)
	}
	s.expectWaves("1.1.0")

	s.argosync(t, "resume", s.Name)
	s.awaitRuns("1.1.0", "first", "dev", "prod")
	s.expectOrder("dev prod dev prod", "1.1.0")
}

func TestForgedAnnotationsDeployNothing(t *testing.T) {
	s := newStack(t, "prod")
	s.Rules = []string{class("infra", "create, chart_version", "split", "")}
	s.deploy()
	s.Rules, s.Values = []string{class("infra", "create, chart_version", "split", "approval: true")}, "message: second"
	s.upgrade("1.1.0")
	s.await("prod", status.AwaitingApproval)

	// The set controller soon reverts a forged policy, so the forger keeps at it.
	report := status.Status{Version: 1, Policy: s.status("prod").Policy, State: status.Settled, Reason: status.UpToDate}
	lax := `{"version":1,"agentStarts":true,"classes":[{"name":"all","changes":["any"]}]}`
	_, err := policy.Decode(lax)
	must(t, err)
	forgery := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q,%q:%q}}}`, policy.StatusAnnotation, report.Encode(), policy.Annotation, lax)
	sandboxtest.Consistently(t, 5*time.Second, func() error {
		s.edit(sandbox.Applications, s.Namespace, s.Name+"-prod", forgery)
		return s.runs("prod", "1.0.0", "first")
	})
	s.await("prod", status.AwaitingApproval)
	s.expectOrder("prod")
}

func TestPruningEverythingWaitsForAPerson(t *testing.T) {
	s := newStack(t, "dev")
	s.SyncPolicy = "automated: {prune: true}"
	s.Rules = []string{class("infra", "create, chart_version", "split", "")}
	s.deploy()

	// The new chart renders nothing with the old values, and something with the held ones.
	chart := sandboxtest.Chart()
	chart["templates/app.yaml"] = "{{ if .Values.enabled }}\n" + chart["templates/app.yaml"] + "\n{{ end }}"
	must(t, s.PublishChart(t.Context(), s.Name, "1.1.0", chart))
	s.Version = "1.1.0"
	s.apply()
	s.await("dev", status.WouldPruneEverything)
	s.Values += ", enabled: true"
	s.apply()
	s.await("dev", status.WouldPruneEverything, "values")
	s.expectOrder("", "dryRun")
	s.expectOrder("", "rollout", "1.1.0")
	must(t, s.runs("dev", "1.0.0", "first"))
}

func TestTakingOverFromRollingSyncAndHandingBack(t *testing.T) {
	s := newStack(t, "dev", "prod")
	// Server-side apply cannot take the last field out of an object.
	s.SyncPolicy, s.Annotations = "automated: {prune: true}, syncOptions: [PruneLast=true]", "owner: web"
	native := []string{class("all", "any", "hold", "")}
	s.Rules = native
	s.apply()
	s.WaitHealthy(t, s.app("dev"), s.app("prod"))

	s.Rules, s.Values = []string{class("infra", "chart_version", "split", "")}, "message: second"
	s.upgrade("1.1.0")
	s.awaitRuns("1.1.0", "first", "dev", "prod")
	s.awaitAll(status.ManualChange)
	s.expectWaves("1.1.0")

	s.Rules = native
	s.apply()
	s.awaitRuns("1.1.0", "second", "dev", "prod")
	s.expectOrder("", "rollout", "second")
}

func TestObserveChangesNothing(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Enforcement, s.Rules = "observe", []string{class("infra", "create, chart_version", "hold", "")}
	s.apply()
	s.await("dev", status.WouldSync, "create")
	s.await("prod", status.EarlierWave)
	s.Sync(t, s.app("dev"))
	s.await("prod", status.WouldSync)
	s.expectOrder("dev")
}

func TestShardForAnotherNamespace(t *testing.T) {
	s := newStack(t, "dev")
	s.Namespace = "team-" + s.Name
	s.CreateNamespace(t, s.Namespace)
	s.ownAgent("--watch-namespace=" + s.Namespace)
	s.useValuesRepo()
	s.Rules = []string{class("infra", "create, chart_version", "hold", "")}
	s.deploy()
	s.commit("another-team.yaml", "replicas: 3")
	s.PublishAppChart(t, s.Name, "1.1.0")
	s.notify("dev")
	s.awaitRuns("1.1.0", "first", "dev")
	must(t, containsAll(s.argosync(t, "status", s.Namespace+"/"+s.Name), s.Name+"-dev"))
}

func TestHeldValuesThatAddAnObjectDoNotBlockTheNextWave(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{class("infra", "create, chart_version", "split", "")}
	s.deploy()
	chart := sandboxtest.Chart()
	chart["templates/extra.yaml"] = "{{ if .Values.extra }}" + fmt.Sprintf(kustomizedDeployment, 1) + "\n{{ end }}"
	// This one is Suspended, and must not count.
	chart["templates/paused.yaml"] = strings.NewReplacer(
		"{name: app}\nspec:", `{name: "{{ .Release.Name }}-paused", annotations: {argocd.argoproj.io/ignore-healthcheck: "true"}}`+"\nspec:\n  paused: true",
		"app: app", "app: paused",
	).Replace(fmt.Sprintf(kustomizedDeployment, 0))
	must(t, s.PublishChart(t.Context(), s.Name, "1.1.0", chart))
	s.Version, s.Values = "1.1.0", "message: first, extra: true"
	s.apply()
	s.awaitRuns("1.1.0", "first", "dev", "prod")
	s.awaitAll(status.ManualChange)
	s.expectOrder("", "extra")
	must(t, containsAll(s.argosync(t, "wait", s.Name, "--revision", "1.1.0", "--timeout", "2m"), "2 of 2"))
}
