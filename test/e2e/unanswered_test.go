package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

type proxyHandler = func(w http.ResponseWriter, r *http.Request, upstream http.Handler)

// through returns the flag with which a command reaches Kubernetes by way of a handler.
func (s *stack) through(handle proxyHandler) string {
	s.t.Helper()
	proxy := s.StartProxy(s.t, sandboxtest.Proxy{ToKubernetes: true, Handle: handle})
	return "--kubeconfig=" + sandboxtest.KubeconfigFor(s.t, proxy.URL)
}

func isCommandWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/configmaps")
}

// loseReply lets a request take effect, and drops the connection in place of its answer.
func loseReply(r *http.Request, upstream http.Handler) {
	upstream.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func loseRepliesToWrites(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
	if isCommandWrite(r) {
		loseReply(r, upstream)
	}
	upstream.ServeHTTP(w, r)
}

// goAwayAfterAWrite stores one write, and answers no request after it.
func goAwayAfterAWrite() proxyHandler {
	var isAway atomic.Bool
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		switch {
		case isAway.Load():
			panic(http.ErrAbortHandler)
		case isCommandWrite(r):
			isAway.Store(true)
			loseReply(r, upstream)
		}
		upstream.ServeHTTP(w, r)
	}
}

// commandsGiven lists the set's journal, as "verb by name".
func (s *stack) commandsGiven() string {
	name := store.CommandsName(observed.Ref{Name: observed.Name{Namespace: s.Namespace, Name: s.Name}, IsSet: true})
	commands, _ := record.Decode[record.Commands](sandboxtest.Field(s.Get(s.t, configMaps, sandbox.AgentNamespace+"/"+name), "data", "commands"))
	var given []string
	for _, command := range commands.Journal {
		given = append(given, fmt.Sprint(command.Verb, " by ", command.By))
	}
	return strings.Join(given, ", ")
}

func (s *stack) expectCommands(want string) {
	s.t.Helper()
	if got := s.commandsGiven(); got != want {
		s.t.Errorf("the stored commands are %q, want %q", got, want)
	}
}

func (s *stack) expectExit(code int, want string, args ...string) {
	s.t.Helper()
	if r := s.try(s.t, args...); r.code != code || !strings.Contains(r.stdout+r.stderr, want) {
		s.t.Errorf("%s: want exit code %d and %q, got %+v", args, code, want, r)
	}
}

func TestACommandWhoseReplyIsLostIsReadBack(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{ruleOf("RolloutClass", "first", "changes: [create]"), class("charts", "chart_version", "hold", "approval: true")}
	s.deploy()
	lossy := s.through(loseRepliesToWrites)

	s.expectExit(0, "is paused by admin", "pause", s.Name, lossy)
	s.expectExit(0, "Ended the pause", "resume", s.Name, lossy)
	s.Values = "message: second"
	s.apply()
	s.awaitAll(status.ManualChange)
	s.expectExit(0, "Released in", "release", s.Name, lossy)
	s.await("prod", status.AwaitingApproval)
	s.expectExit(0, "Skipped", "skip", s.app("prod"), lossy)
	s.expectExit(0, "Approved wave prod", "approve", s.Name, "--wave=prod", lossy)
	s.awaitRuns("1.0.0", "second", s.Envs...)
	s.awaitAll(status.UpToDate)
	s.expectExit(0, "Rolling back", "rollback", s.Name, lossy)
	s.awaitRuns("1.0.0", "first", s.Envs...)

	// The first write never arrives.
	var writes atomic.Int32
	s.expectExit(0, "is paused", "pause", s.Name, s.through(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if isCommandWrite(r) && writes.Add(1) == 1 {
			http.Error(w, "the gateway has timed out", http.StatusGatewayTimeout)
			return
		}
		upstream.ServeHTTP(w, r)
	}))
	s.expectExit(1, "it is not known whether the command was stored", "resume", s.Name, s.through(goAwayAfterAWrite()))
	s.expectCommands(strings.ReplaceAll("pause, unpause, release, skip, approve, rollback, pause, unpause", ",", " by admin,") + " by admin")
}

func TestDashboardSaysWhatBecameOfAnActionWhoseReplyIsLost(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{class("infra", "create", "hold", "approval: true")}
	s.apply()
	s.await("prod", status.AwaitingApproval)
	set := "/set/" + s.Namespace + "/" + s.Name

	t.Log("Between the dashboard and the cluster")
	v := s.visit(t, s.through(loseRepliesToWrites))
	v.open(set)
	v.acts("Approve prod", "CHG-1", "create")
	v.sees("Approved.")
	s.awaitRuns("1.0.0", "first", "prod")

	t.Log("Between the browser and the dashboard")
	var toLose atomic.Int32
	address, err := url.Parse(v.Origin)
	must(t, err)
	tunnel := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(address)
		r.Out.Header.Del("Origin")
	}}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && toLose.Add(-1) >= 0 {
			loseReply(r, tunnel)
		}
		tunnel.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	must(t, v.Open(strings.Replace(v.URL, v.Origin, front.URL, 1)))
	must(t, v.Open(front.URL+set))
	toLose.Store(1)
	v.acts("Pause", "an incident", "starts, ends and repairs nothing")
	v.sees("Paused.")

	toLose.Store(1000)
	v.follow("Resume")
	v.typeReason("it is over")
	must(t, v.Click("#submit"))
	v.sees("It is not known whether that was done")

	t.Log("The cluster goes away with the reply")
	v = s.visit(t, s.through(goAwayAfterAWrite()))
	v.open(set)
	v.follow("Pause")
	v.typeReason("again")
	must(t, v.Click("#submit"))
	v.sees("It is not known whether the command was stored")
	s.expectCommands("approve by admin, pause by admin, unpause by admin, pause by admin")
}

func TestACommandNeedsAName(t *testing.T) {
	s := newStack(t, "dev")
	s.Rules = []string{class("infra", "create", "hold", "")}
	s.deploy()
	pause := func(user string, lookup http.HandlerFunc) result {
		command := s.command(t.Context(), "pause", s.Name, s.through(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/selfsubjectreviews") {
				upstream = lookup
			}
			upstream.ServeHTTP(w, r)
		}))
		command.Env = append(command.Env, "USER="+user, "USERNAME=")
		return run(t, command)
	}
	answer := func(code int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			_, _ = fmt.Fprint(w, body) // The command's result tells.
		}
	}

	for name, r := range map[string]result{
		"an outage":              pause("ann", answer(http.StatusServiceUnavailable, "")),
		"a dropped connection":   pause("ann", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"a proxy's refusal":      pause("ann", answer(http.StatusForbidden, "")),
		"an answer with no name": pause("ann", answer(http.StatusCreated, `{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}`)),
		"no lookup and no login": pause("", http.NotFound),
	} {
		if r.code != 1 || containsAll(r.stderr, "nothing was changed", "your name") != nil {
			t.Errorf("%s gives %+v", name, r)
		}
	}
	s.expectCommands("")

	// Older clusters have the lookup as a beta, or not at all. RBAC then refuses it to all but admins, and names the user.
	pause("ann", func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "/v1beta1/") {
			http.NotFound(w, r)
			return
		}
		answer(http.StatusCreated, `{"apiVersion": "authentication.k8s.io/v1beta1", "kind": "SelfSubjectReview", "status": {"userInfo": {"username": "bea"}}}`)(w, r)
	})
	pause("ann", answer(http.StatusForbidden, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 403, "reason": "Forbidden",
		"message": "selfsubjectreviews.authentication.k8s.io is forbidden: User \"cy\" cannot create resource \"selfsubjectreviews\""}`))
	pause("ann", http.NotFound)
	s.expectCommands("pause by bea, pause by cy, pause by ann (local login)")
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// shiftClock makes it seem that the cluster's clock, which the Leases follow, is that far ahead of this machine's.
func shiftClock(by time.Duration) proxyHandler {
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if r.URL.Query().Has("watch") {
			upstream.ServeHTTP(shifted{w, by}, r)
			return
		}
		answer := httptest.NewRecorder()
		upstream.ServeHTTP(answer, r)
		body := answer.Body.String()
		if strings.Contains(r.URL.Path, "/leases") {
			body = timestamp.ReplaceAllStringFunc(body, func(text string) string {
				const seconds = "2006-01-02T15:04:05"
				at, _ := time.Parse(seconds, text[:len(seconds)])
				return at.Add(by).Format(seconds) + text[len(seconds):]
			})
		}
		maps.Copy(w.Header(), answer.Header())
		shifted{w, by}.WriteHeader(answer.Code)
		_, _ = fmt.Fprint(w, body) // The command may have ended.
	}
}

// shifted replaces the Date of a response.
type shifted struct {
	http.ResponseWriter
	by time.Duration
}

func (w shifted) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w shifted) WriteHeader(code int) {
	w.Header().Set("Date", time.Now().Add(w.by).UTC().Format(http.TimeFormat))
	w.ResponseWriter.WriteHeader(code)
}

func TestAWrongLocalClockChangesNoAnswer(t *testing.T) {
	s := newStack(t, "dev")
	agent := s.ownAgent("--lease-duration=4s")
	s.Rules = []string{class("infra", "create", "hold", "")}
	s.deploy()
	clocks := map[time.Duration]string{}
	for _, by := range []time.Duration{-time.Hour, -30 * time.Second, time.Hour} {
		clocks[by] = s.through(shiftClock(by))
	}
	expectAgent := func(runs bool, doctorSays string) {
		t.Helper()
		for by, flag := range clocks {
			sandboxtest.Eventually(t, func() error {
				var report struct{ AgentRunning bool }
				must(t, json.Unmarshal([]byte(s.argosync(t, "status", s.Name, "-o=json", flag)), &report))
				if report.AgentRunning != runs {
					return fmt.Errorf("with the cluster %s ahead, agentRunning is %t", by, report.AgentRunning)
				}
				return containsAll(s.try(t, "doctor", flag).stdout, "argosync-agent-"+s.Name+doctorSays)
			})
		}
	}

	for by, flag := range clocks {
		earliest := time.Now().Add(by + 10*time.Minute - 3*time.Second)
		s.argosync(t, "pause", s.Name, "--for=10m", flag)
		latest := time.Now().Add(by + 10*time.Minute + 3*time.Second)
		var report struct {
			Targets []struct{ Pause record.Pause }
		}
		must(t, json.Unmarshal([]byte(s.argosync(t, "status", s.Name, "-o=json", flag)), &report))
		if until := report.Targets[0].Pause.Until; until.Before(earliest) || until.After(latest) {
			t.Errorf("with the cluster %s ahead, the pause ends at %s, want %s", by, until, latest)
		}
		s.expectExit(0, "Ended the pause", "resume", s.Name, flag)
	}
	expectAgent(true, " is led by")
	agent.Kill()
	expectAgent(false, " has had no leader")
}

// The agent's Lease outlasts it, and with it the last status that it wrote.
func TestWaitBelievesNoOutdatedStatus(t *testing.T) {
	s := newStack(t, "dev")
	agent := s.ownAgent("--lease-duration=5m")
	s.Enforcement, s.Rules = "agent", []string{class("all", "any", "hold", "")}
	s.deploy()
	s.expectExit(0, "Done", "wait", s.Name)
	agent.Kill()

	s.Values = "message: second"
	s.apply()
	s.refreshUntil("dev", "OutOfSync")
	s.expectExit(5, "has yet to judge", "wait", s.Name, "--timeout=1s")

	s.upgrade("1.1.0")
	sandboxtest.Eventually(t, func() error {
		return containsAll(s.application("dev").Text("status", "sync", "revision"), "1.1.0")
	})
	s.Sync(t, s.app("dev"))
	s.WaitHealthy(t, s.app("dev"))
	if r := s.try(t, "wait", s.Name, "--revision=1.0.0", "--timeout=1s"); r.code == 0 {
		t.Errorf("a person has replaced it, and wait gives %+v", r)
	}
}

func TestWaitDrawsNoConclusionWhileItCannotFollowTheCluster(t *testing.T) {
	s := newStack(t, "dev")
	s.Enforcement, s.Rules = "agent", []string{class("all", "any", "hold", "")}
	s.deploy()
	s.argosync(t, "pause", s.Name)
	s.upgrade("1.1.0")
	s.await("dev", status.Paused, "1.1.0")
	// It could have been resumed long ago, for all that a wait without watches knows.
	s.expectExit(5, "the cluster is not answering", "wait", s.Name, "--timeout=5s", s.through(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if r.URL.Query().Has("watch") {
			http.Error(w, "no watches", http.StatusServiceUnavailable)
			return
		}
		upstream.ServeHTTP(w, r)
	}))
}
