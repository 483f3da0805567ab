package simulation_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// world is a simulated Argo CD with an agent, whose caches run behind and whose writes have preconditions.
type world struct {
	*argo
	t        testing.TB
	policy   *policy.Policy
	digest   string
	commands record.Commands
	windows  window.Windows
	records  map[string]record.Record

	agent     agent
	seenSet   observed.Set
	seenApps  map[string]observed.Application
	queries   inbox
	last      decide.Output
	snapshots map[string]*snapshot.Snapshot
	// offline takes the agent's Argo CD account away, and intercept replaces the answers to some queries.
	offline   bool
	intercept func(question) reply
	// hasSecretHook makes the renders blind.
	hasSecretHook bool
	// separatesPinnedRefs makes it an Argo CD before 3.6.
	separatesPinnedRefs bool
	// silent has the Applications whose clusters do not answer.
	silent map[string]bool
	// reads gives the reading of any check. Without it, each is good.
	reads func(*application) check.Outcome
	// editInput may tamper with what a pass sees, and afterDecide sees its outcome.
	editInput   func(*decide.Input)
	afterDecide func(decide.Input, decide.Output)
	// beforePass may tamper with the records.
	beforePass func()
	// onStart sees each operation just before the agent requests it.
	onStart func(*application, record.Intent)
	// started lists the agent's full syncs, as "name:chart".
	started []string
}

const threeWaves = `[{name: dev, matchLabels: {env: dev}, %s}, {name: staging, matchLabels: {env: staging}}, {name: prod, matchLabels: {env: prod}, %s}]`

var waveNumbers = map[string]int{"dev": 0, "staging": 1, "prod": 2}

// class has more settings for the dev and the prod wave.
func class(name, changes, onMixed, dev, prod string) string {
	return fmt.Sprintf("{name: %s, changes: [%s], onMixed: %s, waves: "+threeWaves+"}", name, changes, onMixed, dev, prod)
}

// newWorld takes the policy's fields as YAML, and Applications named like "prod2", or "dns-prod2" with the label addon.
func newWorld(t testing.TB, fields string, names ...string) *world {
	t.Helper()
	w := &world{argo: newArgo(), t: t, silent: map[string]bool{}, records: map[string]record.Record{}, snapshots: map[string]*snapshot.Snapshot{}}
	w.setPolicy(fields)
	for _, name := range names {
		addon, _, _ := strings.Cut(name, "-")
		env := strings.TrimRight(strings.TrimPrefix(name, addon+"-"), "0123456789")
		w.add(name, map[string]string{"env": env, "name": name, "addon": addon}).wave = waveNumbers[env]
	}
	w.storeSet()
	w.restart()
	return w
}

func (w *world) setPolicy(fields string) {
	w.t.Helper()
	text, err := yaml.YAMLToJSON([]byte("{version: 1, agentStarts: true, " + fields + "}"))
	if err == nil {
		w.policy, err = policy.Decode(string(text))
	}
	if err != nil {
		w.t.Fatal(err)
	}
	w.set.Policy, w.digest = string(text), policy.Digest(string(text))
}

func (w *world) app(name string) *application {
	if w.byName[name] == nil {
		w.t.Fatalf("there is no Application %s", name)
	}
	return w.byName[name]
}

// restart loses the memory, and lists afresh.
func (w *world) restart() {
	w.agent.restart()
	w.queries, w.seenSet, w.seenApps = nil, w.set, map[string]observed.Application{}
	w.setEvents, w.appEvents = nil, nil
	for _, a := range w.apps {
		w.seenApps[a.Name.Name] = a.Application
	}
}

func isNewer(a, b observed.Meta) bool {
	x, _ := strconv.Atoi(a.ResourceVersion)
	y, _ := strconv.Atoi(b.ResourceVersion)
	return x > y
}

// deliver hands the agent up to that many events of each watch.
func (w *world) deliver(sets, apps int) {
	for ; sets > 0 && len(w.setEvents) > 0; sets, w.setEvents = sets-1, w.setEvents[1:] {
		if isNewer(w.setEvents[0].Meta, w.seenSet.Meta) {
			w.seenSet = w.setEvents[0]
		}
	}
	for ; apps > 0 && len(w.appEvents) > 0; apps, w.appEvents = apps-1, w.appEvents[1:] {
		if event := w.appEvents[0]; isNewer(event.Meta, w.seenApps[event.Name.Name].Meta) {
			w.seenApps[event.Name.Name] = event
		}
	}
}

// noFleet has no other targets.
type noFleet struct{}

func (noFleet) TargetOf(observed.Ref) (decide.Target, bool) { return decide.Target{}, false }

func (noFleet) Renderers(manifest.Object) []*observed.Application { return nil }

func (w *world) input() decide.Input {
	set := w.seenSet
	target := decide.Target{Ref: observed.Ref{Name: set.Name, IsSet: true}, Set: &set, Policy: w.policy, PolicyDigest: w.digest, Commands: w.commands}
	for _, a := range w.apps {
		if seen, found := w.seenApps[a.Name.Name]; found {
			target.Members = append(target.Members, decide.Member{Application: &seen, Record: w.records[a.Name.Name]})
		}
	}
	return decide.Input{Target: target, Fleet: noFleet{}, Windows: map[string]window.Windows{"default": w.windows}, Offline: w.offline, Now: w.now}
}

// pass decides and writes. When dies returns true, the agent is killed before its next write.
func (w *world) pass(dies func() bool) {
	if w.beforePass != nil {
		w.beforePass()
	}
	input := w.input()
	if w.editInput != nil {
		w.editInput(&input)
	}
	if w.last = w.agent.decide(input); w.afterDecide != nil {
		w.afterDecide(input, w.last)
	}
	w.queries = append(w.queries, w.last.Queries...)
	for _, d := range w.last.Decisions {
		if dies() {
			w.restart()
			return
		}
		if d.Record.UID == d.Application.UID {
			if op := w.app(d.Application.Name.Name).Operation; d.Action == decide.Start && d.Record.Intent.Purpose.IsRepairOrPrune() && !op.IsRepairOrPrune() {
				d.Record.SavedResult, _ = json.Marshal(op)
			}
			w.records[d.Application.Name.Name] = d.Record
		}
		if d.Action == decide.None {
			continue
		}
		if dies() {
			w.restart()
			return
		}
		if a := w.app(d.Application.Name.Name); a.ResourceVersion == d.Application.ResourceVersion {
			w.act(a, d)
			w.seenApps[a.Name.Name] = a.Application
		}
	}
	for _, refresh := range w.last.Refreshes {
		w.refresh(refresh)
	}
}

func (w *world) act(a *application, d decide.Decision) {
	switch intent := d.Record.Intent; d.Action {
	case decide.Start:
		if w.onStart != nil {
			w.onStart(a, *intent)
		}
		if !intent.Purpose.IsRepairOrPrune() {
			w.started = append(w.started, fmt.Sprintf("%s:%d", a.Name.Name, releaseOf(intent.Inputs).chart))
		}
		op := observed.Operation{
			Key: intent.ID, Purpose: intent.Purpose, Automated: intent.Purpose != record.Rollback,
			Partial: intent.Purpose.IsRepairOrPrune(), Sources: intent.Inputs.Sources,
		}
		if a.manifests = nil; intent.FromSnapshot {
			a.manifests, _ = w.snapshots[a.Name.Name].Manifests(intent.Objects)
			op.Local, op.Sources = true, nil
		}
		w.request(a, op)
	case decide.Terminate:
		w.editOperation(a, func(op *observed.Operation) { op.Phase = observed.Terminating })
	default:
		a.Operation, a.Refreshing = nil, true
		_ = json.Unmarshal(d.Record.SavedResult, &a.Operation) // It stays nil without one.
		w.store(a)
	}
}

func (w *world) editOperation(a *application, edit func(*observed.Operation)) {
	op := *a.Operation
	edit(&op)
	a.Operation = &op
	w.store(a)
}

func (w *world) refresh(refresh decide.Refresh) {
	if refresh.IsSet {
		w.set.Refreshing = true
		w.storeSet()
		w.seenSet = w.set
		w.agent.addRefresh(refresh)
	} else if refresh.ResourceVersion == w.app(refresh.Name.Name).ResourceVersion {
		a := w.app(refresh.Name.Name)
		if a.Refreshing = true; refresh.Hard {
			w.hardRefresh(a)
		}
		w.store(a)
		w.seenApps[a.Name.Name] = a.Application
		w.agent.addRefresh(refresh)
	}
}

func never() bool { return false }

// round lets everything take one turn, and the agent see it all. Syncs move only if they are allowed to.
func (w *world) round(syncsMove bool) {
	w.now = w.now.Add(time.Second)
	for range len(w.apps) + 2 {
		w.stepSet(func(int) int { return 0 })
	}
	for _, a := range w.apps {
		if syncsMove || a.Operation.Active() && a.Operation.Phase != observed.Running {
			w.stepOperation(a)
		}
		w.stepHealth(a)
		w.stepComparison(a, false)
		w.stepComparison(a, false)
	}
	w.deliver(len(w.setEvents), len(w.appEvents))
	w.answer()
	w.pass(never)
}

const roundsToSettle = 60

func (w *world) settle() {
	for range roundsToSettle {
		w.round(true)
	}
}

// wait lets time pass at once, and all settle.
func (w *world) wait(duration time.Duration) {
	w.now = w.now.Add(duration)
	w.settle()
}

// hang runs until syncs have begun, and lets none of them end by itself.
func (w *world) hang() {
	for range 10 {
		w.round(false)
	}
}

// poll has Argo CD look at the repositories for one Application.
func (w *world) poll(name string) {
	a := w.app(name)
	a.comparison = nil
	w.stepComparison(a, true)
	w.stepComparison(a, true)
}

// approve accepts what is on offer, and returns the releases that it covers.
func (w *world) approve() map[string]string {
	approved, summaries := w.commands.Approvals["prod"], map[string]string{}
	for name, r := range w.records {
		for _, approval := range r.PendingApprovals {
			approved.IDs, summaries[name] = append(approved.IDs, approval.ID), approval.Summary
		}
	}
	w.commands.Approvals = map[string]record.Approval{"prod": approved}
	return summaries
}

func (w *world) tell(name string, verb record.Verb) {
	w.commands.Requests = map[string]record.Request{name: {ID: strconv.Itoa(w.version), Verb: verb, Attempt: w.records[name].Attempt.Key}}
}

// release does what the command does, for the named Applications or for all.
func (w *world) release(terms record.Terms, names ...string) {
	w.version++
	request := record.ReleaseRequest{ID: strconv.Itoa(w.version), Terms: terms, Offers: map[string]string{}}
	for _, a := range w.apps {
		if name := a.Name.Name; len(names) == 0 || slices.Contains(names, name) {
			if request.Offers[name] = ""; w.records[name].Offer != nil {
				request.Offers[name] = w.records[name].Offer.Digest()
			}
		}
	}
	w.commands.AddRelease(request)
}

func (w *world) pollAll() {
	for _, a := range w.apps {
		w.poll(a.Name.Name)
	}
}

func (w *world) status(name string) status.Status {
	for _, d := range w.last.Decisions {
		if d.Application.Name.Name == name {
			return d.Status
		}
	}
	return status.Status{}
}

func (w *world) expect(name string, reason status.Reason, message string) {
	w.t.Helper()
	if got := w.status(name); got.Reason != reason || !strings.Contains(got.Message, message) {
		w.t.Errorf("%s is %s %q, want %s %q", name, got.Reason, got.Message, reason, message)
	}
}

// expectStarted checks the syncs since the last call.
func (w *world) expectStarted(want string) {
	w.t.Helper()
	if got := strings.Join(w.started, " "); got != want {
		w.t.Errorf("the agent started %q, want %q", got, want)
	}
	w.started = nil
}

// deployedWorld starts with every Application Healthy at the head, by a person's sync.
func deployedWorld(t testing.TB, fields string, names ...string) *world {
	t.Helper()
	w := newWorld(t, fields, names...)
	for _, a := range w.apps {
		a.live.apply(w.cachedRender(a, w.head))
		a.deployed, a.health, a.History = w.head, rule.Healthy, []observed.HistoryEntry{{Number: 1, Sources: w.head.inputs().Sources}}
		w.poll(a.Name.Name)
		w.stepHealth(a)
		w.store(a)
	}
	w.restart()
	w.pass(never)
	w.answer()
	w.pass(never)
	return w
}
