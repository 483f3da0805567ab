package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// These tests judge by what is live, never by the revisions that Argo CD reports.

// usualStack has a chart with values from Git. Charts roll out past held values, and drift is repaired.
func usualStack(t *testing.T, envs ...string) *stack {
	t.Helper()
	s := newStack(t, envs...)
	s.useValuesRepo()
	s.Rules = []string{class("infra", "create, chart_version", "split", ""), driftPolicy("mode: correct")}
	return s
}

// chartWith returns the sandbox's chart with more templates, given as path and content.
func chartWith(files ...string) map[string]string {
	chart := sandboxtest.Chart()
	for i := 0; i < len(files); i += 2 {
		chart["templates/"+files[i]] = "---\n" + files[i+1] + "\n"
	}
	return chart
}

// marker is a template whose one value tells two builds of a chart apart.
func marker(value string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-marker"}, data: {build: ` + value + `}}`
}

// publish adds a version of the stack's chart, or replaces it.
func (s *stack) publish(version string, chart map[string]string) {
	s.t.Helper()
	if s.PublishChart(s.t.Context(), s.Name, version, chart) != nil {
		must(s.t, s.RepublishChart(s.t.Context(), s.Name, version, chart))
	}
}

func (s *stack) hasMarker(env, want string) error {
	if got := s.field(configMaps, s.Name+"-"+env+"-marker", "data", "build"); got != want {
		return fmt.Errorf("%s has build %q and not %q; its status is %+v", env, got, want, s.status(env))
	}
	return nil
}

// stays gives the agent time to do wrong, after whatever the test has waited for.
func (s *stack) stays(check func() error) {
	s.t.Helper()
	sandboxtest.Consistently(s.t, 4*time.Second, check)
}

// awaitRepair edits the ConfigMap by hand, and waits until it is back.
func (s *stack) awaitRepair(env, version, message string) {
	s.t.Helper()
	s.editMessage(env)
	s.awaitRuns(version, message, env)
	s.awaitQuiet(env)
}

func (s *stack) awaitInert(env, commit string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error { return containsAll(fmt.Sprint(s.status(env).Unchanged), commit) })
}

func TestValuesPushedDuringARefreshStayHeld(t *testing.T) {
	s := usualStack(t, "dev", "prod")
	s.deploy()
	for try := range 5 {
		s.commit("another-team.yaml", fmt.Sprint("try: ", try))
		for _, env := range s.Envs {
			s.edit(sandbox.Applications, s.Namespace, s.Name+"-"+env, `{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`)
		}
		time.Sleep(time.Duration(try) * 40 * time.Millisecond) // The push has to land somewhere inside the comparison.
		held := s.commit("values.yaml", fmt.Sprint("message: held", try))
		for _, env := range s.Envs {
			s.notify(env)
			s.await(env, status.ManualChange, held[:7])
			must(t, s.runs(env, "1.0.0", "first"))
		}
		reverted := s.commit("values.yaml", "message: first")
		for _, env := range s.Envs {
			s.notify(env)
			s.awaitInert(env, reverted)
		}
	}
	s.commit("values.yaml", "message: held")
	s.PublishAppChart(t, s.Name, "1.1.0")
	s.notify("dev")
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.expectOrder("", "drift-repair")
}

// This writes what the race of the test above leaves, so that it does not depend on winning it.
func TestSyncedAtACommitThatWasNeverRenderedMovesNothing(t *testing.T) {
	s := usualStack(t, "prod")
	s.deploy()
	held := s.commit("values.yaml", "message: held")
	s.edit(sandbox.Applications, s.Namespace, s.Name+"-prod", fmt.Sprintf(`{"status":{"sync":{"status":"Synced","revisions":["1.0.0",%q]}}}`, held))
	s.await("prod", status.ManualChange, held[:7])
	s.awaitRepair("prod", "1.0.0", "first")
	s.PublishAppChart(t, s.Name, "1.1.0")
	s.notify("prod")
	s.awaitRuns("1.1.0", "first", "prod")
}

// expectPinsSurviveReusedRenders needs sources that follow the chart's newest 1.x version.
func (s *stack) expectPinsSurviveReusedRenders(publish func(version string)) {
	s.Annotations = "argocd.argoproj.io/manifest-generate-paths: /values.yaml"
	s.Rules[0] = class("infra", "create, chart_version", "split", "approval: true")
	approve := func() {
		s.await("prod", status.AwaitingApproval)
		s.argosync(s.t, "approve", s.Name, "--wave", "prod")
	}
	unrelatedCommit := func(text string) {
		commit := s.commit("another-team.yaml", text)
		s.notify("prod")
		s.awaitInert("prod", commit)
	}
	s.apply()
	approve()
	s.await("prod", status.UpToDate)

	publish("1.1.0")
	s.HardRefresh(s.t, s.app("prod"))
	s.await("prod", status.AwaitingApproval)
	unrelatedCommit("a: 1")
	s.edit(deployments, s.Name, s.Name+"-prod", `{"spec":{"replicas":3}}`)
	sandboxtest.Eventually(s.t, func() error { return containsAll(s.field(deployments, s.Name+"-prod", "spec", "replicas"), "1") })
	must(s.t, containsAll(s.field(deployments, s.Name+"-prod", "spec", "template", "metadata", "annotations", "chartVersion"), "1.0.0"))
	s.awaitQuiet("prod")

	approve()
	s.awaitRuns("1.1.0", "first", "prod")
	s.await("prod", status.UpToDate)
	unrelatedCommit("a: 2")
	s.argosync(s.t, "rollback", s.app("prod"))
	s.awaitRuns("1.0.0", "first", "prod")
	s.await("prod", status.RolledBack)
	s.stays(func() error { return s.runs("prod", "1.0.0", "first") })
}

func TestChartRangeWithGeneratePathsKeepsItsPins(t *testing.T) {
	s := usualStack(t, "prod")
	s.expectPinsSurviveReusedRenders(func(version string) { s.PublishAppChart(t, s.Name, version) })
}

func TestOCIChartWithGeneratePathsKeepsItsPins(t *testing.T) {
	t.Parallel()
	forms := []string{"helm", "native"}
	if sandboxtest.Shared(t).Release() == "2.14" { // It has no oci:// source.
		forms = forms[:1]
	}
	for _, form := range forms {
		t.Run(form, func(t *testing.T) {
			s := usualStack(t, "prod")
			source := fmt.Sprintf("repoURL: %q, chart: %s", s.HelmOCIURL(), s.Name)
			if form == "native" {
				source = fmt.Sprintf("repoURL: %q, path: .", s.OCIURL(s.Name))
			}
			s.Sources = strings.Replace(s.Sources, fmt.Sprintf("repoURL: %q, chart: %s", s.ChartURL(), s.Name), source, 1)
			push := func(version string) { must(t, s.PushChart(t.Context(), s.Name, version, sandboxtest.Chart())) }
			push("1.0.0")
			s.expectPinsSurviveReusedRenders(push)
		})
	}
}

func TestGeneratePathsThatMissTheValuesShipNothing(t *testing.T) {
	s := usualStack(t, "prod")
	s.Annotations = "argocd.argoproj.io/manifest-generate-paths: /elsewhere"
	exact := func(version string) string { return strings.Replace(s.Sources, `"1.*"`, `"`+version+`"`, 1) }
	first, second := exact("1.0.0"), exact("1.1.0")
	s.Sources = first
	s.deploy()
	s.commit("values.yaml", "message: held")
	s.HardRefresh(t, s.app("prod"))
	s.await("prod", status.ManualChange, "values")
	s.Sources = second
	s.upgrade("1.1.0")
	s.awaitRuns("1.1.0", "first", "prod")
	s.await("prod", status.ManualChange, "values")
}

// expectRenderChangeIsHeld starts with build "one" deployed, and build "two" published in its place.
func (s *stack) expectRenderChangeIsHeld() {
	s.t.Helper()
	s.HardRefresh(s.t, s.app("prod"))
	s.await("prod", status.ManualChange, "[render]", "ConfigMap", "-prod-marker")
	if drift := s.status("prod").Drift; len(drift) > 0 {
		s.t.Errorf("it counts as drift: %+v", drift)
	}
	s.edit(configMaps, s.Name, s.Name+"-prod-marker", `{"data":{"build":"by hand"}}`)
	sandboxtest.Eventually(s.t, func() error { return s.hasMarker("prod", "one") })
	s.awaitQuiet("prod")
	s.await("prod", status.ManualChange, "[render]")
	s.stays(func() error { return s.hasMarker("prod", "one") })
}

func TestRepublishedChartIsARenderChange(t *testing.T) {
	s := usualStack(t, "dev", "prod")
	s.Rules[0] = class("infra", "any", "split", "")
	s.commit("values.yaml", "{message: first, hook: {image: migrate}}")
	s.publish("1.0.0", chartWith("marker.yaml", marker("one")))
	s.deploy()
	s.publish("1.0.0", chartWith("marker.yaml", marker("two")))
	s.expectRenderChangeIsHeld()

	// Dev has not been rendered again, and still goes first.
	s.Rules[0] = class("infra", "any, render", "split", "")
	s.apply()
	sandboxtest.Eventually(t, func() error { return s.hasMarker("prod", "two") })
	s.awaitAll(status.UpToDate)
	must(t, s.hasMarker("dev", "two"))
	s.expectOrder("dev prod dev prod", "rollout")
	if runs := s.hookRuns("prod"); runs != 2 {
		t.Errorf("the hook ran %d times", runs)
	}
}

func TestMovedDependencyIsARenderChange(t *testing.T) {
	s := usualStack(t, "prod")
	s.publish("1.0.0", chartWith("marker.yaml", marker("one")))
	s.commit("umbrella/Chart.yaml", fmt.Sprintf(`{apiVersion: v2, name: umbrella, version: 0.1.0, dependencies: [{name: %s, version: "1.*", repository: %q}]}`, s.Name, s.ChartURL()))
	s.Sources = fmt.Sprintf("source: {repoURL: %q, path: umbrella, targetRevision: main}", s.RepoURL(s.Name))
	s.deploy()
	s.publish("1.1.0", chartWith("marker.yaml", marker("two")))
	s.expectRenderChangeIsHeld()
}

func TestMovedRemoteBaseIsARenderChange(t *testing.T) {
	s := usualStack(t, "prod")
	base := func(build string) {
		s.MustCommit(t, s.Name+"-base", map[string]string{
			"base/kustomization.yaml": "resources: [marker.yaml]\n",
			"base/marker.yaml":        "---\n" + strings.Replace(marker(build), "{{ .Release.Name }}", s.Name+"-prod", 1),
		})
	}
	base("one")
	s.commit("app/kustomization.yaml", fmt.Sprintf(`resources: ["%s//base?ref=main"]`, s.RepoURL(s.Name+"-base")))
	s.Sources = fmt.Sprintf("source: {repoURL: %q, path: app, targetRevision: main}", s.RepoURL(s.Name))
	s.SyncPolicy = "syncOptions: [ServerSideApply=true]"
	s.deploy()
	base("two")
	s.expectRenderChangeIsHeld()
}

func TestRandomValuesChangeNothingAndHoldNothing(t *testing.T) {
	t.Parallel()
	const random = `{apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {password: "{{ randAlphaNum 20 }}"}}`
	for name, syncPolicy := range map[string]string{"client": "", "server": "syncOptions: [ServerSideApply=true]"} {
		t.Run(name, func(t *testing.T) {
			s := usualStack(t, "prod")
			s.SyncPolicy, s.Rules[0] = syncPolicy, class("infra", "create, chart_version", "hold", "")
			chart := chartWith("secret.yaml", random, "marker.yaml", marker(`"{{ randAlphaNum 20 }}"`))
			s.publish("1.0.0", chart)
			s.deploy()
			password := func() string { return s.field(secrets, "password", "data", "password") }
			deployed := password()

			s.HardRefresh(t, s.app("prod"))
			s.await("prod", status.ManualChange, "[render]", "Secret")
			unrelated := s.commit("another-team.yaml", "replicas: 3")
			s.notify("prod")
			s.awaitInert("prod", unrelated)
			s.stays(func() error { return containsAll(password(), deployed) })

			s.edit(secrets, s.Name, "password", `{"stringData":{"password":"by hand"}}`)
			edited := password()
			s.await("prod", status.ManualChange, "Reported", "not known to be what was deployed")
			s.stays(func() error { return containsAll(password(), edited) })
			s.expectOrder("prod")

			s.publish("1.1.0", chart)
			s.notify("prod")
			s.awaitRuns("1.1.0", "first", "prod")
		})
	}
}

func TestHeldSecretValueIsShownAndNotShippedByARepair(t *testing.T) {
	s := usualStack(t, "prod")
	s.SyncPolicy = "syncOptions: [ServerSideApply=true]"
	s.publish("1.0.0", chartWith("secret.yaml", `{apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {password: "{{ .Values.password }}"}}`))
	s.commit("values.yaml", "{message: first, password: "+realPassword+"}")
	s.deploy()
	held := s.commit("values.yaml", "{message: first, password: held}")
	s.notify("prod")
	s.await("prod", status.ManualChange, "values", held[:7])

	must(t, s.Kube().CoreV1().Secrets(s.Name).Delete(t.Context(), "password", metav1.DeleteOptions{}))
	s.await("prod", status.ManualChange, "Reported", "no Secret's data is stored")
	s.editMessage("prod")
	s.awaitRuns("1.0.0", "first", "prod")
	s.expectOrder("", "drift-repair", "Secret")
	s.expectNoPassword("prod")
}

func TestHooksAreContent(t *testing.T) {
	s := usualStack(t, "dev", "prod")
	// Nothing but the hook tells the two charts apart.
	chart := func(version string) map[string]string {
		files := sandboxtest.Chart()
		files["templates/app.yaml"] = strings.NewReplacer("{{ quote .Chart.Version }}", "1.0.0", "{{ quote . }}", `"{{ . }}-`+version+`"`).Replace(files["templates/app.yaml"])
		return files
	}
	awaitHook := func(env, image string) {
		sandboxtest.Eventually(t, func() error { return containsAll(s.field(jobs, s.Name+"-"+env+"-hook", "spec", "template"), image) })
	}
	s.publish("1.0.0", chart("one"))
	s.commit("values.yaml", "{message: first, hook: {image: deployed}}")
	s.deploy()

	held := s.commit("values.yaml", "{message: first, hook: {image: held}}")
	for _, env := range s.Envs {
		s.notify(env)
		s.await(env, status.ManualChange, held[:7])
		must(t, containsAll(s.application(env).Text("status", "sync", "status"), "Synced"))
	}
	s.publish("1.1.0", chart("two"))
	s.notify("prod")
	awaitHook("dev", "deployed-two")
	awaitHook("prod", "deployed-two")
	s.awaitAll(status.ManualChange, held[:7])
	s.expectWaves("1.1.0")

	s.Rules[0] = class("infra", "any", "split", "")
	s.apply()
	awaitHook("prod", "held-two")
	s.expectWaves(held)
}

func TestApplicationThatIsMadeAgainComesBackAsItRan(t *testing.T) {
	t.Parallel()
	for _, onMixed := range []string{"split", "hold"} {
		t.Run(onMixed, func(t *testing.T) {
			s := usualStack(t, "prod")
			s.Rules[0] = class("infra", "create, chart_version", onMixed, "")
			s.deploy()
			s.commit("values.yaml", "message: held")
			s.notify("prod")
			s.await("prod", status.ManualChange)

			uid := s.field(configMaps, s.Name+"-prod", "metadata", "uid")
			must(t, s.Dynamic().Resource(sandbox.Applications).Namespace(s.Namespace).Delete(t.Context(), s.Name+"-prod", metav1.DeleteOptions{}))
			sandboxtest.Eventually(t, func() error { return containsAll(s.timeline.order("rollout"), "prod prod") })
			s.awaitRuns("1.0.0", "first", "prod")
			s.await("prod", status.ManualChange, "values")
			if s.field(configMaps, s.Name+"-prod", "metadata", "uid") == uid {
				t.Error("the objects were never deleted")
			}
		})
	}
}

func TestHeldCommitOfOneSourceStaysWhileAnotherShips(t *testing.T) {
	s := usualStack(t, "prod")
	extras := func(build string) {
		s.MustCommit(t, s.Name+"-extras", map[string]string{"extras/marker.yaml": "---\n" + strings.Replace(marker(build), "{{ .Release.Name }}", s.Name+"-prod", 1)})
	}
	extras("one")
	s.Sources = strings.TrimSuffix(s.Sources, "]") + fmt.Sprintf(", {repoURL: %q, path: extras, targetRevision: main}]", s.RepoURL(s.Name+"-extras"))
	s.Rules[0] = class("infra", "create, manifests", "split", "")
	s.deploy()
	s.commit("values.yaml", "message: held")
	extras("two")
	s.notify("prod")
	sandboxtest.Eventually(t, func() error { return s.hasMarker("prod", "two") })
	s.await("prod", status.ManualChange, "values")
	s.awaitRepair("prod", "1.0.0", "first")
	must(t, s.hasMarker("prod", "two"))
}

func TestPinThatCannotBeRenderedHolds(t *testing.T) {
	s := usualStack(t, "prod")
	s.deploy()
	s.commit("values.yaml", "{message: held, region: east}")
	chart := sandboxtest.Chart()
	chart["templates/region.yaml"] = `# {{ required "a region is needed" .Values.region }}`
	s.publish("1.1.0", chart)
	s.notify("prod")
	s.await("prod", status.ComparisonFailed, "pinned", "a region is needed")
	s.expectOrder("prod")
	s.awaitRepair("prod", "1.0.0", "first")
}

// Argo CD 3.0 to 3.3 report this as they do an Application of which nothing exists.
func TestObjectsFromBeforeAnApplicationAreNoFirstDeployment(t *testing.T) {
	s := usualStack(t, "prod")
	s.MustApply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s-prod, namespace: %[1]s}, data: {message: mine}}", s.Name))
	s.apply()
	s.await("prod", status.UnknownBaseline)
	if message := s.field(configMaps, s.Name+"-prod", "data", "message"); message != "mine" {
		t.Errorf("the ConfigMap was overwritten with %q", message)
	}
}
