package simulation_test

import (
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// siteSituations are those that the invariants of a site are about.
var siteSituations = []string{
	"all is at rest", "a namespace is made again", "a guarded object is deleted after a release", "a sync defers its pruning", "an object is kept",
	"a split pins a file", "a split stops at an earlier commit", "held content ships after a release", "held options ship after a release",
	"a rule approves a chart", "a requirement in another target is met", "a sync starts without an account", "a sync starts inside a window",
	"a sync is ended for its timeout", "a sync is ended for an object", "a sync is ended for a newer one", "a sync is ended for its spec",
	"a deleted object is repaired", "a repair under auto-sync",
}

// truth is what has really happened in a target, which the agent never sees.
type truth struct {
	// ranWith has the sync options and the destination of each Application's last full sync, and hasRun all that those have deployed.
	ranWith map[*application]change.Inputs
	hasRun  map[*application][]content
	// startedWith has the inputs of each full sync of the agent's, by its key.
	startedWith map[string]change.Inputs
	// movedDuring has the keys of the operations under which the destination or the sync options have changed.
	movedDuring map[string]bool
	// prunedAtStart has the keys of those that the agent has started under a policy that prunes.
	prunedAtStart map[string]bool
	// released has the values in Git and the IDs of other inputs that people have released, and approved the charts and the creations.
	released, approved map[consent]bool
	// inlineValues has the image and the message for the ID of each text that the agent has seen.
	inlineValues map[string][2]int
	seenInline   map[string]bool
	// urgent has the Applications with a release through a freeze.
	urgent map[*application]bool
	// publishedAt has the state of the site when each chart was published, and readyAt the last moment at which an Application was ready with each chart.
	publishedAt map[int]publication
	readyAt     map[*application]map[int]int
	// excused Applications have been skipped, relabelled or deleted, so later waves need not wait for them. What forgotten ones run is in no record.
	excused, forgotten map[*application]bool
	// mayLag is true once an Application can be ready without the newest chart, as after a rollback.
	mayLag       bool
	labelsBefore map[*application]map[string]string
	// windowsFailed is true once Argo CD has failed to say whether a global project has a window.
	windowsFailed bool
}

// consent is a person's, to one Application's getting one thing.
type consent struct {
	application string
	to          any
}

type publication struct {
	moment int
	// heads has the newest chart of each target.
	heads map[*target]int
}

func newTruth() truth {
	return truth{
		ranWith: map[*application]change.Inputs{}, hasRun: map[*application][]content{}, released: map[consent]bool{}, approved: map[consent]bool{},
		startedWith: map[string]change.Inputs{}, prunedAtStart: map[string]bool{}, movedDuring: map[string]bool{},
		seenInline: map[string]bool{}, inlineValues: map[string][2]int{}, urgent: map[*application]bool{}, publishedAt: map[int]publication{}, readyAt: map[*application]map[int]int{},
		excused: map[*application]bool{}, forgotten: map[*application]bool{}, labelsBefore: map[*application]map[string]string{},
	}
}

// watch connects the invariants and the faults to the world.
func (t *target) watch() {
	t.noisy = map[int]check.Outcome{}
	t.onStart, t.onApply, t.onDelete, t.onTerminate = t.checkStart, t.checkContent, t.checkDeletion, t.checkTermination
	t.beforePass, t.afterDecide, t.intercept = t.deletions.noteObjections, t.checkOutput, t.failInOutage
	t.reads = func(a *application) check.Outcome {
		if outcome, isNoisy := t.noisy[a.live.chart]; isNoisy {
			return outcome
		}
		return check.Good
	}
	t.editInput = t.hideWhatIsDamaged
	for _, a := range t.apps {
		t.readyAt[a], t.hasRun[a] = map[int]int{}, []content{a.ran}
	}
}

func (t *target) hideWhatIsDamaged(input *decide.Input) {
	if t.damage != nil {
		t.damage(&input.Target)
	}
	if t.hiddenProject {
		delete(input.Windows, "default")
	}
}

func (t *target) failInOutage(q question) reply {
	if t.offline && !slices.Contains([]topic{aboutFiles, aboutCommits, aboutCheck}, q.topic) {
		t.violate("an agent with no account asks Argo CD about %s", q.topic)
	}
	if q.topic == aboutCluster && t.staleView {
		return staleView("7")
	}
	if q.topic == aboutCheck || !slices.Contains(t.outage, q.topic) {
		return nil
	}
	t.windowsFailed = t.windowsFailed || q.topic == aboutWindows
	return seeded.Pick(t.random, refusal, noAnswer)("no answer")
}

func (t *target) noteMoved(a *application) {
	if a.Operation.Active() {
		t.movedDuring[a.Operation.Key] = true
	}
}

func (t *target) specOf(a *application) change.Inputs {
	return change.Inputs{Project: "default", Settings: a.settings, Destination: a.destination}
}

// look notes which Applications are ready.
func (s *siteRun) look() {
	s.moment++
	for _, t := range s.targets {
		for _, a := range t.apps {
			if a.health == rule.Healthy && a.deployed.chart > 0 {
				t.readyAt[a][a.deployed.chart] = s.moment
			}
			if t.empty[a.compared.chart] && a.live.isAbsent() { // It has all that it renders.
				t.readyAt[a][a.compared.chart] = s.moment
			}
		}
	}
}

func (t *target) notePublished(chart int) {
	published := publication{t.run.moment, map[*target]int{}}
	for _, other := range t.run.targets {
		published.heads[other] = other.head.chart
	}
	t.publishedAt[chart] = published
}

func (t *target) approveAll() {
	for name, summary := range t.approve() {
		for part := range strings.SplitSeq(summary, ", ") {
			if words := strings.Fields(part); words[0] == "chart" {
				t.approved[consent{name, chartOf(words[len(words)-1])}] = true
			} else {
				t.approved[consent{name, part}] = true
			}
		}
	}
}

// releaseShown notes what the person sees, which is what the agent has on offer.
func (t *target) releaseShown(terms record.ReleaseOptions, names ...string) {
	if t.policy == nil {
		return
	}
	for _, name := range t.release(terms, names...) {
		t.deletions.noteShown(name)
		offer := t.records[name].Releasable
		if offer == nil { // It is new, and may start with what it desires.
			continue
		}
		t.urgent[t.app(name)] = t.urgent[t.app(name)] || terms.ThroughFreeze
		for _, id := range offer.Held.IDs {
			t.released[consent{name, id}] = true
		}
		for id, inline := range t.inlineValues {
			if slices.Contains(offer.Held.IDs, id) {
				t.released[consent{name, inline}] = true
			}
		}
		for commit, v := range t.commits {
			if id := t.inputsOf(release{commit: commit}).IDs()[3]; slices.Contains(offer.Held.IDs, id) {
				t.released[consent{name, v.settings()}], t.released[consent{name, v.tag}] = true, true
			}
		}
	}
}

// checkOutput is for the promises that hold whether or not a write succeeds.
func (t *target) checkOutput(input decide.Input, out decide.Output) {
	for _, d := range out.Decisions {
		if text := d.Application.Desired.Sources[0].Inline; !t.seenInline[text] {
			desired := releaseOf(d.Application.Desired)
			t.seenInline[text], t.inlineValues[d.Application.Desired.IDs()[2]] = true, [2]int{desired.image, desired.message}
		}
		if len(d.Status.Kept) > 0 {
			t.reach("an object is kept")
		}
		if len(d.Record.Rejected.IDs) > 0 {
			t.mayLag = true
		}
		isUnreadable := input.Target.PolicyError != nil || input.Target.CommandsError != nil
		if isUnreadable && d.Action != decide.None {
			t.violate("the agent acts on %s, whose policy or commands it cannot read", d.Application.Name.Name)
		}
	}
}

func (t *target) checkStart(a *application, intent record.Intent) {
	name, purpose := a.Name.Name, intent.Purpose
	isByPerson := purpose == record.Rollback && !t.records[name].RollsBackItself
	switch {
	case a.Operation.Active():
		t.violate("a %s of %s replaces an operation that is under way", purpose, name)
	case t.config.starter == agentObserves:
		t.violate("an agent that only observes starts a %s of %s", purpose, name)
	case t.config.starter == autoSyncs && !purpose.IsRepairOrPrune():
		t.violate("the agent starts a %s of %s, which is left to auto-sync", purpose, name)
	case t.isPaused(a) && !isByPerson:
		t.violate("a %s of %s starts in a pause", purpose, name)
	case purpose == record.Repair && t.policy.Drift.Mode != rule.DriftCorrect:
		t.violate("%s is repaired, and its drift should only be reported", name)
	}
	t.checkWindows(a, purpose)
	if intent.DefersPruning {
		t.reach("a sync defers its pruning")
	}
	if purpose == record.Rollout {
		t.checkRollout(a, intent.Inputs)
	}
	if !purpose.IsRepairOrPrune() {
		t.startedWith[intent.ID] = intent.Inputs
	}
	t.prunedAtStart[intent.ID] = t.policy.Prune
	t.deletions.noteStart(a, intent)
}

func (t *target) checkWindows(a *application, purpose record.Purpose) {
	manual := purpose == record.Rollback
	isOpen := t.windowIsOpen(a, manual)
	if t.offline || t.windowsFailed { // The agent may then go by the project's own windows.
		isOpen = isOpen || t.windows.Open(t.now, manual)
	}
	if !isOpen || t.hiddenProject {
		t.violate("a %s of %s starts while a sync window is closed", purpose, a.Name.Name)
	} else if len(t.windows)+len(t.globalWindows) > 0 {
		t.reach("a sync starts inside a window")
	}
}

func (t *target) checkRollout(a *application, inputs change.Inputs) {
	name, next := a.Name.Name, releaseOf(inputs)
	if t.offline {
		t.reach("a sync starts without an account")
	}
	if next.pinned != (values{}) {
		t.reach("a split pins a file")
	} else if t.layout == valueFiles && next.commit > a.deployed.commit && next.commit < a.compared.commit {
		t.reach("a split stops at an earlier commit")
	}
	t.checkSpec(a, inputs)
	if next.chart <= a.deployed.chart {
		return
	}
	if freezes := t.policy.Freezes; len(freezes) > 0 && freezes[0].InForce(t.now) && !t.urgent[a] {
		t.violate("%s takes chart %d in a freeze", name, next.chart)
	}
	t.checkRequirements(a, next.chart)
	if len(t.policy.Waves()) == 0 || a.wave == 0 {
		return
	}
	t.checkEarlierWave(a, next.chart)
	isCreated := (a.live.applies == 0 || a.deployed.chart == 0) && t.approved[consent{name, "create"}]
	switch {
	case !t.config.approval || isCreated || t.approved[consent{name, next.chart}]:
	case len(t.policy.Approvals) > 0 && slices.Contains(approvedByRule, next.chart):
		t.reach("a rule approves a chart")
	default:
		t.violate("%s takes chart %d without approval", name, next.chart)
	}
}

func (t *target) checkEarlierWave(a *application, chart int) {
	var lacking []string
	for _, earlier := range t.apps {
		if earlier.wave >= a.wave || t.excused[earlier] || t.empty[chart] {
			continue
		}
		// A wave that finishes a chart does not wait for a member that has gone past it.
		isAhead := t.config.finishes && earlier.deployed.chart > chart && earlier.provenCharts[earlier.deployed.chart]
		if !earlier.provenCharts[chart] && !isAhead {
			lacking = append(lacking, earlier.Name.Name)
		}
	}
	if isTolerated := t.config.tolerates && len(lacking) == 1; len(lacking) > 0 && !isTolerated {
		t.violate("%s takes chart %d, which has never been Healthy in %v", a.Name.Name, chart, lacking)
	}
}

// checkSpec is for the held changes that are in no content.
func (t *target) checkSpec(a *application, inputs change.Inputs) {
	if t.config.ships.spec || t.forgotten[a] || a.deployed.chart == 0 {
		return
	}
	for _, c := range change.Diff(t.ranWith[a].WithSources(inputs.Sources), inputs, nil) {
		if t.released[consent{a.Name.Name, c.IDs[0]}] {
			t.reach("held options ship after a release")
		} else {
			t.violate("%s ships %s, which nobody has released", a.Name.Name, c.Summary)
		}
	}
}

// requiredBy lists the Applications that one requires, by the rules and by its annotation.
func (t *target) requiredBy(a *application) map[*application]*target {
	required := map[*application]*target{}
	for _, other := range t.run.targets {
		for _, b := range other.apps {
			byRule := t.config.role == asSet && other != t && (other.standalone || b.wave == a.wave && !other.excused[b] && !t.excused[a])
			inOwnSet := a.Name.Name == "web-prod2" && b.Name.Name == t.config.ownRequirement
			if byRule || inOwnSet || slices.Contains(a.DependsOn, b.Name) {
				required[b] = other
			}
		}
	}
	return required
}

// checkRequirements wants each required Application to have been Healthy since the chart was published, with what it had pending then.
func (t *target) checkRequirements(a *application, chart int) {
	published, isKnown := t.publishedAt[chart]
	for required, other := range t.requiredBy(a) {
		wasReady := false
		for ran, moment := range other.readyAt[required] {
			isCurrent := ran >= published.heads[other] || other.mayLag || other == t && t.config.finishes
			wasReady = wasReady || !isKnown || moment >= published.moment && isCurrent
		}
		if !wasReady {
			t.violate("%s takes chart %d before %s, which it requires, is ready", a.Name.Name, chart, required.Name.Name)
		} else if other != t {
			t.reach("a requirement in another target is met")
		}
	}
}

// checkContent judges what goes live, whatever the revisions of the sync say.
func (t *target) checkContent(a *application, op observed.Operation, next content) {
	switch name := a.Name.Name; op.Purpose {
	case record.Repair:
		t.checkRepair(a, next)
	case record.Rollback:
		if !t.hasRunEachPart(a, next) && !t.forgotten[a] {
			t.violate("a rollback of %s deploys %+v, which it has never run", name, next)
		}
	case record.Rollout:
		if a.deployed.chart > 0 && !t.forgotten[a] {
			t.checkNothingHeldShips(a, next)
		}
	default:
	}
	if op.Full() {
		inputs, isAgents := t.startedWith[op.Key]
		if !isAgents {
			inputs = t.specOf(a)
			inputs.Settings = op.Settings
		}
		inputs.Render = ""
		t.ranWith[a], t.hasRun[a] = inputs, append(t.hasRun[a], next)
	}
}

// hasRunEachPart allows for a class that rolls back its own change, and leaves those of the others.
func (t *target) hasRunEachPart(a *application, c content) bool {
	var chart, inline, values bool
	for _, ran := range t.hasRun[a] {
		chart, values = chart || ran.chart == c.chart, values || ran.values == c.values
		inline = inline || ran.image == c.image && ran.message == c.message
	}
	return chart && inline && values || t.empty[c.chart]
}

func (t *target) checkRepair(a *application, next content) {
	if a.live.configMapDeleted || a.live.secretDeleted {
		t.reach("a deleted object is repaired")
	}
	if a.AutoSync {
		t.reach("a repair under auto-sync")
	}
	keepsConfigMap := next.objects().masked() == a.live.objects().masked() || next.objects().masked() == a.ran.objects().masked()
	keepsSecret := next.password == a.live.password || next.password == a.ran.password
	if !keepsConfigMap || !keepsSecret {
		t.violate("a repair of %s deploys %+v over %+v", a.Name.Name, next, a.live.content)
	}
}

// checkNothingHeldShips lets a sync keep what is live, which a partial sync or an empty render can have left apart from what it ran.
func (t *target) checkNothingHeldShips(a *application, next content) {
	ran, live, ships := a.ran, a.live.content, t.config.ships
	inline := [2]int{next.image, next.message}
	for _, part := range []struct {
		name        string
		needsPerson bool
		releasedAs  any
	}{
		{"settings", next.settings() != ran.settings() && next.settings() != live.settings() && !ships.settings, next.settings()},
		{"an image tag", next.tag != ran.tag && next.tag != live.tag && !ships.tag, next.tag},
		{"an inline image", next.image != ran.image && next.image != live.image && !ships.image, inline},
		{"an inline message", next.message != ran.message && next.message != live.message && !ships.message, inline},
	} {
		switch {
		case !part.needsPerson:
		case t.released[consent{a.Name.Name, part.releasedAs}]:
			t.reach("held content ships after a release")
		default:
			t.violate("%s ships %s that nobody has released: %+v after %+v", a.Name.Name, part.name, next, ran)
		}
	}
}

func (t *target) checkDeletion(a *application, object manifest.Object, isPruned bool) {
	if a.Operation.Purpose == "" {
		return
	}
	switch {
	case isPruned && !t.prunedAtStart[a.Operation.Key]:
		t.violate("the agent prunes %s of %s, and the policy does not say prune", object, a.Name.Name)
	case object == configMap && !t.policy.AllowEmpty && a.Operation.Purpose == record.Rollout:
		t.violate("a rollout prunes everything of %s", a.Name.Name)
	case t.config.guarded:
		t.deletions.checkDeletion(a, object, isPruned)
	}
}

func (t *target) ruleNamed(name string) bool {
	return slices.ContainsFunc(t.policy.Terminations, func(r rule.TerminationRule) bool { return r.Name == name })
}

// checkTermination wants a cause in the cluster for the one that the agent gives.
func (t *target) checkTermination(a *application) {
	op, cause := a.Operation, t.records[a.Name.Name].Timers.Termination
	age := t.now.Sub(op.StartedAt)
	var isRight bool
	switch cause.Rule {
	case "slow":
		isRight = age >= syncTimeout
		t.reach("a sync is ended for its timeout")
	case "stuck":
		isRight = age+t.skew >= objectTimeout
		t.reach("a sync is ended for an object")
	case "newer":
		isRight = op.Automated && op.Full()
		t.reach("a sync is ended for a newer one")
	default:
		hasMoved := t.movedDuring[op.Key]
		if op.Purpose != "" && hasMoved && op.Full() {
			t.reach("a sync is ended for its spec")
		}
		isRight = op.IsRepairOrPrune() || op.Purpose != "" && hasMoved || t.records[a.Name.Name].Rollback != nil
	}
	if !isRight || t.config.starter == agentObserves {
		t.violate("the agent has no right to end the operation of %s after %s: %s", a.Name.Name, age, cause.Message)
	}
}

// checkAtRest holds the statuses against the cluster, once nothing moves.
func (t *target) checkAtRest() {
	if t.policy == nil || t.damage != nil || t.readOnly {
		return
	}
	for _, d := range t.last.Decisions {
		a := t.app(d.Application.Name.Name)
		if !t.isTrue(a, d.Status) {
			t.violate("at rest, the status of %s is not true:\n%s", a.Name.Name, t.statuses())
		}
		if a.StatusText != d.Status.Encode() {
			t.violate("at rest, the status of %s has not been written", a.Name.Name)
		}
		mustEnd := t.ruleNamed("slow") && t.config.starter != agentObserves && !t.isPaused(a)
		if mustEnd && t.stallOf(a) == hangingHook && !a.Operation.Parked {
			if waited := d.Record.Timers.Parked; t.now.Sub(a.Operation.StartedAt) > syncTimeout+waited+time.Second {
				t.violate("the sync of %s outlasts its timeout", a.Name.Name)
			}
		}
	}
}

func (t *target) isTrue(a *application, report status.Status) bool {
	switch report.Reason {
	case status.UpToDate:
		needsNoSync := a.Synced && (t.config.starter == autoSyncs || t.empty[a.compared.chart])
		return a.deployed.chart == a.compared.chart || t.empty[a.deployed.chart] || needsNoSync || t.forgotten[a] || a.ComparedLocally
	case status.Paused:
		return t.isPaused(a)
	case status.SyncWindowClosed:
		// The agent looks again a second after a window's edge.
		all, aSecondAgo := slices.Concat(t.windows, t.globalWindows), t.now.Add(-time.Second)
		wasClosed := !all.Open(aSecondAgo, false) || !t.windows.Open(aSecondAgo, false)
		return wasClosed || !all.Open(t.now, false) || !t.windows.Open(t.now, false) || t.hiddenProject
	case status.WouldSync:
		return t.config.starter == agentObserves
	case status.AutoSyncPending:
		return t.config.starter == autoSyncs
	case status.TakingOver:
		return a.AutoSync
	case status.RequirementNotMet:
		return len(a.DependsOn) > 0 || len(t.policy.Dependencies) > 0
	case status.DependencyCycle:
		return len(t.labelsBefore) > 0 || slices.ContainsFunc(t.run.targets, func(other *target) bool {
			return slices.ContainsFunc(other.apps, func(b *application) bool { return len(b.DependsOn) > 0 })
		})
	case status.Guarded:
		return t.config.guarded
	case status.Syncing, status.Terminating, status.AwaitingConfirmation:
		return a.Operation.Active()
	case status.Frozen:
		return t.policy.Freezes[0].InForce(t.now)
	case status.AwaitingApproval:
		return t.config.approval && a.wave > 0
	case status.WouldPruneEverything:
		return t.empty[a.compared.chart] || t.config.finishes
	default:
		return true
	}
}
