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

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// inbox is a webhook on loopback. It keeps the bodies by the path that they came to.
type inbox struct {
	sync.Mutex
	bodies map[string][]string
	// down is a path that answers with 503. What it has refused is kept under "refused".
	down string
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	in.Lock()
	defer in.Unlock()
	path := r.URL.Path
	if path == in.down {
		path = "refused"
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	in.bodies[path] = append(in.bodies[path], string(body))
}

func (in *inbox) setDown(path string) {
	in.Lock()
	defer in.Unlock()
	in.down = path
}

// at returns the bodies that have all the parts, repeats included.
func (in *inbox) at(path string, parts ...string) []string {
	in.Lock()
	defer in.Unlock()
	return slices.DeleteFunc(slices.Clone(in.bodies[path]), func(body string) bool { return containsAll(body, parts...) != nil })
}

// distinct leaves out repeats, which argosync cannot prevent. The notifications controller notes a delivery in an annotation,
// and puts the patched Application into its informer's store. If someone wrote to the Application just before that patch, the
// event of that write can come later and replace it with a copy that lacks the note. The controller then sends the message again.
func (in *inbox) distinct(path string, parts ...string) (bodies []string) {
	for _, body := range in.at(path, parts...) {
		if !slices.Contains(bodies, body) {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

type message struct{ ID, Event, Application, Title, Detail, Command string }

// messages has one for each ID, as a receiver would keep them.
func (in *inbox) messages(t *testing.T) (messages []message, events []string) {
	t.Helper()
	for _, body := range in.at("/json") {
		var m message
		must(t, json.Unmarshal([]byte(body), &m))
		if !slices.Contains(messages, m) {
			messages, events = append(messages, m), append(events, m.Event)
		}
	}
	return messages, events
}

// numberDeployments makes the stock message say which deployment it is about, so that a repeat can be told from news.
func numberDeployments(t *testing.T, w *world, services ...string) {
	t.Helper()
	configMaps := w.Kube().CoreV1().ConfigMaps(sandbox.Namespace)
	settings, err := configMaps.Get(t.Context(), "argocd-notifications-cm", metav1.GetOptions{})
	must(t, err)
	settings.Data["template.app-deployed"] += "\nwebhook:\n"
	for _, service := range services {
		settings.Data["template.app-deployed"] += "  " + service + ": {method: POST, body: '{{ .app.metadata.name }} runs deployment {{ (last .app.status.history).id }}'}\n"
	}
	_, err = configMaps.Update(t.Context(), settings, metav1.UpdateOptions{})
	must(t, err)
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
		"exact": server.URL + "/exact", "several": server.URL + "/several", "flaky": server.URL + "/flaky", "steady": server.URL + "/steady",
	}))
	numberDeployments(t, w, "stock", "exact", "several", "flaky")
	t.Run("events", func(t *testing.T) { eachEventOnce(t, w, in) })
	t.Run("sources", func(t *testing.T) { deployedOnceWithSeveralSources(t, w, in) })
	t.Run("outage", func(t *testing.T) { messagesOutlastAnOutage(t, w, in) })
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
				want := 2
				if path == "/exact" && env == "dev" {
					want++ // Its rollback is a full sync.
				}
				if got := in.distinct(path, s.Name+"-"+env+" "); len(got) != want {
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
	beforeRepairs := len(in.at("/exact", s.Name+"-prod"))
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
	expect(status.EventRolledBack, "rollout 3 was rolled back", hostileText, "argosync retry "+set)

	s.Values = "message: first, other: 1"
	s.apply()
	expect(status.EventHeld, "values")
	// The controller repeats a message at once or never, so only the last can still come again.
	messages, _ := in.messages(t)
	earlier := func() int { return len(in.at("/json")) - len(in.at("/json", messages[len(messages)-1].ID)) }
	beforeRestart := earlier()
	restart()
	sandboxtest.Eventually(t, func() error { return hasCount(in.distinct("/chat"), len(want)) })
	sandboxtest.Consistently(t, 8*time.Second, func() error {
		if _, events := in.messages(t); !slices.Equal(events, want) || earlier() != beforeRestart {
			return fmt.Errorf("got %q, want %s", in.at("/json"), want)
		}
		return hasCount(in.distinct("/chat"), len(want))
	})

	chat := in.at("/chat", "rollout 3 was rolled back")[0]
	if strings.Count(chat, "```") != 2 || strings.Contains(chat, "@channel") || strings.Contains(chat, "<!here") || strings.Contains(chat, "<b") ||
		!strings.Contains(strings.ReplaceAll(chat, "\u200b", ""), hostileText) {
		t.Errorf("the reason is not text in %q", chat)
	}
	// Whether the stock trigger sees a repair is a race, and prod2 has had none.
	expectTwoDeployments("/stock", "prod2")
	expectTwoDeployments("/exact", s.Envs...)
	must(t, hasCount(in.at("/exact", s.Name+"-prod"), beforeRepairs))
}

func hasCount(bodies []string, want int) error {
	if len(bodies) != want {
		return fmt.Errorf("got %q, want %d", bodies, want)
	}
	return nil
}

func deployedOnceWithSeveralSources(t *testing.T, w *world, in *inbox) {
	s := w.stack(t, "dev")
	s.ownAgent()
	s.useValuesRepo()
	s.Annotations = `notifications.argoproj.io/subscribe.on-argosync-deployed.several: ""`
	s.Rules = []string{class("charts", "create, chart_version", "split", ""), driftPolicy("mode: correct")}
	s.deploy()
	sandboxtest.Eventually(t, func() error { return hasCount(in.distinct("/several"), 1) })
	s.commit("values.yaml", "message: second")
	s.notify("dev")
	s.awaitAll(status.ManualChange)
	beforeRepair := len(in.at("/several"))
	s.awaitRepair("dev", "1.0.0", "first")
	s.stays(func() error { return hasCount(in.at("/several"), beforeRepair) })
	s.Sync(t, s.app("dev"))
	sandboxtest.Eventually(t, func() error { return hasCount(in.distinct("/several"), 2) })
}

// Only prod has subscriptions, while a held change is first found in dev. One of its two receivers is down for two such changes.
func messagesOutlastAnOutage(t *testing.T, w *world, in *inbox) {
	const tries = 4
	s := w.stack(t, "dev", "prod")
	s.ownAgent()
	s.Annotations = `notifications.argoproj.io/subscriptions: '[{{if eq .env "prod"}}` +
		`{trigger: [on-argosync-held, on-argosync-deployed], destinations: [{service: flaky, recipients: [""]}]}, ` +
		`{trigger: [on-argosync-held], destinations: [{service: steady, recipients: [""]}]}{{end}}]'`
	s.Rules = []string{class("charts", "create, chart_version", "hold", "")}
	awaitAtLeast := func(count int, path string, parts ...string) {
		t.Helper()
		sandboxtest.Eventually(t, func() error {
			if got := in.at(path, parts...); len(got) < count {
				return fmt.Errorf("%s has got %q, want %d with %q", path, in.at(path), count, parts)
			}
			return nil
		})
	}
	in.setDown("/flaky")
	s.deploy()
	awaitAtLeast(tries, "refused", "runs deployment 0")
	s.Values = "message: second"
	s.apply()
	awaitAtLeast(tries, "refused", "values (message)")
	awaitAtLeast(1, "/steady", "values (message)")
	s.Values = "message: first, other: 1"
	s.apply()
	s.awaitAll(status.ManualChange, "values (other)")
	refused := len(in.at("refused"))
	s.Refresh(t, s.app("prod")) // Any change of an Application spares the wait for the controller's next round.
	awaitAtLeast(refused+tries, "refused")

	in.setDown("")
	s.Refresh(t, s.app("prod"))
	awaitAtLeast(1, "/flaky", "runs deployment 0")
	for _, path := range []string{"/flaky", "/steady"} {
		awaitAtLeast(1, path, "values (other)")
		held := in.distinct(path, "a change is held")
		must(t, hasCount(held, 2))
		must(t, containsAll(held[0], "values (message)"))
	}
}
