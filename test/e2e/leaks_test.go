package e2e

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// spellings are the ways in which the secrets may be written, in lower case.
func spellings(secrets ...string) []string {
	var all []string
	for _, secret := range secrets {
		for _, text := range []string{
			secret, url.QueryEscape(secret), base64.RawStdEncoding.EncodeToString([]byte(secret)),
			base32.StdEncoding.EncodeToString([]byte(secret)), fmt.Sprintf("%x", sha256.Sum256([]byte(secret))),
		} {
			all = append(all, strings.ToLower(text[:min(len(text), 7)]))
		}
	}
	return all
}

func (s *stack) showsNone(where, text string, secrets []string) {
	s.t.Helper()
	for _, secret := range secrets {
		if strings.Contains(strings.ToLower(text), secret) {
			s.t.Errorf("%s shows %q:\n%s", where, secret, text)
			return
		}
	}
}

// tellsNone looks at all that the agent and the commands say of dev. The annotation has the notifications too.
func (s *stack) tellsNone(agent *sandbox.Agent, secrets []string) {
	s.t.Helper()
	metrics, err := agent.Get(s.t.Context(), "/metrics")
	must(s.t, err)
	log, err := os.ReadFile(agent.Log)
	must(s.t, err)
	s.showsNone("the annotation", s.application("dev").Annotation(policy.StatusAnnotation), secrets)
	s.showsNone("an Event", strings.Join(s.events("dev"), "\n"), secrets)
	s.showsNone("a metric or the log", metrics+string(log), secrets)
	for _, args := range [][]string{
		{"status", s.Name},
		{"status", s.app("dev")},
		{"history", s.Name},
		{"wait", s.Name, "--timeout", "1s"},
		{"diff", s.app("dev")},
		{"diff", s.app("dev"), "--drift"},
	} {
		for _, args := range [][]string{args, append(args, "-o", "json")} {
			r := s.try(s.t, args...)
			if r.code == 2 {
				s.t.Fatalf("%q: %+v", args, r)
			}
			s.showsNone(strings.Join(args, " "), r.stdout+r.stderr, secrets)
		}
	}
}

func TestNoOutputShowsAnInlineValue(t *testing.T) {
	const password, token, pin = "Zq7/xK+w9 vault!", "kq3vz8wt", "48151623"
	secrets := append(spellings(password, token, pin), "8151623")
	const named = `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-{{ .Values.token | b32enc | lower | trunc 12 }}"},
  data: { {{ upper .Values.token }}: {{ b64enc .Values.password | quote }} } }`
	settings := func(data string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-settings"}, data: {` + data + `}}`
	}
	encoded := settings(`url: "db://u:{{ urlquery .Values.password }}@db", all: {{ toJson .Values | quote }}, pin: {{ int64 .Values.pin | quote }},
  sum: {{ sha256sum .Values.password | quote }}, {{ .Values.token }}: "on"`)

	s := newStack(t, "dev")
	agent := s.ownAgent()
	s.publish("1.0.1", chartWith("named.yaml", named, "settings.yaml", settings("")))
	s.publish("1.1.0", chartWith("settings.yaml", encoded))
	s.publish("1.2.0", chartWith("fail.yaml", `{{ fail (printf "the password %s is too short" (b64enc .Values.password)) }}`))
	s.publish("1.3.0", chartWith("named.yaml", named, "settings.yaml", settings(""), "label.yaml",
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-label", labels: {key: "{{ urlquery .Values.password }}"}}}`))
	s.Version, s.SyncPolicy = "1.0.1", "automated: {prune: true}, retry: {limit: 0}"
	s.Values = fmt.Sprintf("message: first, password: %q, token: %s, pin: %s", password, token, pin)
	s.Rules = []string{class("all", "any", "hold", ""), guardOf("hold: [{kind: ConfigMap, actions: [delete]}]"), driftPolicy("mode: warn")}
	s.deploy()
	s.awaitQuiet("dev")

	for _, format := range []string{"text", "markdown", "json"} {
		changed, broken := s.diff(s.Name, "--revision", "1.1.0", "-o", format), s.diff(s.Name, "--revision", "1.2.0", "-o", format)
		s.showsNone("diff --revision", fmt.Sprint(changed, broken), secrets)
		must(t, containsAll(changed.stdout+broken.stdout, "/data/url", `"1.0.1"`, `"1.1.0"`, "would delete ConfigMap", "is too short"))
	}

	name := s.Name + "-dev-" + strings.ToLower(base32.StdEncoding.EncodeToString([]byte(token)))[:12]
	s.edit(configMaps, s.Name, name, fmt.Sprintf(`{"data":{%q:"by hand"}}`, strings.ToUpper(token)))
	s.awaitEvent("dev", "DriftDetected", "ConfigMap")
	s.Version = "1.1.0"
	s.apply()
	s.await("dev", status.Guarded, "would delete ConfigMap "+s.Name+"/"+s.Name+"-dev-")
	s.awaitEvent("dev", "Guarded")
	s.tellsNone(agent, secrets)
	must(t, containsAll(s.argosync(t, "diff", s.app("dev"), "--drift"), "/data/"))
	t.Run("dashboard", func(t *testing.T) {
		v := s.visit(t)
		v.open("/application/" + s.app("dev"))
		v.sees("/data/url", "From what was deployed to what is live", "~ ConfigMap "+s.Name+"/"+s.Name+"-dev-")
		text, err := v.Eval("document.documentElement.outerHTML")
		must(t, err)
		s.showsNone("the dashboard", text, secrets)
	})
	for want, args := range map[string][]string{
		url.QueryEscape(password): {s.app("dev")}, strings.ToUpper(token): {s.app("dev"), "--drift"}, pin: {s.Name, "--revision", "1.1.0"},
	} {
		if r := s.try(t, append([]string{"diff", "--show-values"}, args...)...); !strings.Contains(r.stdout, want) {
			t.Errorf("diff --show-values %q lacks %q: %+v", args, want, r)
		}
	}

	s.Version = "1.2.0"
	s.apply()
	s.await("dev", status.ComparisonFailed, "execution error")
	s.tellsNone(agent, secrets)

	s.Version = "1.3.0"
	s.apply()
	s.await("dev", status.SyncFailed, "metadata.labels: Invalid value")
	s.awaitEvent("dev", "SyncFailed")
	s.tellsNone(agent, secrets)
}

func TestNoMessageShowsThePasswordOfARepository(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(down.Close)
	host := down.Listener.Addr().String()
	const git, chart = `source: {repoURL: %q, path: web, targetRevision: main}`, `source: {repoURL: %q, chart: web, targetRevision: "1.0.0"}`
	secrets := []string{"wq4tz", "hk7vb"}
	for name, source := range map[string]string{
		"password": fmt.Sprintf(git, "http://reader:Wq4tZ%2Fhk7Vb@"+host+"/web.git"),
		"query":    fmt.Sprintf(git, "http://"+host+"/web.git?private_token=Wq4tZhk7Vb"),
		"invalid":  fmt.Sprintf(git, "http://reader:Wq4tZ/hk7Vb@"+host+"/web.git"),
		"token":    fmt.Sprintf(chart, "http://Wq4tZhk7Vb@"+host+"/charts"),
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "dev")
			s.Sources, s.Rules = source, []string{class("all", "any", "hold", ""), driftPolicy("mode: warn")}
			agent := s.ownAgent()
			s.apply()
			sandboxtest.Eventually(t, func() error { return s.is("dev", status.ComparisonFailed) })
			s.tellsNone(agent, secrets)
			for _, format := range []string{"text", "json"} {
				s.showsNone("diff --revision", fmt.Sprint(s.diff(s.Name, "--revision", "2.0.0", "-o", format)), secrets)
			}
		})
	}
}
