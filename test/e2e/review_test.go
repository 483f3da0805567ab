package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// branch makes a commit that main does not have.
func (s *stack) branch(name string, files map[string]string) string {
	s.t.Helper()
	commit := s.MustCommit(s.t, s.Name, files).SHA
	s.git("update-ref", name, commit)
	s.git("update-ref", "refs/heads/main", commit+"^")
	return commit
}

// diff runs with a token that may only get Applications, and with no kubeconfig.
func (s *stack) diff(args ...string) result {
	s.t.Helper()
	token, err := s.AgentToken(s.t.Context(), time.Hour)
	must(s.t, err)
	command := s.command(s.t.Context(), append([]string{"diff"}, args...)...)
	command.Env = append(command.Env, "ARGOCD_AUTH_TOKEN="+token, "KUBECONFIG=/nonexistent")
	return run(s.t, command)
}

// fates has a line for each Application of a review.
func (s *stack) fates(args ...string) string {
	s.t.Helper()
	r := s.diff(append(args, "-o", "json")...)
	var review preview.Review
	if err := json.Unmarshal([]byte(r.stdout), &review); err != nil || r.code != 0 {
		s.t.Fatalf("%v: %+v", err, r)
	}
	var lines []string
	for _, p := range review.Applications {
		line := p.Wave + " " + string(p.Fate)
		for _, c := range p.Changes {
			line += fmt.Sprint(" ", c.Classes)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

const passwordSecret = `{apiVersion: v1, kind: Secret, metadata: {name: "{{ .Release.Name }}"}, stringData: {{ toJson .Values.secrets }} }`

func TestDiffOfAnUnmergedBranchChangesNothingAndShowsNoSecret(t *testing.T) {
	s := newStack(t, "dev", "prod1", "prod2")
	s.useValuesRepo()
	s.commit("values.yaml", "{message: first, secrets: {password: old-hunter2}}")
	s.publish("1.0.1", chartWith("secret.yaml", passwordSecret))
	s.Rules = []string{class("charts", "create, chart_version", "hold", ""), guardOf("hold: [{kind: Secret, actions: [delete]}]")}
	s.deploy()
	s.Rules[0] = class("charts", "create, chart_version", "hold", "approval: true")
	s.apply()
	s.PublishAppChart(t, s.Name, "2.0.0")
	s.publish("2.1.0", chartWith("secret.yaml", passwordSecret))
	values, err := json.Marshal(map[string]any{"message": hostileText, "secrets": map[string]string{"password": "new-hunter2", "token": "added-hunter2"}})
	must(t, err)
	commit := s.branch("refs/heads/feature", map[string]string{"values.yaml": string(values)})
	s.branch("refs/pull/7/merge", map[string]string{"values.yaml": "{message: pulled, secrets: {password: old-hunter2}}"})
	sandboxtest.Eventually(t, func() error { return containsAll(s.fates(s.Name, "--revision", "2.1.0"), "prod NeedsApproval") })
	syncs := len(s.timeline.matching())

	for _, format := range []string{"text", "markdown", "json"} {
		r := s.diff(s.Name, "--revision", "feature", "-o", format)
		must(t, containsAll(r.stdout, commit[:7], "/data/message", "/data/token", "(masked)", "<b>now</b>"))
		if strings.Contains(r.stdout+r.stderr, "hunter2") || strings.Contains(r.stdout, "aHVudGVy") || strings.Count(r.stdout, "/data/token") != 1 || r.code != 0 {
			t.Errorf("want one masked difference as %s, got %+v", format, r)
		}
	}
	for revision, want := range map[string]string{
		"feature": "dev Held []; prod Held []; prod Held []",
		"main":    "dev NoChange; prod NoChange; prod NoChange",
		"2.0.0":   "dev Held [charts]; prod Held [charts]; prod Held [charts]",
		"2.1.0":   "dev Automatic [charts]; prod NeedsApproval [charts]; prod NeedsApproval [charts]",
	} {
		if got := s.fates(s.Name, "--revision", revision); got != want {
			t.Errorf("%s gives %q, want %q", revision, got, want)
		}
	}
	for _, c := range []struct {
		got  result
		code int
		want string
	}{
		{s.diff(s.Name, "--revision", "refs/pull/7/merge", "--follows", "main"), 0, `"first" -> "pulled"`},
		{s.diff(s.app("dev"), "--revision", "2.0.0"), 0, `guard "data" holds it, as it would delete Secret`},
		{s.diff(s.Name, "--revision", "9.9.9"), 1, "Not rendered"},
		{s.diff(s.Name, "--revision", "faeture"), 1, "push it first"},
		{s.diff(s.Name, "--revision", "feature", "--follows", "release"), 1, "correct --follows"},
		{s.diff(s.Name, "--revision", "feature", "--source", "other"), 1, "no source is called"},
		{s.diff(s.Name+"x", "--revision", "feature"), 1, "there is no Application"},
		{s.diff(s.Name, "-o", "markdown"), 2, "give one with --revision"},
		{s.diff(s.Name, "--revision", "feature"), 0, "waits for a person"},
	} {
		if c.got.code != c.code || !strings.Contains(c.got.stdout+c.got.stderr, c.want) {
			t.Errorf("want exit code %d and %q, got %+v", c.code, c.want, c.got)
		}
	}

	// Argo CD 2.14 would list the branch in place of the spec's.
	var listed document.Document
	must(t, s.API(t.Context(), http.MethodGet, "/api/v1/applications?name="+s.Name+"-dev&appNamespace="+sandbox.Namespace, nil, &listed))
	if got := listed.Objects("items")[0].Get("spec", "sources"); !document.Equal(got, s.application("dev").Get("spec", "sources")) {
		t.Errorf("the API now lists the sources %v", got)
	}
	s.notify("dev")
	s.awaitAll(status.UpToDate)
	s.stays(func() error {
		if now := len(s.timeline.matching()); now != syncs {
			return fmt.Errorf("there have been %d operations", now-syncs)
		}
		return errors.Join(s.runs("dev", "1.0.1", "first"), s.is("dev", status.UpToDate))
	})
}

func TestDiffForeseesWhatTheAgentMakesOfAnInspectedCommit(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.useUmbrella("")
	s.deploy()
	s.PublishAppChart(t, s.Name, "1.1.0")
	chart := fmt.Sprintf("{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: %s, alias: app, version: 1.1.0, repository: %q}]}\n", s.Name, s.ChartURL())
	s.branch("refs/heads/readme", map[string]string{"README.md": "words"})
	s.branch("refs/heads/bump", map[string]string{"web/Chart.yaml": chart})
	both := s.branch("refs/heads/both", map[string]string{"web/Chart.yaml": chart, "web/values.yaml": "app: {message: second}\n"})
	for revision, want := range map[string]string{"readme": "dev NoChange", "bump": "dev Automatic [", "both": "dev PartlyHeld ["} {
		must(t, containsAll(s.fates(s.Name, "--revision", revision), want))
	}

	s.git("update-ref", "refs/heads/main", both)
	s.notify("dev")
	s.notify("prod")
	if r := s.try(t, "wait", s.Name, "--revision", both, "--timeout", "5m"); r.code != 4 {
		t.Errorf("got %+v", r)
	}
	must(t, errors.Join(s.runs("dev", "1.1.0", "first"), s.runs("prod", "1.1.0", "first")))
}
