package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/browser"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// visitor is a person with the dashboard in a browser.
type visitor struct {
	*browser.Tab
	*sandbox.Dashboard
	t *testing.T
}

func (w *world) visit(t *testing.T, flags ...string) *visitor {
	t.Helper()
	dashboard, err := w.StartDashboard(t.Context(), w.program, flags...)
	must(t, err)
	t.Cleanup(dashboard.Kill)
	tab, err := browser.Start(background)
	sandboxtest.Need(t, err)
	t.Cleanup(tab.Close)
	must(t, tab.Open(dashboard.URL))
	return &visitor{tab, dashboard, t}
}

func (v *visitor) open(path string) { v.t.Helper(); must(v.t, v.Open(v.Origin+path)) }

// sees waits until the page has all the parts, without loading it again.
func (v *visitor) sees(parts ...string) {
	v.t.Helper()
	sandboxtest.Eventually(v.t, func() error {
		text, err := v.Text()
		return errors.Join(err, containsAll(text, parts...))
	})
}

// finds waits until a JavaScript expression has a value.
func (v *visitor) finds(expression, want string) {
	v.t.Helper()
	sandboxtest.Eventually(v.t, func() error {
		if got, err := v.Eval(expression); err != nil || got != want {
			return errors.Join(err, fmt.Errorf("%s is %q, want %q", expression, got, want))
		}
		return nil
	})
}

func (v *visitor) lacks(part string) {
	v.t.Helper()
	v.finds(fmt.Sprintf("document.documentElement.outerHTML.includes(%q)", part), "false")
}

// follow goes to the first link with that text by keyboard, which a page that updates cannot make miss.
func (v *visitor) follow(text string) {
	v.t.Helper()
	v.finds(fmt.Sprintf(`(link => (link?.focus(), window.left = true, !!link))([...document.links].find(a => a.innerText?.trim() === %q))`, text), "true")
	must(v.t, v.Type("\r"))
	v.finds(`!window.left && document.readyState`, "complete")
}

func (v *visitor) search(text string) {
	v.t.Helper()
	must(v.t, v.Type("/"))
	// The driver types the character even though the page has taken the key.
	v.finds("(document.activeElement.select(), document.activeElement.id)", "search")
	must(v.t, v.Type(text))
}

// typeReason leaves the form unsent.
func (v *visitor) typeReason(reason string) {
	v.t.Helper()
	v.finds("document.activeElement.id", "reason")
	must(v.t, v.Type(reason))
}

// acts presses a button, checks what the action says that it will do, and confirms it.
func (v *visitor) acts(label, reason string, says ...string) {
	v.t.Helper()
	v.follow(label)
	v.sees(says...)
	v.typeReason(reason)
	must(v.t, v.Click("#submit"))
	v.finds(`!!document.querySelector("#confirmation p")`, "true")
}

// fitsAPhone also checks that each control has a name, and each state a word.
func (v *visitor) fitsAPhone() {
	v.t.Helper()
	must(v.t, v.Show(browser.Looks[2]))
	v.finds("document.documentElement.scrollWidth <= innerWidth", "true")
	v.finds(`[...document.querySelectorAll("a, button, input, select, .badge")].filter(e => !(e.textContent.trim() || e.ariaLabel || e.labels?.length)).length`, "0")
	must(v.t, v.Show(browser.Looks[0]))
}

const hostileHTML = `<img src=x onerror="window.injected=1"><script>window.injected=1</script>`

func TestDashboardApprovesReleasesAndShowsNoSecret(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.useValuesRepo()
	s.commit("values.yaml", "{message: first, secrets: {password: old-hunter2}}")
	s.publish("1.0.1", chartWith("secret.yaml", passwordSecret))
	s.Rules = []string{ruleOf("RolloutClass", "first", "changes: [create]"), class("charts", "chart_version", "split", "approval: true"), driftPolicy("mode: warn")}
	s.deploy()
	v, set := s.visit(t), "/set/"+s.Namespace+"/"+s.Name
	v.finds("location.search", "")
	v.search(s.Name)
	v.finds("location.search", "?q="+s.Name)
	v.sees("Settled 1", s.Name)

	// The page follows by itself, and keeps what is being typed.
	upgrade := func(version string) {
		s.publish(version, chartWith("secret.yaml", passwordSecret))
		s.notify("dev")
		s.await("prod", status.AwaitingApproval, version)
	}
	upgrade("1.1.0")
	v.sees("Needs a person 1", "Awaiting approval", "chart 1.0.1 → 1.1.0")
	v.finds(`document.activeElement.id + " " + document.activeElement.value`, "search "+s.Name)
	v.fitsAPhone()

	// An approval is bound to the change that was shown.
	v.follow("Approve prod")
	v.sees(s.Name+"-prod", "chart 1.0.1 → 1.1.0")
	v.typeReason("half a reas")
	v.fitsAPhone()
	upgrade("1.2.0")
	v.sees("has moved on")
	v.finds(`reason.value + " " + document.querySelector("#submit").disabled`, "half a reas true")
	v.finds(`(document.forms.confirm.requestSubmit(), true)`, "true")
	v.sees("so nothing was done")
	s.stays(func() error {
		return errors.Join(s.runs("prod", "1.0.1", "first"), s.is("prod", status.AwaitingApproval))
	})
	v.finds(`(sessionStorage.getItem(location.pathname) + (sessionStorage.clear(), ""))`, "half a reas")
	v.acts("See what it would do now", hostileHTML, "chart 1.0.1 → 1.2.0")
	s.awaitRuns("1.2.0", "first", "prod")
	v.sees(hostileHTML, "by admin")

	s.commit("values.yaml", fmt.Sprintf("{message: %q, secrets: {password: new-hunter2}}", hostileHTML))
	s.notify("dev")
	s.notify("prod")
	s.awaitAll(status.ManualChange)
	s.editMessage("dev")
	v.follow(s.Name + "-dev")
	v.sees("Held for a person", "/data/message", "<script>window.injected=1</script>", "~ Secret", "(masked)", "From what was deployed to what is live", `"first" -> `)
	v.lacks("hunter2")
	v.lacks("aHVudGVy")
	v.finds(`[...document.links].find(a => a.text.includes("Argo CD")).href`, "https://"+s.Address()+"/applications/"+s.app("dev"))
	v.fitsAPhone()

	v.finds("(scrollTo(0, 200), scrollY)", "200")
	v.finds(`(document.querySelector("details").open = false)`, "false")
	s.edit(configMaps, s.Name, s.Name+"-dev", `{"data": {"image": "other"}}`)
	v.sees("/data/image")
	v.finds(`scrollY + " " + document.querySelector("details").open + " " + window.injected`, "200 false undefined")

	v.open(set)
	v.fitsAPhone()
	v.acts("Release", "CHG-7", "waves of class charts", s.Name+"-dev", s.Name+"-prod")
	s.awaitRuns("1.2.0", hostileHTML, "dev")
	v.acts("Approve prod", "CHG-8", "values")
	s.awaitRuns("1.2.0", hostileHTML, "prod")

	v.open("/versions?q=" + s.Name)
	v.finds(`[...document.querySelectorAll("td .badge")].map(e => e.innerText.trim().replace(/\s+/g, " ")).join()`, "1.2.0 Up to date,1.2.0 Up to date")
	v.fitsAPhone()
	v.follow("History")
	// A search unfolds what it finds, however far down the page that was.
	v.search(s.Name)
	v.finds(`[...document.querySelectorAll("details")].map(e => e.open = false).length`, "4")
	must(t, v.Type(" CHG-7"))
	v.sees("Released", "by admin: CHG-7", "Finished")
	v.finds(`document.querySelectorAll("details").length + " " + window.injected`, "1 undefined")
	v.fitsAPhone()
	v.finds(`performance.getEntriesByType("resource").filter(e => !e.name.startsWith(origin)).length`, "0")
}

func TestDashboardPausesSkipsRollsBackAndResumes(t *testing.T) {
	s := newStack(t, "dev1", "dev2", "prod")
	s.SyncPolicy = "retry: {limit: 0}"
	s.Rules = []string{class("all", "any", "hold", ""), ruleOf("ApplicationDependency", "order", "application: {matchLabels: {env: prod}}, requires: [{matchLabels: {id: dev1}}]")}
	s.deploy()
	v, set := s.visit(t), "/set/"+s.Namespace+"/"+s.Name
	v.open(set)
	v.finds(`document.querySelectorAll(".graph a").length + " " + document.querySelectorAll(".edge").length`, "2 1")

	v.acts("Pause", "an incident", "starts, ends and repairs nothing")
	v.sees("Paused by admin", "an incident")
	s.Values = `message: first, hook: {image: 'migrate-{{if eq .id "dev2"}}fail{{else}}ok{{end}}'}`
	s.upgrade("1.1.0")
	s.awaitAll(status.Paused, "1.1.0")
	s.stays(func() error { return s.runs("dev1", "1.0.0", "first") })
	v.acts("Resume", "it is over", "This pause ends")
	s.await("dev2", status.SyncFailed)
	v.sees("Sync failed", "Rollout halted")

	v.follow(s.Name + "-dev2")
	v.acts("Skip", "being rebuilt", "go on without this Application")
	s.awaitRuns("1.1.0", "first", "dev1", "prod")
	s.await("prod", status.UpToDate)
	v.sees("Left behind")

	v.open("/application/" + s.app("prod"))
	v.acts("Roll back", "errors in prod", "chart 1.1.0 → 1.0.0")
	s.awaitRuns("1.0.0", "first", "prod")
	s.await("prod", status.RolledBack, "errors in prod")
	v.acts("Resume", "a false alarm", "tries again")
	s.awaitRuns("1.1.0", "first", "prod")

	s.as("viewer")
	kubeconfig, err := s.ServiceAccountKubeconfig(t.Context(), sandbox.AgentNamespace, s.Name+"-viewer")
	must(t, err)
	viewer := s.visit(t, "--kubeconfig", kubeconfig)
	viewer.open(set)
	viewer.follow("Pause")
	viewer.sees("read only", "You have no right to do this", "argosync-operator")
	viewer.typeReason("all the same")
	viewer.finds(`(document.forms.confirm.requestSubmit(), true)`, "true")
	viewer.sees("Nothing was changed")
	if output := s.argosync(t, "status", s.Name); strings.Contains(output, "all the same") {
		t.Error(output)
	}
}

func TestDashboardShowsWhatARemovalDeletes(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{chartClass()}
	s.deploy()
	kept := s.untouched(s.objectsOf("prod")...)
	s.drop("dev", "prod")
	s.await("prod", status.RemovalHeld)
	v := s.visit(t)

	v.open("/application/" + s.app("prod"))
	v.sees("What goes with the Application", "- Deployment "+s.Name+"/"+s.Name+"-prod")
	v.fitsAPhone()
	v.acts("Remove, and keep the objects", "it moves", "keep its objects")
	s.awaitWhile(kept, func() error { return s.isGone("prod") })

	s.await("dev", status.RemovalHeld)
	v.open("/set/" + s.Namespace + "/" + s.Name)
	v.acts("Release", "it is unused", "ConfigMap "+s.Name+"/"+s.Name+"-dev")
	s.awaitWhile(kept, s.isRemoved("dev"))
}

func TestDashboardShowsSoaksChecksAndWhatIsNotAnswering(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.New(t, sandbox.Options{}))
	w.setMetricsURL(t, w.ChartURL())
	agent := w.startAgent(t, "--endpoints="+w.endpointsFile())
	v := w.visit(t)
	v.sees("No set has rules yet", "terraform apply")
	v.fitsAPhone()

	s := w.stack(t, "dev", "prod")
	s.Labels, s.Enforcement, s.Rules = "team: shop", "agent", []string{class("all", "any", "hold", "")}
	s.deploy()
	v.sees("Settled 1")
	s.Rules = []string{
		strings.Replace(s.Rules[0], "{env: dev}", "{env: dev}, soak: 1h, checks: [smoke]", 1),
		ruleOf("Check", "smoke", "endpoint: metrics, http: {path: /index.yaml}, interval: 1s, passes: 2"),
		ruleOf("Freeze", "holidays", `from: "2020-01-01T00:00:00Z", until: "2099-01-01T00:00:00Z", waves: [prod], reason: Year end`),
	}
	s.upgrade("1.1.0")
	v.open("/?labels=team%3Dother")
	v.sees("Nothing matches")
	v.open("/?labels=team%3Dshop&state=waiting&wave=prod")
	v.sees("Under way 1", "Soaking")
	v.follow(s.Name)
	v.sees("Soaking: 59 min", "Check smoke", "good", "Freeze holidays stops rollouts in prod", "Year end")

	agent.Kill()
	v.sees("No agent is running")
	must(t, agent.Start())
	v.lacks("No agent is running")

	must(t, w.StopComponent(sandbox.KubeAPIServer))
	v.sees("The cluster is not answering", "This page is from")
	v.finds(`document.body.className + " " + document.querySelectorAll(".button").length`, "stale 0")
	must(t, w.StartComponent(t.Context(), sandbox.KubeAPIServer))
	v.lacks("The cluster is not answering")
	w.argosync(t, "pause", s.Name, "--reason", "after the outage")
	v.sees("after the outage")
	v.open("/history")
	w.argosync(t, "pause", "--all", "--reason", "the whole fleet")
	v.sees("the whole fleet")
	v.open("/application/" + s.app("prod"))
	v.follow("Resume the set")
	v.sees("Everything stays paused")
	v.open("/")
	broken := w.stack(t, "dev")
	broken.Enforcement, broken.Sources = "agent", `source: {repoURL: "{{ fail \"no such cluster\" }}"}`
	broken.apply()
	v.sees("Argo CD reports an error", "no such cluster")

	v.Kill()
	v.sees("The dashboard is not answering")
}
