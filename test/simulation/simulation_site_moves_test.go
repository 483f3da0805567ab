package simulation_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// move is something that people or machines do to a target, or to one of its Applications.
type move func(*target, *application)

// everydayMoves are in every run.
var everydayMoves = []move{
	(*target).publishSound, (*target).publishSound, (*target).pushCommit, (*target).editInline,
	(*target).giveApproval, (*target).giveRelease, (*target).letTimePass,
}

// themes are moves that belong together. A run has a few of them.
var themes = [][]move{
	{(*target).publishFlawed, (*target).publishFlawed, (*target).withdrawChart, (*target).giveResume, (*target).giveSkip},
	{(*target).publishFlawed, (*target).giveRollback, (*target).giveRollback, (*target).giveResume, (*target).givePause},
	{(*target).pushCommit, (*target).pushCommit, (*target).pushTag, (*target).pushTag, (*target).giveRollback},
	{(*target).publishClaims, (*target).publishClaims, (*target).giveRollback, (*target).giveRelease, (*target).withdrawChart},
	{(*target).publishClaims, (*target).pushCommit, (*target).toggleWebhook, (*target).changeWindows, (*target).giveResume, (*target).reformat},
	{(*target).publishStalling, (*target).publishStalling, (*target).freeSync, (*target).terminateByHand, (*target).letTimePass},
	{(*target).publishClaims, (*target).toggleWebhook, (*target).giveResume, (*target).giveResume, (*target).toggleRule},
	{(*target).publishStalling, (*target).withdrawChart, (*target).restartAgent, (*target).toggleRule, (*target).changeDestination},
	{(*target).publishEmpty, (*target).withdrawChart, (*target).giveResume},
	{(*target).causeDrift, (*target).causeDrift, (*target).causeDrift, (*target).toggleWebhook, (*target).letTimePass},
	{(*target).deleteNamespace, (*target).changeOptions, (*target).causeDrift, (*target).letTimePass},
	{(*target).changeOptions, (*target).changeDestination, (*target).publishStalling, (*target).giveRelease, (*target).giveRollback},
	{(*target).syncOtherwise, (*target).syncOtherwise, (*target).syncOtherwise, (*target).terminateByHand},
	{(*target).changeWindows, (*target).changeWindows, (*target).changeWindows, (*target).toggleOutage, (*target).letTimePass},
	{(*target).givePause, (*target).giveResume},
	{(*target).changeHealth, (*target).changeHealth, (*target).giveSkip, (*target).toggleCluster},
	{(*target).toggleOutage, (*target).toggleOutage, (*target).toggleComparison, (*target).letTimePass},
	{(*target).restartAgent, (*target).forget, (*target).deleteApplication, (*target).toggleDamage},
	{(*target).changeStarter, (*target).changeRequirement, (*target).relabel},
	{(*target).republishChart, (*target).causeDrift, (*target).shareObject, (*target).changeDestination},
	{(*target).upgradeAgent, (*target).publishFlawed, (*target).renameClasses, (*target).changeRange, (*target).reformat},
}

func drawMoves(r *rand.Rand) []move {
	moves := slices.Clone(everydayMoves)
	for range 1 + r.IntN(4) {
		theme := seeded.Pick(r, themes...)
		moves = slices.Concat(moves, theme, theme)
	}
	return moves
}

// faults are the conditions that a move has switched on, and that endFaults ends.
type faults struct {
	// outage fails the queries of these topics.
	outage []topic
	// staleView makes Argo CD's view of each cluster lag, and hiddenProject keeps the project from the agent.
	staleView, hiddenProject bool
	// damage makes something that is stored unreadable.
	damage func(*decide.Target)
	// noisy has the charts whose checks do not read Good.
	noisy map[int]check.Outcome
}

// endFaults leaves nothing but what only a sync or a command ends.
func (t *target) endFaults() {
	t.say(byPerson, t.ref().Name.Name, "ends every outage, window, pause and misconfiguration")
	t.outage, t.damage, t.readOnly, t.set.Error = nil, nil, false, ""
	t.windows, t.globalWindows, t.otherWindows, t.staleView, t.hiddenProject = nil, nil, nil, false, false
	clear(t.silent)
	clear(t.stalls)
	t.followStarter()
	if t.commandsToAll.Pause.InForce(t.now) {
		t.resumeAll()
	}
	if t.commands.Pause.InForce(t.now) {
		t.tell(wholeTarget, record.Resume)
	}
	for _, a := range t.apps {
		if own, found := t.commands.Pauses[a.Name.Name]; found && own.InForce(t.now) {
			t.tell(a.Name.Name, record.Resume)
		}
		if labels, isRelabelled := t.labelsBefore[a]; isRelabelled {
			a.Labels = labels
		}
		a.Error, a.DependsOn, a.Shared, a.Deleting, a.refusesParts, a.crashes, a.live.namespace = "", nil, nil, false, false, false, ""
		if a.hangsInParts, a.chartRange = false, ""; a.health == rule.Suspended {
			t.setHealth(a, rule.Progressing)
		}
		t.endSignalErrors(a.Name.Name)
		t.store(a)
	}
	t.news++
}

// publish makes a new chart the newest, and returns it.
func (t *target) publish(claims claimSet) int {
	t.head.chart = len(t.charts) + 1
	t.charts[t.head.chart] = claims
	t.notePublished(t.head.chart)
	return t.head.chart
}

// announce has Argo CD hear of the head for one Application, for all, or only at its next poll.
func (t *target) announce(a *application) {
	switch t.random.IntN(6) {
	case 0:
	case 1, 2:
		t.poll(a.Name.Name)
	default:
		t.pollAll()
	}
}

func (t *target) publishSound(a *application) {
	t.publish(t.charts[t.head.chart].unforced())
	t.announce(a)
}

func (t *target) publishFlawed(a *application) {
	switch chart, flaw := t.publish(t.charts[t.head.chart].unforced()), t.random.IntN(4); {
	case flaw == 0:
		t.broken[chart] = true
	case flaw == 1:
		t.sick[chart] = true
	case t.config.checks:
		t.noisy[chart] = seeded.Pick(t.random, check.Bad, check.Bad, check.Inconclusive)
		t.say(byCluster, t.ref().Name.Name, "a check of chart %d will read %s", chart, t.noisy[chart])
	default:
		a.refusesChart = chart
	}
	t.announce(a)
}

func (t *target) publishStalling(a *application) {
	t.stalls[t.publish(t.charts[t.head.chart].unforced())] = seeded.Pick(t.random, hangingHook, hangingHook, degradedObject, suspendedObject, missingObject, nextRetry, pruneConfirmation)
	t.announce(a)
}

func (t *target) publishEmpty(a *application) {
	t.empty[t.publish(nil)], t.mayLag = true, true
	t.announce(a)
}

// publishClaims adds a claim, and may drop or force the others.
func (t *target) publishClaims(a *application) {
	r := t.random
	claims := claimSet{seeded.Pick(r, "scratch", fmt.Sprintf("data%03d", len(t.charts)+1)): oneIn(r, 6)}
	for _, name := range t.charts[t.head.chart].outside(nil) {
		if !oneIn(r, 4) {
			claims[name] = oneIn(r, 8)
		}
	}
	if chart := t.publish(claims); oneIn(r, 3) {
		a.refusesChart = chart
	}
	t.announce(a)
}

func (c claimSet) unforced() claimSet {
	claims := claimSet{}
	for name := range c {
		claims[name] = false
	}
	return claims
}

// withdrawChart goes back to what an Application runs.
func (t *target) withdrawChart(a *application) {
	if a.deployed.chart > 0 && a.deployed.chart < t.head.chart {
		t.head.chart, t.mayLag = a.deployed.chart, true
		clear(t.publishedAt)
		t.pollAll()
	}
}

func (t *target) republishChart(a *application) { t.republish(a) }

// pushEdit makes a commit, and announces it.
func (t *target) pushEdit(a *application, edit func(*values)) {
	t.commitValues(edit)
	t.announce(a)
}

func (t *target) pushCommit(a *application) {
	r := t.random
	t.pushEdit(a, func(v *values) {
		for range seeded.Pick(r, 0, 1, 1, 1, 2) {
			*seeded.Pick(r, &v.setting, &v.setting, &v.tag, &v.tag, &v.password, &v.hook)++
		}
		if t.hasSecretHook && oneIn(r, 4) {
			v.token++
		}
	})
}

// pushTag changes the image in Git, or reverts the last commit. A setting may follow before Argo CD hears of it.
func (t *target) pushTag(a *application) {
	if t.layout != plainRef && oneIn(t.random, 2) {
		t.commitValues(func(v *values) { v.tag++ })
		t.pushEdit(a, newSetting)
		return
	}
	t.pushEdit(a, func(v *values) {
		if v.tag++; oneIn(t.random, 4) && t.head.commit > 1 {
			*v = t.commits[t.head.commit-1]
		}
	})
}

func (t *target) editInline(*application) {
	*seeded.Pick(t.random, &t.head.image, &t.head.image, &t.head.message)++
}

// reformat changes the text of the inline values, and not what they say.
func (t *target) reformat(*application) {
	t.say(byPerson, t.ref().Name.Name, "reformats the inline values")
	t.padding += " "
	for _, a := range t.apps {
		t.store(a)
	}
}

// changeRange makes one Application follow the charts by another range than the others do, or ends that.
func (t *target) changeRange(a *application) {
	a.chartRange = seeded.Pick(t.random, "", ">=1")
	t.say(byPerson, a.Name.Name, "follows the charts %s", cmp.Or(a.chartRange, "*"))
	t.store(a)
}

// toggleRule takes pruning or the termination rules out of the policy, or puts them back.
func (t *target) toggleRule(*application) {
	prefix := seeded.Pick(t.random, "prune:", "terminations:")
	i := slices.IndexFunc(t.config.fields, func(field string) bool { return strings.HasPrefix(field, prefix) })
	switch {
	case t.config.removed != "":
		t.say(byPerson, t.ref().Name.Name, "applies %s", t.config.removed)
		t.config.fields, t.config.removed = append(t.config.fields, t.config.removed), ""
	case i >= 0:
		t.config.removed, t.config.fields = t.config.fields[i], slices.Delete(slices.Clone(t.config.fields), i, i+1)
		t.say(byPerson, t.ref().Name.Name, "removes %s", t.config.removed)
	}
	t.applyPolicy()
}

func (t *target) renameClasses(*application) {
	t.say(byPerson, t.ref().Name.Name, "renames the classes")
	rename := strings.NewReplacer("{name: charts", "{name: charts-x", "{name: most", "{name: most-x", "{name: values", "{name: values-x")
	for i, field := range t.config.fields {
		t.config.fields[i] = rename.Replace(field)
	}
	t.applyPolicy()
}

// upgradeAgent leaves the records as version 1 would have written them. That knew of no releases, guards, overlays or steps.
func (t *target) upgradeAgent(*application) {
	hasNewFeatures := t.config.guarded || t.config.finishes || t.layout != plainRef || len(t.commands.Releases) > 0
	if t.policy == nil || t.ledger == nil || hasNewFeatures || t.mayLag || t.hasOtherSettings() {
		return
	}
	t.say(byPerson, t.ref().Name.Name, "has the records of version 1")
	for name, r := range t.records {
		old := record.Record{
			Version: 1,
			Request: r.Request,
			Syncs:   record.Syncs{UID: r.UID, Baseline: r.Baseline, New: r.New, History: r.History, Intent: r.Intent, Attempt: r.Attempt, Timers: r.Timers},
			Pending: record.Pending{PendingApprovals: r.PendingApprovals},
			Results: record.Results{HealthySince: r.HealthySince},
		}
		if n := len(r.Earlier); n > 0 {
			old.Previous = &r.Earlier[n-1].Inputs
		}
		if a := t.app(name); a.Compared && a.Synced && !a.Operation.Active() && r.Baseline != nil && !r.Attempt.Unfinished() {
			old.Baseline = new(a.Desired) // It moved the baseline on the word of Synced.
		}
		if len(old.Attempt.Changes) > 0 {
			old.Attempt.Changes, old.Attempt.Classes = nil, []string{t.policy.Classes[0].Name}
		}
		text, _ := json.Marshal(old)
		t.records[name] = decoded[record.Record](t.t, string(text))
	}
	clear(t.snapshots)
	if t.standalone || len(t.ledger.Verdicts)+len(t.ledger.Vacancies) > 0 || t.ledger.Loss != nil {
		t.restartAgent(nil)
		return
	}
	t.ledger, t.set.StatusText = nil, "" // It had no ledger, and made no claim.
	t.storeSet()
	t.restartAgent(nil)
}

func (t *target) hasOtherSettings() bool {
	return slices.ContainsFunc(t.apps, func(a *application) bool { return !t.ranWith[a].WithSources(nil).Equal(t.specOf(a)) })
}

var ignoredFields = []document.Document{{"kind": "ConfigMap", "jsonPointers": []any{"/data/other"}}}

func (t *target) setOptions(a *application, options []string, metadata document.Document, ignored []document.Document) {
	a.SyncOptions, a.NamespaceMetadata, a.settings = options, metadata, change.NewSettings(options, metadata, ignored)
	t.store(a)
}

func (t *target) changeOptions(a *application) {
	options, metadata := slices.Clone(a.SyncOptions), a.NamespaceMetadata
	if option := seeded.Pick(t.random, "", "", "ServerSideApply=true", change.CreateNamespace); option == "" {
		metadata = document.Document{"labels": map[string]any{"team": fmt.Sprint(t.version)}}
		t.say(byPerson, t.ref().Name.Name, "changes managedNamespaceMetadata")
	} else {
		if options = slices.DeleteFunc(options, func(other string) bool { return other == option }); len(options) == len(a.SyncOptions) {
			options = append(options, option)
		}
		t.say(byPerson, t.ref().Name.Name, "sets the sync options to %v", options)
	}
	var ignored []document.Document
	if len(a.settings.Ignored) > 0 && oneIn(t.random, 2) {
		t.say(byPerson, t.ref().Name.Name, "removes ignoreDifferences")
	} else if len(a.settings.Ignored) > 0 {
		ignored = ignoredFields
	}
	for _, a := range t.apps {
		t.noteMoved(a)
		t.setOptions(a, options, metadata, ignored)
	}
}

// changeDestination points an Application at a cluster that has none of its objects.
func (t *target) changeDestination(a *application) {
	a.destination.Name, a.destination.Server = "", fmt.Sprint("https://cluster-", t.version)
	t.say(byPerson, a.Name.Name, "moves it to another cluster")
	t.noteMoved(a)
	a.live, a.health, a.compared, a.comparison = cluster{content: a.live.content, writes: a.live.writes + 1}, rule.Missing, release{}, nil
	clear(t.claims[a.Name.Name])
	t.mayLag = true
	t.store(a)
}

func (t *target) giveApproval(*application) { t.approveAll() }

func (t *target) giveRelease(a *application) {
	if terms := (record.ReleaseOptions{ThroughFreeze: oneIn(t.random, 4)}); oneIn(t.random, 4) {
		t.releaseShown(terms, a.Name.Name)
	} else {
		t.releaseShown(terms)
	}
}

// scopeOf names an Application, or now and then the whole target.
func (t *target) scopeOf(a *application) string {
	return seeded.Pick(t.random, a.Name.Name, a.Name.Name, wholeTarget)
}

func (t *target) giveRollback(a *application) { t.tell(t.scopeOf(a), record.RollBack) }

func (t *target) giveResume(a *application) {
	if t.commandsToAll.Pause.InForce(t.now) {
		t.resumeAll()
		t.run.notifyAll()
	} else {
		t.tell(t.scopeOf(a), record.Resume)
	}
}

func (t *target) giveSkip(a *application) {
	if t.tell(a.Name.Name, record.Skip) {
		t.excused[a] = true
	}
}

func (t *target) givePause(a *application) {
	if duration := seeded.Pick(t.random, 0, 20*time.Second); oneIn(t.random, 4) {
		t.pauseAll(duration)
		t.run.notifyAll()
	} else {
		t.pause(t.scopeOf(a), duration)
	}
}

func (s *siteRun) notifyAll() {
	for _, t := range s.targets {
		t.news++
	}
}

func (t *target) letTimePass(*application) {
	t.run.advance(seeded.Pick(t.random, 10*time.Second, 30*time.Second, time.Minute, 2*time.Minute, 6*time.Minute, 6*time.Minute, 25*time.Hour))
	t.run.rest()
}

// busyOr prefers an Application whose operation is running.
func (t *target) busyOr(a *application) *application {
	if i := slices.IndexFunc(t.apps, func(a *application) bool { return a.Operation.Active() }); i >= 0 && !a.Operation.Active() {
		return t.apps[i]
	}
	return a
}

func (t *target) freeSync(a *application) {
	if a = t.busyOr(a); t.stallOf(a) != "" {
		t.say(byPerson, a.Name.Name, "lets the sync go on")
		if a.sync.freed = true; a.Operation.Purpose == "" && !a.Operation.Local && oneIn(t.random, 2) {
			t.editOperation(a, func(op *observed.Operation) { op.Sources = t.newest(a).Sources }) // A retry refreshes.
			a.sync.begun = false
		}
	}
}

func (t *target) terminateByHand(a *application) {
	if a = t.busyOr(a); a.Operation.Active() && a.Operation.Phase == observed.Running {
		t.say(byPerson, a.Name.Name, "terminates the operation")
		t.editOperation(a, func(op *observed.Operation) { op.Phase = observed.Terminating })
	}
}

// syncOtherwise has someone other than the agent start an operation.
func (t *target) syncOtherwise(a *application) {
	t.mayLag = true
	switch t.random.IntN(9) {
	case 0:
		t.syncAs(a, "syncs only its ConfigMap", func(op *observed.Operation) { op.By, op.Partial = "bob", true })
	case 1:
		t.syncAs(a, "makes a dry run", func(op *observed.Operation) { op.By, op.DryRun = "bob", true })
	case 2, 3:
		t.syncAs(a, "has a tool sync it", func(op *observed.Operation) { op.By, op.Automated = seeded.Pick(t.random, "kargo", ""), true })
	case 4:
		if len(a.History) > 1 {
			t.syncAs(a, "rolls it back in Argo CD", func(op *observed.Operation) { op.By, op.Sources = "bob", a.History[0].Sources })
		}
	case 6:
		if op := a.Operation; a.AutoSync && op.Full() && op.Phase == observed.Succeeded {
			t.say(byArgoCD, a.Name.Name, "loses the result of its last sync")
			t.editOperation(a, func(op *observed.Operation) { op.LacksResult = true })
		}
	case 5:
		if !a.live.isAbsent() && !a.Operation.Active() {
			t.forgotten[a] = true
			t.syncAs(a, "syncs it from local manifests", func(op *observed.Operation) { op.By, op.Local, op.Sources = "bob", true, nil })
		}
	default:
		t.syncByHand(a)
	}
}

func (t *target) causeDrift(a *application) {
	switch t.random.IntN(6) {
	case 0:
		t.addByHand(a, !a.live.added)
	case 1, 2:
		if object := seeded.Pick(t.random, configMap, secret); a.live.has(object) {
			t.say(byPerson, a.Name.Name, "deletes %s", object)
			a.live.delete(object)
		}
	default:
		t.editByHand(a)
	}
}

// deleteNamespace begins the deletion, or ends one that has begun.
func (t *target) deleteNamespace(a *application) {
	if a.live.applies == 0 {
		return
	}
	if a.live.namespace != "" || oneIn(t.random, 2) {
		a.live.namespace = record.NamespaceGone
	} else {
		a.live.namespace = record.NamespaceTerminating
	}
	t.say(byPerson, a.Name.Name, "deletes its namespace, which is now %s", a.live.namespace)
	for _, object := range []manifest.Object{configMap, secret} {
		a.live.delete(object)
	}
	clear(t.claims[a.Name.Name])
	a.health = rule.Missing
}

func (t *target) toggleWebhook(a *application) {
	webhook, effect := &a.refusesParts, "denies"
	if oneIn(t.random, 3) {
		webhook, effect = &a.hangsInParts, "stalls"
	}
	*webhook = !*webhook
	t.say(byCluster, a.Name.Name, "a webhook that %s partial syncs is %s", effect, onOrOff(*webhook))
}

func (t *target) shareObject(a *application) {
	other := seeded.Pick(t.random, t.apps...)
	if other != a && a.Shared == nil {
		t.say(byArgoCD, a.Name.Name, "reports that its ConfigMap is part of %s too", other.Name.Name)
		a.Shared = []observed.SharedObject{{Kind: configMap.Kind, Name: configMap.Name, Owner: other.Name.Name}}
		t.store(a)
	}
}

func (t *target) changeHealth(a *application) {
	switch r := t.random; {
	case a.live.isAbsent():
	case a.health != rule.Healthy:
		a.crashes = false
		t.setHealth(a, rule.Progressing)
	default:
		health := seeded.Pick(r, rule.Degraded, rule.Degraded, rule.Progressing, rule.HealthUnknown, rule.Suspended)
		a.crashes = health == rule.Progressing && oneIn(r, 2)
		t.setHealth(a, health)
	}
}

func (t *target) toggleCluster(a *application) { t.setSilent(a, !t.silent[a.Name.Name]) }

// toggleComparison makes Argo CD fail to compare an Application or to generate from the set, or ends that.
func (t *target) toggleComparison(a *application) {
	meta, text := &a.Meta, "the repository does not answer"
	if !t.standalone && oneIn(t.random, 4) {
		meta = &t.set.Meta
	}
	if meta.Error != "" {
		text = ""
	}
	meta.Error = text
	t.say(byArgoCD, meta.Name.Name, "its error is now %q", text)
	t.store(a)
	t.storeSet()
}

func (t *target) toggleOutage(a *application) {
	name := t.ref().Name.Name
	switch kind := t.random.IntN(9); {
	case t.outage != nil || t.readOnly || t.staleView:
		t.outage, t.readOnly, t.staleView = nil, false, false
		t.endSignalErrors(a.Name.Name)
		t.say(byArgoCD, name, "the outage ends")
	case kind == 0:
		t.readOnly = true
		t.say(byCluster, name, "forbids the agent's operations")
	case kind == 1:
		t.staleView = true
		t.say(byArgoCD, name, "its view of the clusters lags")
	case kind == 2:
		t.failPoll(a.Name.Name, "no stream")
		t.failWatch(a.Name.Name, "no stream")
		t.say(byArgoCD, a.Name.Name, "fails the agent's watch and poll")
	default:
		t.outage = seeded.Pick(t.random, topics, topics, []topic{aboutRenders, aboutPins}, []topic{aboutCommits, aboutFiles}, []topic{aboutEffects}, []topic{aboutLive})
		t.say(byArgoCD, name, "fails each query about %v", t.outage)
	}
	t.news++
}

func (t *target) toggleDamage(a *application) {
	name, damaged := t.ref().Name.Name, errors.New("it is damaged")
	switch t.news++; {
	case t.damage != nil:
		t.damage = nil
		t.say(byPerson, name, "mends what is damaged")
	case oneIn(t.random, 3):
		t.damage = func(target *decide.Target) { target.Policy, target.PolicyError = nil, damaged }
		t.say(byPerson, name, "damages its policy")
	case oneIn(t.random, 2):
		t.damage = func(target *decide.Target) { target.CommandsError = damaged }
		t.say(byPerson, name, "damages its commands")
	default:
		t.damage = func(target *decide.Target) { target.Members[slices.Index(t.apps, a)].RecordError = damaged }
		t.say(byPerson, a.Name.Name, "damages its record")
	}
}

func (t *target) restartAgent(*application) {
	for _, each := range t.run.targets {
		each.restart()
	}
}

func (t *target) forget(a *application) {
	t.loseRecord(a)
	t.forgotten[a], t.mayLag = true, true
	t.restartAgent(a)
}

// deleteApplication begins a deletion, or ends it and makes the Application again.
func (t *target) deleteApplication(a *application) {
	t.excused[a], t.mayLag = true, true
	switch {
	case a.Operation.Active():
	case !a.Deleting && !t.standalone && oneIn(t.random, 3):
		a.Deleting = true
		t.say(byPerson, a.Name.Name, "begins to delete the Application")
		t.store(a)
	default:
		// The record is all that can tell what it ran.
		if stored := t.records[a.Name.Name]; stored.Baseline == nil || releaseOf(*stored.Baseline) != a.deployed {
			t.forgotten[a] = true
		}
		t.recreate(a)
	}
}

// changeWindows gives one of three projects a window, or takes its windows away.
func (t *target) changeWindows(*application) {
	r := t.random
	if t.hiddenProject || oneIn(r, 12) {
		t.hiddenProject = !t.hiddenProject
		t.say(byPerson, t.ref().Name.Name, "the agent's view of the project is %s", onOrOff(!t.hiddenProject))
		t.news++
		return
	}
	project := seeded.Pick(r, "default", "default", "global", "other")
	windows := map[string]*window.Windows{"default": &t.windows, "global": &t.globalWindows, "other": &t.otherWindows}[project]
	if t.news++; *windows != nil {
		*windows = nil
		t.say(byPerson, t.ref().Name.Name, "removes the sync window of project %s", project)
		return
	}
	written := map[string]any{
		"kind": seeded.Pick(r, "deny", "deny", "allow"), "schedule": seeded.Pick(r, "*/2 * * * *", "1-59/2 * * * *", "* * * * *"),
		"duration": seeded.Pick(r, "1m", "1m", "1m", "1m", "soon"), "manualSync": oneIn(r, 2), "applications": []any{"*"},
	}
	spec := document.Document{}
	spec.Append(written, "spec", "syncWindows")
	*windows = window.Of(spec)
	t.say(byPerson, t.ref().Name.Name, "gives project %s the sync window %s", project, document.Document(written).JSON())
}

// changeStarter applies a policy with another starter, or lets the Applications follow the last one.
func (t *target) changeStarter(a *application) {
	if t.config.starter == ungoverned || a.AutoSync != (t.config.starter == autoSyncs) {
		t.followStarter()
		return
	}
	t.config.starter, t.mayLag = seeded.Pick(t.random, agentStarts, agentStarts, autoSyncs, agentObserves), true
	t.say(byPerson, t.ref().Name.Name, "applies %s", t.config.starter)
	if t.applyPolicy(); oneIn(t.random, 2) {
		t.followStarter()
	}
}

// changeRequirement annotates an Application with any other, which may close a cycle, or with one that does not exist.
func (t *target) changeRequirement(a *application) {
	required := seeded.Pick(t.random, seeded.Pick(t.random, t.run.targets...).apps...).Name
	switch {
	case a.DependsOn != nil || required == a.Name:
		a.DependsOn = nil
	case oneIn(t.random, 6):
		a.DependsOn = []observed.Name{{Namespace: a.Name.Namespace, Name: "nothing"}}
	case oneIn(t.random, 10):
		a.DependsOn = slices.Repeat([]observed.Name{required}, observed.MaxRequirements+1)
	default:
		a.DependsOn = []observed.Name{required}
	}
	t.say(byPerson, a.Name.Name, "makes it depend on %v, in %d entries", slices.Compact(slices.Clone(a.DependsOn)), len(a.DependsOn))
	t.store(a)
}

// relabel puts an Application into no wave, two waves, a closed wave or no group, or puts it back.
func (t *target) relabel(a *application) {
	if before, isRelabelled := t.labelsBefore[a]; isRelabelled {
		a.Labels = before
		delete(t.labelsBefore, a)
	} else {
		t.labelsBefore[a], a.Labels = a.Labels, maps.Clone(a.Labels)
		maps.Copy(a.Labels, seeded.Pick(t.random, []map[string]string{{"env": "test"}, {"closed": "yes"}, {"env": "test", "closed": "yes"}, {"env": "test", "closed": "yes"}, {"addon": ""}}...))
	}
	t.excused[a], t.mayLag = true, true
	t.say(byPerson, a.Name.Name, "sets its labels to %v", a.Labels)
	t.store(a)
}
