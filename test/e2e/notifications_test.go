package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// inbox is a webhook on loopback. It keeps the bodies by the path that they came to.
type inbox struct {
	sync.Mutex
	bodies map[string][]string
}

func (in *inbox) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	in.Lock()
	defer in.Unlock()
	in.bodies[r.URL.Path] = append(in.bodies[r.URL.Path], string(body))
}

func (in *inbox) at(path string) []string {
	in.Lock()
	defer in.Unlock()
	return slices.Clone(in.bodies[path])
}

type message struct{ Event, Application, Title, Detail, Command string }

func (in *inbox) messages(t *testing.T) (messages []message, events []string) {
	t.Helper()
	for _, body := range in.at("/json") {
		var m message
		must(t, json.Unmarshal([]byte(body), &m))
		messages, events = append(messages, m), append(events, m.Event)
	}
	return messages, events
}

const hostileText = "```<b>now</b> @channel <!here> {{ .app }} \"$0\""

func TestNotificationsControllerSendsEachEventOnce(t *testing.T) {
	t.Parallel()
	in := &inbox{bodies: map[string][]string{}}
	server := httptest.NewServer(in)
	t.Cleanup(server.Close)
	w := newWorld(t, sandboxtest.New(t, sandbox.Options{}))
	must(t, w.StartNotifications(t.Context(), map[string]string{
		"argosync": server.URL + "/json", "chat": server.URL + "/chat", "stock": server.URL + "/stock",
		"exact": server.URL + "/exact", "several": server.URL + "/several",
	}))
	t.Run("events", func(t *testing.T) { eachEventOnce(t, w, in) })
	t.Run("sources", func(t *testing.T) { deployedOnceWithSeveralSources(t, w, in) })
}

func eachEventOnce(t *testing.T, w *world, in *inbox) {
	s := w.stack(t, "dev", "prod1", "prod2")
	agent := s.ownAgent()
	s.Annotations = `notifications.argoproj.io/subscribe.on-deployed.stock: "", notifications.argoproj.io/subscribe.on-argosync-deployed.exact: ""`
	for _, event := range status.Events {
		s.Annotations += fmt.Sprintf(`, notifications.argoproj.io/subscribe.on-argosync-%s.argosync: "", notifications.argoproj.io/subscribe.on-argosync-%[1]s.chat: ""`, event)
	}
	s.SyncPolicy, s.Rules = "retry: {limit: 0}", []string{class("charts", "create, chart_version", "hold", ""), driftPolicy("mode: correct")}
	set := s.Namespace + "/" + s.Name

	var want []string
	expect := func(event status.Event, parts ...string) {
		t.Helper()
		want = append(want, string(event))
		sandboxtest.Eventually(t, func() error {
			messages, events := in.messages(t)
			if !slices.Equal(events, want) {
				return fmt.Errorf("got %+v, want %s", messages, want)
			}
			return containsAll(fmt.Sprintf("%+v", messages[len(messages)-1]), parts...)
		})
	}
	expectTwoDeployments := func(path string, envs ...string) {
		t.Helper()
		for _, env := range envs {
			sandboxtest.Eventually(t, func() error {
				others := func(body string) bool { return !strings.Contains(body, s.Name+"-"+env+" ") }
				want := 2
				if path == "/exact" && env == "dev" {
					want++ // Its rollback is a full sync.
				}
				if got := slices.DeleteFunc(in.at(path), others); len(got) != want {
					return fmt.Errorf("%s has got %q for %s", path, got, env)
				}
				return nil
			})
		}
	}
	restart := func() {
		t.Helper()
		agent.Kill()
		must(t, agent.Start())
		awaitMetric(t, agent, "argosync_applications", s.Name)
	}

	s.deploy()
	expect(status.EventRolledOut, "create", "Deployed to "+s.Name+"-dev, "+s.Name+"-prod1, "+s.Name+"-prod2")

	s.Rules[0] = class("charts", "create, chart_version", "hold", "approval: true")
	s.upgrade("1.1.0")
	expect(status.EventAwaitingApproval, "chart 1.0.0 -> 1.1.0", "Command:argosync approve "+set+` --wave prod --change "chart 1.0.0 -> 1.1.0"`)
	restart()
	s.argosync(t, "approve", set, "--wave", "prod", "--change", "chart 1.0.0 -> 1.1.0")
	expect(status.EventRolledOut, "rollout 2 has rolled out", "argosync history "+set)
	expectTwoDeployments("/stock", s.Envs...)

	s.Values = "message: second"
	s.apply()
	expect(status.EventHeld, "values", "argosync release "+set)
	s.awaitAll(status.ManualChange)
	s.awaitRepair("dev", "1.1.0", "first")
	expect(status.EventDrifted, "ConfigMap "+s.Name+"/"+s.Name+"-dev was edited at /data/message")
	s.awaitRepair("prod1", "1.1.0", "first")

	s.Values, s.Version = "message: first", "1.2.0"
	broken := sandboxtest.Chart()
	broken["values.yaml"] = strings.Replace(broken["values.yaml"], `image: ""`, "image: migrate-fail", 1)
	s.publish("1.2.0", broken)
	s.apply()
	expect(status.EventFailed, "chart 1.1.0 -> 1.2.0", "has failed in "+s.Name+"-dev", "argosync rollback "+set)
	s.argosync(t, "rollback", set, "--reason", hostileText)
	expect(status.EventRolledBack, "rollout 3 was rolled back", hostileText, "argosync resume "+set)

	s.Values = "message: third"
	s.apply()
	expect(status.EventHeld, "values")
	restart()
	sandboxtest.Consistently(t, 8*time.Second, func() error {
		if messages, events := in.messages(t); !slices.Equal(events, want) || len(in.at("/chat")) != len(want) {
			return fmt.Errorf("got %+v and %q, want %s", messages, in.at("/chat"), want)
		}
		return nil
	})

	chat := in.at("/chat")[slices.Index(want, string(status.EventRolledBack))]
	if strings.Count(chat, "```") != 2 || strings.Contains(chat, "@channel") || strings.Contains(chat, "<!here") || strings.Contains(chat, "<b") ||
		!strings.Contains(strings.ReplaceAll(chat, "\u200b", ""), hostileText) {
		t.Errorf("the reason is not text in %q", chat)
	}
	// Whether the stock trigger sees a repair is a race, and prod2 has had none.
	expectTwoDeployments("/stock", "prod2")
	expectTwoDeployments("/exact", s.Envs...)
}

func deployedOnceWithSeveralSources(t *testing.T, w *world, in *inbox) {
	s := w.stack(t, "dev")
	s.ownAgent()
	s.useValuesRepo()
	s.Annotations = `notifications.argoproj.io/subscribe.on-argosync-deployed.several: ""`
	s.Rules = []string{class("charts", "create, chart_version", "split", ""), driftPolicy("mode: correct")}
	hasFired := func(times int) func() error {
		return func() error {
			if got := in.at("/several"); len(got) != times {
				return fmt.Errorf("got %q, want %d", got, times)
			}
			return nil
		}
	}
	s.deploy()
	sandboxtest.Eventually(t, hasFired(1))
	s.commit("values.yaml", "message: second")
	s.notify("dev")
	s.awaitAll(status.ManualChange)
	s.awaitRepair("dev", "1.0.0", "first")
	s.stays(hasFired(1))
	s.Sync(t, s.app("dev"))
	sandboxtest.Eventually(t, hasFired(2))
}
