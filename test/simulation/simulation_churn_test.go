package simulation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// churns is the simulator of a fleet that moves, and whose memory fails. Each run has a few of the themes.
func churns(seeds int, themes [][]churnMove) simulator {
	return simulator{seeds: seeds, steps: 3 * 24, begin: func(t *testing.T, r *rand.Rand, log *transcript) run {
		return newChurnRun(t, r, log, themes)
	}}
}

func TestAFleetThatMovesKeepsEveryPromise(t *testing.T) {
	t.Parallel()
	s := churns(600, slices.Concat(commandThemes, revertThemes, fleetThemes, storageThemes))
	s.reaches = []string{
		"a rollout", "a rollback", "a first deployment", "a held part ships", "a failure binds the agent", "a rejection binds the agent",
		"an Application joins", "an Application is back", "an Application leaves", "a wave is emptied", "a deletion is slow",
		"a spec is invalid", "an Application changes wave", "the set has a new UID", "a revert", "an older copy is restored", "the fleet arrives",
		"approve", "release", "rollback", "resume", "retry", "skip", "pause", "a wave is skipped",
		"RolloutHalted", "RolledBack", "Soaking", "CheckFailed", "MemoryLost", "NoStartingPoint",
	}
	s.check(t)
}

// Values are released to one wave at a time, while Applications are replaced and relabelled.
func TestWhatAWaveHoldsStaysHeldInAFleetThatMoves(t *testing.T) {
	t.Parallel()
	s := churns(300, holdThemes)
	s.reaches = []string{"a wave holds a part", "a held part ships", "an Application is replaced", "an Application changes wave", "the fleet arrives", "NoStartingPoint"}
	s.check(t)
}

// churnRun is one seed: a set with three waves, and the oracle that watches it.
type churnRun struct {
	*world
	random *rand.Rand
	oracle *oracle
	moves  []churnMove
	// past has each part that has been desired.
	past []part
	// saved is the last backup, and savedAt its second by the oracle's count.
	saved   backup
	savedAt int
}

func newChurnRun(t *testing.T, r *rand.Rand, log *transcript, themes [][]churnMove) *churnRun {
	terms, fields := drawTerms(r)
	names := slices.Concat(
		seeded.Pick(r, []string{"dev1"}, []string{"dev1"}, []string{"dev1", "dev2"}),
		seeded.Pick(r, []string{"staging1"}, []string{"staging1"}, []string{"staging1", "staging2"}, nil),
		seeded.Pick(r, []string{"prod1"}, []string{"prod1", "prod2"}),
	)
	w := newWorld(t, fields, names...)
	w.pinsChart, w.reads = oneIn(r, 4), w.readFlaws
	w.deployAll()
	w.site.decidedOn, w.site.afterStep = map[*world]int{}, func() {}
	w.site.run(secondsToSee)
	w.reportTo(log)
	if w.pinsChart {
		w.say(byPerson, w.set.Name.Name, "has the chart's version in the template")
	}
	desired := w.desired()
	c := &churnRun{world: w, random: r, oracle: newOracle(w.argo, terms), moves: slices.Clone(everydayChurn), past: desired[:]}
	for range 1 + r.IntN(3) {
		c.moves = append(c.moves, seeded.Pick(r, themes...)...)
	}
	w.site.afterStep, w.onSubmit = c.oracle.tick, c.showOracle
	w.onApply = func(a *application, _ observed.Operation, _ content) { c.oracle.applied(a) }
	c.makeBackup(nil)
	return c
}

// drawTerms returns a policy twice: for the oracle, and as the fields that the agent reads.
func drawTerms(r *rand.Rand) (t terms, fields string) {
	t = terms{grace: seeded.Pick(r, 0, 3*time.Second), approval: oneIn(r, 3), finishes: oneIn(r, 5), rollsBack: oneIn(r, 4)}
	when := func(isSo bool, text string) string { return map[bool]string{true: text}[isSo] }
	var waves []string
	for i, name := range waveNames {
		if name != "prod" {
			t.soaks[i], t.checks[i] = seeded.Pick(r, 0, 0, 0, 15*time.Second, 2*time.Minute), oneIn(r, 5)
		}
		waves = append(waves, "{"+joinFields(fmt.Sprintf("name: %s, matchLabels: {env: %[1]s}", name), when(t.soaks[i] > 0, "soak: "+t.soaks[i].String()),
			when(t.checks[i], checked), when(t.approval && name == "prod", "approval: true"), sometimes(r, 4, `maxUpdate: "1"`))+"}")
	}
	shared := joinFields("degradedGrace: "+t.grace.String(), when(t.rollsBack, rollsBack), "waves: ["+joinFields(waves...)+"]")
	class := func(name, changes, more string) string {
		return "{" + joinFields("name: "+name, "changes: ["+changes+"]", "onMixed: "+seeded.Pick(r, "split", "split", "hold"), more, shared) + "}"
	}
	classes := []string{class("charts", "create, chart_version", when(t.finishes, finish))}
	switch r.IntN(5) {
	case 0:
		classes, t.shipsImage = append(classes, class("images", "image", "")), true
	case 1:
		classes, t.shipsValues = append(classes, class("values", "values", when(t.finishes, finish))), true
	case 2:
		classes, t.shipsValues = []string{class("all", "any", when(t.finishes, finish))}, true
	}
	return t, joinFields("classes: ["+joinFields(classes...)+"]", when(slices.Contains(t.checks[:], true), fmt.Sprintf(errorsCheck, 0)))
}

// showOracle tells the oracle what Argo CD shows of a sync: who has asked for it, whether it is automated, and what it renders.
func (c *churnRun) showOracle(a *application, op observed.Operation) {
	kind := personsSync
	if op.By == observed.AgentName {
		kind = map[bool]syncKind{true: agentsRollout, false: agentsRollback}[op.Automated]
	}
	c.oracle.started(a, kind, c.renderOf(targetOf(&op)).parts())
}

// step takes turns at a move, some small steps in any order, and a stretch of orderly seconds.
func (c *churnRun) step(number int) {
	switch r := c.random; number % 3 {
	case 0:
		seeded.Pick(r, c.moves...)(c, seeded.Pick(r, c.apps...))
		c.sayWhatIsPublished()
		c.oracle.look()
	case 1:
		for range r.IntN(3) * r.IntN(20) {
			c.stepAtRandom(r)
			c.oracle.look()
		}
	default:
		c.site.run(seeded.Pick(r, 0, 2, 4, 8, 16, 32))
	}
}

// finish ends every fault, publishes a sound chart, does what each status asks, and expects every Application to arrive.
// A wave that is empty stays so.
func (c *churnRun) finish() {
	c.mendFlaws(nil)
	for _, a := range c.apps {
		if a.invalid {
			c.setInvalid(a, false)
		}
		if a.Deleting {
			c.deleteSlowly(a)
		}
	}
	chart := c.publishPart(chartPart)
	c.pollAll()
	c.oracle.look()
	isBehind := func(a *application) bool { return !a.live.parts().has(chart) || a.health != rule.Healthy }
	const tries, secondsPerTry = 25, 15
	for range tries {
		if c.site.run(secondsPerTry); len(c.violations) > 0 {
			return
		}
		if !slices.ContainsFunc(c.apps, isBehind) {
			c.reach("the fleet arrives")
			return
		}
		c.doWhatStatusesAsk()
		c.leap(4 * time.Minute)
	}
	c.oracle.broken(promiseArrival+": %v does not arrive:\n%s", chart, c.statuses())
}

// doWhatStatusesAsk gives each next command once.
func (c *churnRun) doWhatStatusesAsk() {
	var commands []string
	for _, a := range c.apps {
		if command := c.status(a.Name.Name).Next.Command; command != "" && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	for _, command := range commands {
		c.obey(strings.Fields(command)[1:])
		c.oracle.look()
	}
}

// obey takes the arguments of argosync. It leaves a command that leads to no new chart, such as a rollback.
func (c *churnRun) obey(args []string) {
	name := strings.TrimPrefix(args[1], c.set.Name.Namespace+"/")
	if name == c.set.Name.Name {
		name = wholeTarget
	} else if a := c.byName[name]; a == nil || a.gone {
		c.oracle.broken(promiseArrival+": a status asks for argosync %s, and there is no such Application", strings.Join(args, " "))
		return
	}
	switch args[0] {
	case "resume":
		c.oracle.noteResume(name, c.resume(name))
	case "retry":
		c.retryIn(name)
	case "approve":
		c.giveApproval(nil)
	case "release":
		c.giveRelease(nil)
	case "skip":
		if name == wholeTarget {
			c.skipWaveNamed(args[slices.Index(args, "--wave")+1])
		} else {
			c.giveSkip(c.app(name))
		}
	}
}

// churnMove is something that people or machines do to the set, or to one of its Applications.
type churnMove func(*churnRun, *application)

var (
	everydayChurn = []churnMove{
		(*churnRun).publishSound, (*churnRun).publishSound, (*churnRun).publishFlawed, (*churnRun).giveApproval, (*churnRun).giveRelease, (*churnRun).letTimePass,
	}
	commandThemes = [][]churnMove{
		{(*churnRun).publishFlawed, (*churnRun).giveRollback, (*churnRun).giveRollback, (*churnRun).giveResume, (*churnRun).giveRetry},
		{(*churnRun).publishFlawed, (*churnRun).giveSkip, (*churnRun).giveResume, (*churnRun).mendFlaws, (*churnRun).toggleHealth},
		{(*churnRun).givePause, (*churnRun).giveResume, (*churnRun).restartAgent, (*churnRun).pushReadme, (*churnRun).editMessage, (*churnRun).followStatuses},
	}
	revertThemes = [][]churnMove{
		{(*churnRun).revert, (*churnRun).revert, (*churnRun).giveRollback, (*churnRun).giveRollback, (*churnRun).publishFlawed, (*churnRun).pushReadme},
	}
	fleetThemes = [][]churnMove{
		{(*churnRun).addApplication, (*churnRun).addApplication, (*churnRun).removeApplication, (*churnRun).editMessage, (*churnRun).giveRollback},
		{(*churnRun).deleteSlowly, (*churnRun).deleteSlowly, (*churnRun).removeApplication, (*churnRun).addApplication, (*churnRun).giveWaveSkip},
		{(*churnRun).toggleInvalid, (*churnRun).toggleInvalid, (*churnRun).changeWave, (*churnRun).changeWave, (*churnRun).followStatuses},
		{(*churnRun).restoreSet, (*churnRun).restoreSet, (*churnRun).givePause, (*churnRun).giveRollback, (*churnRun).restartAgent},
	}
	holdThemes = [][]churnMove{
		{(*churnRun).publishValues, (*churnRun).giveWaveRelease, (*churnRun).giveWaveRelease, (*churnRun).replaceApplication, (*churnRun).replaceApplication},
		{(*churnRun).publishValues, (*churnRun).giveWaveRelease, (*churnRun).changeWave, (*churnRun).addApplication, (*churnRun).replaceApplication},
		{(*churnRun).publishValues, (*churnRun).giveWaveRelease, (*churnRun).giveRollback, (*churnRun).revert, (*churnRun).replaceApplication},
	}
	storageThemes = [][]churnMove{
		{(*churnRun).loseMemory, (*churnRun).loseMemory, (*churnRun).giveRollback, (*churnRun).giveResume, (*churnRun).followStatuses},
		{(*churnRun).makeBackup, (*churnRun).restoreBackup, (*churnRun).givePause, (*churnRun).giveRollback, (*churnRun).followStatuses},
	}
)

// announce has Argo CD hear of the head for one Application, for all, or only at its next poll.
func (c *churnRun) announce(a *application) {
	c.past = append(c.past, slices.DeleteFunc(c.desired().since(parts{}), func(p part) bool { return slices.Contains(c.past, p) })...)
	switch c.random.IntN(6) {
	case 0:
	case 1, 2:
		c.poll(a.Name.Name)
	default:
		c.pollAll()
	}
}

func (c *churnRun) publishAny() part {
	return c.publishPart(seeded.Pick(c.random, chartPart, chartPart, chartPart, gitPart, inlinePart))
}

func (c *churnRun) publishSound(a *application) {
	c.publishAny()
	c.announce(a)
}

func (c *churnRun) publishValues(*application) {
	c.publishPart(seeded.Pick(c.random, gitPart, inlinePart))
	c.past = append(c.past, c.desired().since(parts{})...)
	c.pollAll()
	c.site.run(2 * secondsToCheck)
}

func (c *churnRun) publishFlawed(a *application) {
	effects := []effect{failsToSync, turnsDegraded}
	if slices.Contains(c.oracle.checks[:], true) {
		effects = append(effects, failsChecks, failsChecks)
	}
	c.spoil(c.publishAny(), flaw{seeded.Pick(c.random, effects...), sometimes(c.random, 3, a.Name.Name)})
	c.announce(a)
}

func (c *churnRun) pushReadme(a *application) {
	c.commit(false)
	c.announce(a)
}

func (c *churnRun) editMessage(a *application) {
	c.head.message++
	c.announce(a)
}

// revert prefers what was desired a short while ago.
func (c *churnRun) revert(a *application) {
	if p := c.past[max(c.random.IntN(len(c.past)), c.random.IntN(len(c.past)))]; !c.desired().has(p) {
		c.desire(p)
		c.announce(a)
		c.reach("a revert")
	}
}

func (c *churnRun) mendFlaws(*application) {
	c.say(byPerson, c.set.Name.Name, "mends what has made content fail")
	clear(c.flaws)
	for _, a := range c.apps {
		if a.health == rule.Degraded {
			c.setHealth(a, rule.Progressing)
		}
	}
}

// toggleHealth has Argo CD notice at once, since nobody could know of a spell between two comparisons.
func (c *churnRun) toggleHealth(a *application) {
	if isDeployed(a) {
		c.setHealth(a, map[bool]rule.Health{true: rule.Degraded, false: rule.Progressing}[a.health == rule.Healthy])
		c.poll(a.Name.Name)
	}
}

// leap moves the clock, once the agent has seen what was before.
func (c *churnRun) leap(duration time.Duration) {
	c.site.run(secondsToSee)
	c.site.advance(duration)
	c.oracle.look()
}

func (c *churnRun) letTimePass(*application) {
	c.leap(seeded.Pick(c.random, 20*time.Second, time.Minute, 3*time.Minute, 11*time.Minute))
}

func (c *churnRun) restartAgent(*application) { c.restart() }

func (c *churnRun) followStatuses(*application) {
	if c.site.run(secondsToSee); len(c.violations) == 0 {
		c.doWhatStatusesAsk()
	}
}

// scopeOf names an Application or the whole target.
func (c *churnRun) scopeOf(a *application) string {
	return seeded.Pick(c.random, a.Name.Name, wholeTarget)
}

func (c *churnRun) giveApproval(*application) { c.oracle.noteApproval(c.approve()) }

func (c *churnRun) giveRelease(*application) { c.oracle.noteRelease(c.releaseHeld()) }

func (c *churnRun) giveWaveRelease(*application) {
	c.oracle.noteRelease(c.releaseIn(seeded.Pick(c.random, "dev", "dev", "staging")))
}

func (c *churnRun) giveRollback(a *application) { c.oracle.noteRollback(c.rollBack(c.scopeOf(a))) }

func (c *churnRun) giveResume(a *application) {
	name := c.scopeOf(a)
	c.oracle.noteResume(name, c.resume(name))
}

func (c *churnRun) giveRetry(a *application) { c.retryIn(c.scopeOf(a)) }

func (c *churnRun) retryIn(name string) {
	if c.retry(name) {
		c.oracle.retried(name)
	}
}

func (c *churnRun) giveSkip(a *application) {
	if c.tell(a.Name.Name, record.Skip) {
		c.oracle.noteSkip(a.Name.Name)
	}
}

func (c *churnRun) giveWaveSkip(*application) {
	c.skipWaveNamed(seeded.Pick(c.random, "dev", "staging"))
}

func (c *churnRun) skipWaveNamed(wave string) {
	if c.skipWave(wave) {
		c.oracle.noteWaveSkip(waveNumbers[wave])
		c.reach("a wave is skipped")
	}
}

func (c *churnRun) givePause(a *application) {
	name, duration := c.scopeOf(a), seeded.Pick(c.random, 0, 0, 40*time.Second)
	before := c.news
	if c.pause(name, duration); c.news > before { // It has been stored.
		c.oracle.notePause(name, duration)
	}
}

func (c *churnRun) addApplication(*application) {
	wave := seeded.Pick(c.random, waveNames...)
	name := fmt.Sprint(wave, 1+c.random.IntN(3))
	switch a := c.byName[name]; {
	case a == nil:
		c.reach("an Application joins")
	case a.gone:
		c.reach("an Application is back")
	default:
		return
	}
	c.join(name, wave)
}

// removeApplication leaves the last one.
func (c *churnRun) removeApplication(a *application) {
	if len(c.apps) > 1 {
		c.leave(a)
	}
}

// replaceApplication has one of the same or another name take its place, at once or after a while.
func (c *churnRun) replaceApplication(a *application) {
	name := fmt.Sprint(waveNames[a.wave], 1+c.random.IntN(3))
	if other := c.byName[name]; other != nil && other != a && !other.gone {
		return
	}
	c.leave(a)
	c.site.run(seeded.Pick(c.random, 0, secondsToCheck))
	c.join(name, waveNames[a.wave])
	c.reach("an Application is replaced")
}

func (c *churnRun) leave(a *application) {
	c.remove(a)
	c.oracle.removed(a.Name.Name)
	c.reach("an Application leaves")
	if !slices.ContainsFunc(c.apps, func(other *application) bool { return other.wave == a.wave }) {
		c.reach("a wave is emptied")
	}
}

// deleteSlowly ends a deletion that is under way, after which the set may make the Application again. Otherwise it begins one.
func (c *churnRun) deleteSlowly(a *application) {
	i := slices.IndexFunc(c.apps, func(a *application) bool { return a.Deleting })
	if i < 0 {
		c.beginDeletion(a)
		c.reach("a deletion is slow")
		return
	}
	a = c.apps[i]
	if c.leave(a); len(c.apps) == 0 || !oneIn(c.random, 3) {
		c.join(a.Name.Name, waveNames[a.wave])
		c.reach("an Application is back")
	}
}

func (c *churnRun) toggleInvalid(a *application) {
	c.setInvalid(a, !a.invalid)
	c.reach("a spec is invalid")
}

func (c *churnRun) changeWave(a *application) {
	if !a.invalid {
		c.moveToWave(a, waveNames[(a.wave+1+c.random.IntN(2))%len(waveNames)])
		c.reach("an Application changes wave")
	}
}

func (c *churnRun) restoreSet(*application) {
	c.restoreWithNewUIDs()
	c.reach("the set has a new UID")
	c.perhapsRestart()
}

func (c *churnRun) perhapsRestart() {
	if oneIn(c.random, 2) {
		c.restart()
	}
}

func (c *churnRun) loseMemory(a *application) {
	c.oracle.noteLostRecords()
	what := c.random.IntN(4)
	switch what {
	case 0:
		c.loseRecordOf(a)
	case 1, 2:
		c.loseRecords()
	}
	if what >= 2 {
		c.loseLedger()
		c.oracle.noteLostLedger(0)
	}
	c.perhapsRestart()
}

func (c *churnRun) makeBackup(*application) { c.saved, c.savedAt = c.backUp(), c.oracle.second }

// restoreBackup puts back the records, the ledger or the commands, or all three.
func (c *churnRun) restoreBackup(*application) {
	what := seeded.Pick(c.random, "records", "ledger", "commands", "all", "all")
	if what == "records" || what == "all" {
		c.restoreRecords(c.saved)
		c.oracle.noteLostRecords()
	}
	if what == "ledger" || what == "all" {
		c.restoreLedger(c.saved)
		c.oracle.noteLostLedger(c.savedAt)
	}
	if what == "commands" || what == "all" {
		c.restoreCommands(c.saved)
		c.oracle.noteLostCommands(c.savedAt)
	}
	c.reach("an older copy is restored")
	c.perhapsRestart()
}
