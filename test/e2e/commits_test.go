package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// inspecting is a class that judges commits by their files, and goes ahead of what is held.
func inspecting(changes, prod string) string {
	return class("git", changes, "split, inspectCommits: true", prod)
}

// useUmbrella deploys the folder web, whose Chart.yaml depends on the stack's chart.
func (s *stack) useUmbrella(helm string) {
	s.commit("web/values.yaml", "app: {message: first}")
	s.depend("1.0.0")
	s.Sources = fmt.Sprintf("source: {repoURL: %q, targetRevision: main, path: web, helm: {%s}}", s.RepoURL(s.Name), helm)
	s.Rules = []string{inspecting("create, chart_version, image", "")}
}

func (s *stack) depend(version string) string {
	return s.commit("web/Chart.yaml", fmt.Sprintf("{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: %s, alias: app, version: %s, repository: %q}]}",
		s.Name, version, s.ChartURL()))
}

func (s *stack) bump(version string) string {
	s.PublishAppChart(s.t, s.Name, version)
	return s.depend(version)
}

func (s *stack) git(args ...string) string {
	s.t.Helper()
	output, err := s.Git(s.t.Context(), s.Name, args...)
	must(s.t, err)
	return output
}

func TestUmbrellaBumpGoesPastValuesThatCameFirst(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.useUmbrella("")
	s.Rules = append(s.Rules, driftPolicy("mode: correct"))
	s.deploy()
	s.commit("web/values.yaml", "app: {message: held}")
	s.notify("dev")
	s.awaitAll(status.ManualChange, "values", "web/values.yaml")

	bumped := s.bump("1.1.0")
	s.notify("prod")
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.awaitAll(status.ManualChange, "values at "+bumped[:7]+" in web/values.yaml")
	s.expectWaves(bumped)
	must(t, containsAll(s.argosync(t, "status", s.Name), "values at", "web/values.yaml"))
	must(t, containsAll(s.argosync(t, "diff", s.app("dev"), "--show-values"), "held", "    web/values.yaml", `"first" -> "held"`))

	s.editMessage("dev")
	s.awaitRepair("dev", "1.1.0", "first")

	again := s.bump("1.2.0")
	s.notify("dev")
	s.awaitRuns("1.2.0", "first", s.Envs...)
	s.awaitAll(status.ManualChange, "values at "+again[:7])
	s.expectWaves(again)
	s.awaitQuiet("dev")
	s.Sync(t, s.app("dev"))
	s.awaitRuns("1.2.0", "held", "dev")
	s.await("dev", status.UpToDate)
	must(t, s.runs("prod", "1.2.0", "first"))
}

func TestUmbrellaBumpGoesPastValuesThatCameAfter(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.useUmbrella(`valueFiles: ["{{.env}}.yaml"]`)
	s.MustCommit(t, s.Name, map[string]string{"web/dev.yaml": "app: {message: dev}", "web/prod.yaml": "app: {message: prod}"})
	s.Rules = []string{inspecting("create, chart_version", "approval: true")}
	s.apply()
	s.await("prod", status.AwaitingApproval)
	s.argosync(t, "approve", s.Name, "--wave", "prod")
	s.awaitAll(status.UpToDate)

	s.bump("1.1.0")
	edited := s.commit("web/prod.yaml", "app: {message: held}")
	s.notify("dev")
	s.await("prod", status.AwaitingApproval, "chart_version", "web/Chart.yaml", "web/prod.yaml")
	must(t, s.runs("dev", "1.1.0", "dev"))
	s.argosync(t, "approve", s.Name, "--wave", "prod")
	s.awaitRuns("1.1.0", "prod", "prod")
	s.await("prod", status.ManualChange, "web/prod.yaml")
	s.await("dev", status.UpToDate)
	s.expectWaves(edited)
}

func TestASplitThatIsNotExactShipsAnEarlierCommitOrHolds(t *testing.T) {
	s := newStack(t, "dev")
	s.useUmbrella("")
	s.deploy()
	bumped := s.bump("1.1.0")
	s.commit("web/values.yaml", "app: {message: first, replicas: 2}")
	s.notify("dev")
	s.await("dev", status.ManualChange, "values "+bumped[:7])
	must(t, s.runs("dev", "1.1.0", "first"))

	s.bump("1.2.0")
	s.notify("dev")
	s.await("dev", status.MixedChange, "no split is exact", "it adds app.replicas")
	s.stays(func() error { return s.runs("dev", "1.1.0", "first") })
	if replicas := s.field(deployments, s.Name+"-dev", "spec", "replicas"); replicas != "1" {
		t.Errorf("the held value has shipped: %s replicas", replicas)
	}
}

func TestARolledBackBumpStaysBackWhenValuesAreCommitted(t *testing.T) {
	s := newStack(t, "dev")
	s.useUmbrella("")
	s.deploy()
	s.commit("web/values.yaml", "app: {message: held}")
	s.bump("1.1.0")
	s.notify("dev")
	s.awaitRuns("1.1.0", "first", "dev")
	s.await("dev", status.ManualChange)
	said := s.argosync(t, "rollback", s.app("dev"))
	s.awaitRuns("1.0.0", "first", "dev")
	s.await("dev", status.RolledBack, "chart_version", "was rolled back")
	if said += s.status("dev").Message; strings.Contains(said, "values ") {
		t.Errorf("values that never shipped are said to be rolled back:\n%s", said)
	}

	edited := s.commit("web/values.yaml", "app: {message: again}")
	s.notify("dev")
	s.await("dev", status.RolledBack, edited[:7])
	s.stays(func() error { return s.runs("dev", "1.0.0", "first") })
	s.bump("1.2.0")
	s.notify("dev")
	s.awaitRuns("1.2.0", "first", "dev")
}

func (s *stack) awaitImage(env, image string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		if containers := s.field(deployments, s.Name+"-"+env, "spec", "template", "spec", "containers"); !strings.Contains(containers, "image:"+image+" ") {
			return fmt.Errorf("%s runs %s; its status is %+v", env, containers, s.status(env))
		}
		return nil
	})
}

func TestKustomizeImagesShipWhileTheBaseWaits(t *testing.T) {
	s := newStack(t, "dev", "prod")
	base := func(message, image string) {
		s.commit("base/app.yaml", fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s}, data: {chartVersion: none, message: %[2]s}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: app}, {name: side, image: %[3]q}]}}}}`, s.Name, message, image))
	}
	tag := func(tag string) {
		overlays := map[string]string{}
		for _, env := range s.Envs {
			overlays[env+"/kustomization.yaml"] = fmt.Sprintf("{resources: [../base], nameSuffix: -%s, images: [{name: app, newTag: %s}]}", env, tag)
		}
		s.MustCommit(t, s.Name, overlays)
	}
	s.commit("base/kustomization.yaml", "resources: [app.yaml]")
	base("first", "side:1")
	tag("v1")
	s.Sources = fmt.Sprintf(`source: {repoURL: %q, targetRevision: main, path: "{{.env}}"}`, s.RepoURL(s.Name))
	s.Rules = []string{inspecting("create, image", "")}
	s.deploy()

	base("first", "side:2") // Only its render shows that this is an image.
	s.notify("dev")
	s.awaitImage("prod", "side:2")
	base("held", "side:2")
	s.notify("dev")
	s.awaitAll(status.ManualChange, "manifests", "base/app.yaml")
	for _, next := range []string{"v2", "v3"} {
		tag(next)
		s.notify("prod")
		s.awaitImage("prod", "app:"+next)
		s.awaitAll(status.ManualChange, "base/app.yaml")
		s.expectOrder("dev prod", "rollout", "app=app:"+next)
		s.awaitRuns("none", "first", s.Envs...)
	}
}

func TestImageUpdatersWriteBackShipsAsAnImage(t *testing.T) {
	s := newStack(t, "dev")
	s.useUmbrella("")
	s.commit("web/templates/pod.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-image"}, data: {image: "{{ .Values.image.name }}:{{ .Values.image.tag }}"}}`)
	s.commit("web/values.yaml", "{app: {message: first}, image: {name: app, tag: v1}}")
	s.deploy()
	s.commit("web/values.yaml", "{app: {message: held}, image: {name: app, tag: v1}}")
	s.commit("web/.argocd-source-"+s.Name+"-dev.yaml", `helm:
  parameters:
  - {name: image.name, value: registry.example.com/app, forcestring: true}
  - {name: image.tag, value: v2, forcestring: true}`)
	s.notify("dev")
	s.awaitEvent("dev", "SyncStarted: image", ".argocd-source-")
	s.await("dev", status.ManualChange, "values at")
	if image := s.field(configMaps, s.Name+"-dev-image", "data", "image"); image != "registry.example.com/app:v2" {
		t.Errorf("it runs %s", image)
	}
	must(t, s.runs("dev", "1.0.0", "first"))
}

func TestDashboardsShipByTheirPaths(t *testing.T) {
	s := newStack(t, "dev")
	s.useUmbrella("")
	s.commit("web/templates/dashboards.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-dashboards"}, data: {a: {{ .Files.Get "dashboards/a.json" | trim | quote }} }}`)
	s.commit("web/dashboards/a.json", "1")
	s.Rules = []string{class("first", "create", "hold", ""), ruleOf("RolloutClass", "dashboards", `paths: ["**/dashboards/*.json"]`)}
	s.deploy()
	shows := func(want string) error {
		if got := s.field(configMaps, s.Name+"-dev-dashboards", "data", "a"); got != want {
			return fmt.Errorf("the dashboard is %q; the status is %+v", got, s.status("dev"))
		}
		return nil
	}

	unused := s.commit("web/dashboards/unused.json", "1")
	s.notify("dev")
	s.awaitInert("dev", unused)
	s.commit("web/dashboards/a.json", "2")
	s.notify("dev")
	sandboxtest.Eventually(t, func() error { return shows("2") })
	s.expectOrder("dev dev", "rollout")

	s.MustCommit(t, s.Name, map[string]string{"web/dashboards/a.json": "3", "web/values.yaml": "app: {message: held}"})
	s.notify("dev")
	s.await("dev", status.MixedChange, "web/dashboards/a.json", "web/values.yaml")
	s.stays(func() error { return shows("2") })
}

func TestTagsAreInspectedAndALostCommitHolds(t *testing.T) {
	s := newStack(t, "dev")
	s.useUmbrella("")
	root := s.git("rev-parse", "main")
	s.commit("README.md", "first")
	s.git("tag", "--annotate", "--message=release", "v1.0.0", "main")
	s.Sources = strings.Replace(s.Sources, "targetRevision: main", `targetRevision: "v1.*"`, 1)
	agent := s.ownAgent("--lease-duration=4s")
	s.deploy()
	s.commit("web/values.yaml", "app: {message: held}")
	s.git("tag", "--annotate", "--message=release", "v1.1.0", s.bump("1.1.0"))
	s.notify("dev")
	s.awaitRuns("1.1.0", "first", "dev")
	s.await("dev", status.ManualChange, "web/values.yaml")
	awaitMetric(t, agent, `argosync_git_fetches_total{result="ok"} 1`)

	agent.Kill() // Its cache would still have the commits.
	s.git("tag", "--delete", "v1.0.0", "v1.1.0")
	s.git("update-ref", "refs/heads/main", root)
	s.git("tag", "v1.2.0", s.bump("1.2.0"))
	s.git("gc", "--prune=now", "--quiet")
	must(t, agent.Start())
	s.notify("dev")
	s.await("dev", status.UnreadableCommit, "no longer has commit", "force push", "sync the Application")
	must(t, s.runs("dev", "1.1.0", "first"))
	s.Sync(t, s.app("dev"))
	s.awaitRuns("1.2.0", "first", "dev")
	s.await("dev", status.UpToDate)
}

func TestAPrivateRepositoryHoldsUntilItsCredentialIsMounted(t *testing.T) {
	const password = "s3cret-of-the-repository"
	s := newStack(t, "dev", "prod")
	s.useUmbrella("")
	git, err := gittest.Handler(filepath.Join(s.Dir(), "git"))
	must(t, err)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, sent, _ := r.BasicAuth(); sent == password {
			git.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(server.Close)
	url := server.URL + "/" + s.Name + ".git"
	s.MustApply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s, labels: {argocd.argoproj.io/secret-type: repository}},
		stringData: {url: %q, username: reader, password: %s, insecure: "true"}}`, s.Name, sandbox.Namespace, url, password))
	s.Sources = strings.Replace(s.Sources, s.RepoURL(s.Name), url, 1)
	credentials := t.TempDir()
	mount := func(key, value string) { must(t, os.WriteFile(filepath.Join(credentials, key), []byte(value), 0o600)) }
	mount("url", server.URL)
	mount("ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	mount("password", password+"-not")
	agent := s.ownAgent("--git-credentials", credentials)
	s.deploy()

	bumped := s.bump("1.1.0")
	s.notify("dev")
	s.awaitAll(status.UnreadableCommit, "refuses the credential in "+credentials)
	seen := fmt.Sprint(s.status("dev"), s.events("dev"), s.recordText("dev"))
	mount("password", password)
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.expectWaves(bumped)
	log, err := os.ReadFile(agent.Log)
	if must(t, err); strings.Contains(seen+string(log), password) {
		t.Error("the password is in a status, an Event, a record or the log")
	}
}
