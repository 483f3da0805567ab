package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const (
	hookSecret = `{apiVersion: v1, kind: Secret, metadata: {name: "{{ .Release.Name }}-login", annotations: {argocd.argoproj.io/hook: PreSync}},
  stringData: {setting: "{{ .Values.setting }}"}}`
	plainSecret = `{apiVersion: v1, kind: Secret, metadata: {name: "{{ .Release.Name }}-login"}, stringData: {setting: "{{ .Values.setting }}"}}`
)

// automateAll has the agent roll out every change.
func (s *stack) automateAll() {
	s.Rules, s.Enforcement = []string{class("all", "any", "hold", "")}, compile.Agent
}

func (s *stack) login(env string) string {
	setting, _ := base64.StdEncoding.DecodeString(s.field(secrets, s.Name+"-"+env+"-login", "data", "setting")) // It is empty until there is one.
	return string(setting)
}

func (s *stack) marker(env string) string {
	return s.field(configMaps, s.Name+"-"+env+"-marker", "data", "build")
}

// serveGit serves the sandbox's repositories through a handler of the test's, and points the stack's sources there.
func (s *stack) serveGit(handle proxyHandler) (url string) {
	git, err := gittest.Handler(filepath.Join(s.Dir(), "git"))
	must(s.t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, git) }))
	s.t.Cleanup(server.Close)
	url = server.URL + "/" + s.Name + ".git"
	s.Sources = strings.ReplaceAll(s.Sources, s.RepoURL(s.Name), url)
	return url
}

func TestCommitThatNoRenderShowsIsDeployed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		template, more string
		live           func(*stack, string) string
	}{
		"a Secret that is a hook":  {hookSecret, "", (*stack).login},
		"a Secret that is ignored": {plainSecret, ", ignoreDifferences: [{kind: Secret, jsonPointers: [/data]}]", (*stack).login},
		"a file with the time":     {marker(`"{{ .Values.setting }} at {{ now }}"`), "", (*stack).marker},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "dev", "prod")
			s.useValuesRepo()
			s.Sources += c.more
			s.automateAll()
			s.publish("1.0.0", chartWith("setting.yaml", c.template))
			s.commit("values.yaml", "{message: first, setting: old}")
			s.deploy()

			unrelated := s.commit("another-team.yaml", "replicas: 3")
			for _, env := range s.Envs {
				s.notify(env)
				s.awaitInert(env, unrelated)
			}
			s.expectOrder("dev prod")

			rotated := s.commit("values.yaml", "{message: first, setting: new}")
			s.notify("dev")
			s.notify("prod")
			s.argosync(t, "wait", s.Name, "--revision", rotated)
			for _, env := range s.Envs {
				must(t, containsAll(c.live(s, env), "new"))
			}
			s.expectWaves(rotated)
		})
	}
}

func TestCommitThatChangesOnlyAHashOfItsIDIsDeployed(t *testing.T) {
	s := newStack(t, "dev")
	s.MustCommit(t, s.Name, chartWith("marker.yaml", marker(`"{{ sha256sum .Values.commit }}"`)))
	s.Sources = fmt.Sprintf(`source: {repoURL: %q, path: ., targetRevision: main, helm: {parameters: [{name: commit, value: $ARGOCD_APP_REVISION, forceString: true}]}}`, s.RepoURL(s.Name))
	s.automateAll()
	s.deploy()
	first := s.marker("dev")
	next := s.commit("README.md", "Read me.")
	s.notify("dev")
	if s.argosync(t, "wait", s.Name, "--revision", next); s.marker("dev") == first {
		t.Errorf("the hash of the first commit is still live, and the status is %+v", s.status("dev"))
	}
}

func TestCommitThatNothingCanJudgeWaitsForAPerson(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.useValuesRepo()
	url := s.serveGit(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if user, _, _ := r.BasicAuth(); user == "argocd" {
			git.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	})
	s.MustApply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s, labels: {argocd.argoproj.io/secret-type: repository}},
		stringData: {url: %q, username: argocd, password: any}}`, s.Name, sandbox.Namespace, url))
	s.automateAll()
	chart := chartWith("setting.yaml", hookSecret)
	s.publish("1.0.0", chart)
	s.commit("values.yaml", "{message: first, setting: old}")
	s.deploy()

	rotated := s.commit("values.yaml", "{message: first, setting: new}")
	s.publish("1.1.0", chart)
	s.notify("dev")
	s.notify("prod")
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.awaitAll(status.ManualChange, rotated[:7], "needs to read Git")
	if r := s.try(t, "wait", s.Name, "--revision", rotated); r.code != 4 || s.login("prod") != "old" {
		t.Fatalf("wait gives %+v, and prod has %q", r, s.login("prod"))
	}
	s.argosync(t, "release", s.Name)
	sandboxtest.Eventually(t, func() error { return containsAll(s.login("prod"), "new") })
	s.expectWaves(rotated)
}

func TestCommitThatAutoSyncDoesNotSeeIsNotRolledOut(t *testing.T) {
	s := newStack(t, "dev")
	s.useValuesRepo()
	s.SyncPolicy, s.Rules = "automated: {}", []string{termination("timeout: 10m")}
	s.publish("1.0.0", chartWith("setting.yaml", hookSecret))
	s.commit("values.yaml", "{message: first, setting: old}")
	s.deploy()
	rotated := s.commit("values.yaml", "{message: first, setting: new}")
	s.notify("dev")
	if r := s.try(t, "wait", s.Name, "--revision", rotated); r.code != 4 {
		t.Fatalf("wait gives %+v while %q is live", r, s.login("dev"))
	}
	s.await("dev", status.ManualChange, "auto-sync does not deploy")
}

func TestCommitToAnotherFolderEndsNoMigration(t *testing.T) {
	starters(t, func(_ *testing.T, s *stack, purpose string) {
		s.useValuesRepo()
		s.Rules = append(s.Rules, termination("supersede: true"))
		s.deploy()
		s.commit("values.yaml", "{message: second, hook: {image: stuck}}")
		s.notify("dev")
		s.awaitResult("waiting for completion of hook", "message")

		unrelated := s.commit("another-team/values.yaml", "replicas: 3")
		s.notify("dev")
		s.await("dev", status.Syncing, unrelated[:7])
		sandboxtest.Consistently(s.t, 10*time.Second, func() error {
			if ops := s.timeline.matching(purpose); !ops[1].terminatedAt.IsZero() {
				return errors.New("the migration was ended")
			}
			return nil
		})

		s.commit("values.yaml", "{message: fixed, hook: {image: migrate}}")
		s.notify("dev")
		s.awaitRuns("1.0.0", "fixed", "dev")
	})
}
