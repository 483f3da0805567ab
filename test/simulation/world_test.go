package simulation_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/migrate"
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
	// commandsToAll are shared by the worlds of a site.
	commandsToAll *record.Commands
	records       map[string]record.Record
	// ledger has been through its stored form. It is nil while there is none, and ledgerRefuses fails each write of it.
	ledger        *ledger.Ledger
	ledgerRefuses bool
	// stored spares decoding a record that has not changed, as the agent's cache does.
	stored map[string]storedRecord
	// starter is the part of the policy that says who starts the syncs.
	starter string
	// rules is the policy as it was written.
	rules string
	// standalone makes the only Application the target, in the place of the set.
	standalone bool
	// site has this world, and any others that it may require.
	site *site
	// otherWindows are those of a project that has nothing to do with the Applications.
	otherWindows window.Windows
	// news counts what would make the agent run a pass.
	news int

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
	// tooLarge keeps the manifests out of each snapshot.
	tooLarge bool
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
	// onTerminate sees each operation just before the agent ends it.
	onTerminate func(*application)
	// readOnly fails each action, and delaysStatuses puts off the writes of statuses.
	readOnly, delaysStatuses bool
	// started lists the agent's full syncs, as "name:chart".
	started []string
}

type storedRecord struct {
	text   string
	record record.Record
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
	w := &world{
		argo: newArgo(), t: t, starter: "agentStarts: true", commandsToAll: &record.Commands{}, stored: map[string]storedRecord{},
		silent: map[string]bool{}, records: map[string]record.Record{}, snapshots: map[string]*snapshot.Snapshot{},
	}
	w.scenario, w.site = t, &site{worlds: []*world{w}}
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
	w.rules = w.starter + ", " + fields
	text, err := yaml.YAMLToJSON([]byte("{version: 1, " + w.rules + "}"))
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
	w.say(byAgent, w.ref().Name.Name, "restarts")
	w.agent.restart()
	w.news++
	w.queries, w.seenSet, w.seenApps = nil, w.set, map[string]observed.Application{}
	w.setEvents, w.appEvents = nil, nil
	for _, a := range w.apps {
		w.seenApps[a.Name.Name] = a.Application
	}
}

func (w *world) loseRecord(a *application) {
	w.say(byPerson, a.Name.Name, "deletes its record")
	delete(w.records, a.Name.Name)
}

// setSilent says whether the Application's cluster fails to answer. Argo CD goes on reporting as if it did.
func (w *world) setSilent(a *application, isSilent bool) {
	w.say(byCluster, a.Name.Name, "%s", map[bool]string{true: "stops answering", false: "answers again"}[isSilent])
	w.silent[a.Name.Name] = isSilent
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
			w.news++
		}
	}
	for ; apps > 0 && len(w.appEvents) > 0; apps, w.appEvents = apps-1, w.appEvents[1:] {
		if event := w.appEvents[0]; isNewer(event.Meta, w.seenApps[event.Name.Name].Meta) {
			if w.seenApps[event.Name.Name] = event; isRemoval(event) {
				delete(w.seenApps, event.Name.Name)
			}
			w.news++
		}
	}
}

func (w *world) ref() observed.Ref {
	if w.standalone {
		return observed.Ref{Name: w.apps[0].Name}
	}
	return observed.Ref{Name: w.set.Name, IsSet: true}
}

// target puts the records and the commands beside one view of the set and its Applications.
func (w *world) target(set observed.Set, view func(*application) (observed.Application, bool)) decide.Target {
	target := decide.Target{Ref: w.ref(), Policy: w.policy, PolicyDigest: w.digest, Ledger: w.ledger}
	if !w.standalone {
		target.Set = &set
	}
	for _, a := range w.known {
		if seen, found := view(a); found {
			target.Members = append(target.Members, decide.Member{Application: &seen, Record: migrate.Record(w.records[a.Name.Name], &seen, w.policy)})
		}
	}
	return target.WithCommands(w.commands)
}

// seenTarget is what the agent's caches have.
func (w *world) seenTarget() decide.Target {
	return w.target(w.seenSet, func(a *application) (observed.Application, bool) {
		seen, found := w.seenApps[a.Name.Name]
		return seen, found && (w.standalone || seen.SetUID == w.seenSet.UID)
	})
}

func (w *world) projects() map[string]window.Windows {
	return map[string]window.Windows{"default": w.windows, "global": w.globalWindows, "other": w.otherWindows}
}

func (w *world) input() decide.Input {
	return decide.Input{Target: w.seenTarget(), Fleet: w.site, Windows: w.projects(), PauseAll: w.commandsToAll.Pause, JournalOfAll: w.commandsToAll.Journal, Offline: w.offline, Now: w.now}
}

// pass decides and writes, in the agent's order. When dies returns true, the agent is killed before its next write.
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
	if w.last.Ledger != nil && dies() {
		w.restart()
		return
	}
	if !w.saveLedger() {
		w.writeStatuses(input.Target)
		return
	}
	for i, d := range w.last.Decisions {
		if dies() {
			w.restart()
			return
		}
		if !slices.ContainsFunc(input.Target.Members, func(m decide.Member) bool { return m.RecordError != nil && m.Name == d.Application.Name }) {
			w.saveRecord(d)
		}
		if d.Action == decide.None {
			continue
		}
		if dies() {
			w.restart()
			return
		}
		w.news++ // The agent tries again after a write that fails.
		switch a := w.app(d.Application.Name.Name); {
		case w.readOnly:
			w.last.Decisions[i].WriteFailed(errors.New("forbidden"))
		case a.ResourceVersion == d.Application.ResourceVersion:
			if d.Action == decide.Remove {
				if !w.removeAsAgent(a, d, dies) {
					w.restart()
					return
				}
				continue
			}
			w.act(a, d)
			w.seenApps[a.Name.Name] = a.Application
		}
	}
	for _, refresh := range w.last.Refreshes {
		if w.site.worldOf(refresh.Ref).requestRefresh(refresh) {
			w.agent.addRefresh(refresh)
		}
		w.news++
	}
	for _, probe := range w.last.Probes {
		if dies() {
			w.restart()
			return
		}
		w.writeProbe(probe)
	}
	w.writeStatuses(input.Target)
}

func (w *world) writeProbe(probe evidence.Probe) {
	w.news++
	if a := w.app(probe.Application.Name); a.ResourceVersion == probe.ResourceVersion {
		w.say(byAgent, a.Name.Name, "probes it")
		w.reach("a probe")
		a.Probe, w.generator.isDue = probe.Value, true
		w.store(a)
		w.seenApps[a.Name.Name] = a.Application
		w.agent.addProbe(probe)
	}
}

// removeAsAgent takes two writes where the finalizers change, and reports whether the agent has lived through both.
func (w *world) removeAsAgent(a *application, d decide.Decision, dies func() bool) bool {
	if !slices.Equal(a.finalizers, d.Finalizers) || d.Sources != nil {
		if a.finalizers = d.Finalizers; d.Sources != nil {
			a.pinnedTo = new(releaseOf(change.Inputs{Sources: d.Sources}))
		}
		w.store(a)
		if w.seenApps[a.Name.Name] = a.Application; dies() {
			return false
		}
	}
	if !a.Deleting {
		w.requestDeletion(a, byAgent)
	}
	return true
}

// saveLedger reports whether the pass may go on.
func (w *world) saveLedger() bool {
	if w.last.Ledger == nil {
		return true
	}
	if w.news++; w.ledgerRefuses {
		for i := range w.last.Decisions {
			w.last.Decisions[i].WriteFailed(errors.New("the ledger is immutable"))
		}
		return false
	}
	// The stored form is gzipped too, which would take most of a simulation's time.
	text, err := json.Marshal(w.last.Ledger)
	if w.ledger = ledger.Empty(); errors.Join(err, json.Unmarshal(text, w.ledger)) != nil {
		w.t.Fatalf("the ledger cannot be stored: %s", text)
	}
	return true
}

func (w *world) saveRecord(d decide.Decision) {
	if !d.HasRecord() {
		return
	}
	name := d.Application.Name.Name
	if op := w.app(name).Operation; d.Action == decide.Start && d.Record.Intent.Purpose.IsRepairOrPrune() && !op.IsRepairOrPrune() {
		d.Record.SavedResult, _ = json.Marshal(op)
	}
	if text := d.Record.Encode(); text != w.stored[name].text {
		w.stored[name] = storedRecord{text, decoded[record.Record](w.t, text)}
		w.news++
	}
	w.records[name] = w.stored[name].record
}

func decoded[T record.Record | record.Commands](t testing.TB, text string) T {
	value, err := record.Decode[T](text)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// writeStatuses has no precondition. As after each write, the agent's cache takes the Application from the answer.
func (w *world) writeStatuses(seen decide.Target) {
	claim := seen.Claim(w.ledger)
	if text := (status.Status{Version: status.Version, Claim: claim}).Encode(); !w.standalone && text != seen.Set.StatusText && seen.Set.UID == w.set.UID {
		w.set.StatusText = text
		w.storeSet()
		w.seenSet = w.set
	}
	if w.delaysStatuses {
		w.news++
		return
	}
	if w.standalone && len(w.last.Decisions) > 0 {
		w.last.Decisions[0].Status.Claim = claim
	}
	for _, d := range w.last.Decisions {
		a, text := w.app(d.Application.Name.Name), d.Status.Encode()
		if text == d.Application.StatusText || a.gone {
			continue
		}
		w.sayStatus(a, d.Status)
		a.StatusText = text
		w.store(a)
		w.seenApps[a.Name.Name] = a.Application
		w.reach(string(d.Status.Reason))
		w.news++
	}
}

func (w *world) act(a *application, d decide.Decision) {
	switch d.Action {
	case decide.Start:
		w.start(a, *d.Record.Intent)
	case decide.Terminate:
		w.say(byAgent, a.Name.Name, "terminates the operation: %s", d.Record.Timers.Termination.Message)
		if w.onTerminate != nil {
			w.onTerminate(a)
		}
		w.editOperation(a, func(op *observed.Operation) { op.Phase = observed.Terminating })
	default:
		w.say(byAgent, a.Name.Name, "puts back the result of the last sync")
		a.Operation, a.Refreshing = nil, true
		_ = json.Unmarshal(d.Record.SavedResult, &a.Operation) // It stays nil without one.
		w.store(a)
	}
}

func (w *world) start(a *application, intent record.Intent) {
	isPartial := intent.Purpose.IsRepairOrPrune()
	op := observed.Operation{
		Key: intent.ID, Purpose: intent.Purpose, By: observed.AgentName, Automated: intent.Purpose != record.Rollback,
		Partial: isPartial, Sources: asReported(intent.Inputs.Sources), Settings: intent.Inputs.Settings,
	}
	request := syncRequest{prunes: w.policy.Prune && !intent.DefersPruning, objects: intent.Objects, createsNamespace: intent.CreatesNamespace}
	if !isPartial && a.SyncsNamespaceAs(intent.Inputs.Settings) {
		request.createsNamespace = slices.Contains(intent.Inputs.Settings.Options, change.CreateNamespace)
	}
	if intent.Manifest != nil {
		request.manifests = []string{string(intent.Manifest.JSON())}
	} else if intent.FromSnapshot {
		request.manifests, _ = w.snapshots[a.Name.Name].Manifests(intent.Objects)
	}
	if intent.FromSnapshot {
		op.Local, op.Sources = true, nil
	}
	w.sayStart(a, intent)
	if w.onStart != nil {
		w.onStart(a, intent)
	}
	if !isPartial {
		w.started = append(w.started, fmt.Sprintf("%s:%d", a.Name.Name, releaseOf(intent.Inputs).chart))
	}
	w.submit(a, op, request)
}

func (w *world) editOperation(a *application, edit func(*observed.Operation)) {
	op := *a.Operation
	edit(&op)
	a.Operation = &op
	w.store(a)
}

// requestRefresh reports whether the write has succeeded.
func (w *world) requestRefresh(refresh evidence.Refresh) bool {
	if w.news++; refresh.IsSet {
		w.set.Refreshing = true
		w.storeSet()
		w.seenSet = w.set
		return true
	}
	a := w.app(refresh.Name.Name)
	if refresh.ResourceVersion != a.ResourceVersion {
		return false
	}
	if a.Refreshing = true; refresh.Hard {
		w.hardRefresh(a)
	}
	w.store(a)
	w.seenApps[a.Name.Name] = a.Application
	return true
}

func never() bool { return false }

// round lets everything take one turn, and the agent see it all. Syncs move only if they are allowed to.
func (w *world) round(syncsMove bool) {
	w.sayWhatIsPublished()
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
	w.sayWhatIsPublished()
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

// statuses says what each Application runs, and what the agent says of it.
func (w *world) statuses() string {
	var lines []string
	for _, a := range w.apps {
		report := w.status(a.Name.Name)
		lines = append(lines, fmt.Sprintf("%s is %s with %v, and says %s: %s", a.Name.Name, a.health, a.deployed, report.Reason, report.Message))
	}
	return strings.Join(lines, "\n")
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
	w.deployAll()
	return w
}

func (w *world) deployAll() {
	for _, a := range w.apps {
		a.live.apply(w.cachedRender(a, w.head))
		maps.Copy(w.claims[a.Name.Name], w.charts[w.head.chart])
		a.deployed, a.ran, a.health = w.head, a.live.content, rule.Healthy
		a.History = []observed.HistoryEntry{{Number: 1, Sources: w.inputsOf(w.head).Sources}}
		w.poll(a.Name.Name)
		w.stepHealth(a)
		w.store(a)
	}
	w.restart()
	if w.policy != nil {
		w.pass(never)
		w.answer()
		w.pass(never)
	}
}
