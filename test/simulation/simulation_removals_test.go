package simulation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// turnovers is the simulator of a set whose generator gains, loses and renames Applications, during rollouts.
func turnovers(seeds int) simulator {
	return simulator{seeds: seeds, steps: 3 * 20, begin: func(t *testing.T, r *rand.Rand, log *transcript) run { return newTurnoverRun(t, r, log) }}
}

// removalReasons need a generator, so this simulation has to reach them in place of that of the sites.
var removalReasons = []string{"RemovalGrace", "RemovalHeld", "StillNeeded", "Removing"}

func TestNothingIsDeletedWithoutAClassOrAPerson(t *testing.T) {
	t.Parallel()
	s := turnovers(400)
	s.reaches = []string{
		"a class removes", "a person removes", "objects are kept", "a rename ends", "too many leave", "the agent is down", "the generator's Applications arrive",
		"Guarded", "AwaitingApproval", "EarlierWave", "Paused", "a query about takeover", "a delete hook leaves a change out",
	}
	s.reaches = append(s.reaches, removalReasons...)
	s.check(t)
}

func TestTheOracleNoticesARemovalPastItsTerms(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ written, obeyed, notice string }{
		"it has no grace":       {"removalGrace: 40s", "removalGrace: 0s", "within its grace"},
		"it has no limit":       {`maxRemovals: "50%"`, `maxRemovals: "100%"`, "too many"},
		"it needs no class":     {"[create, chart_version]", "[create, chart_version, remove], removalGrace: 0s", "no class"},
		"it needs no approval":  {"approval: true", "approval: false", "nobody has approved"},
		"it has no guard":       {"maxDeletions: 0", "maxDeletions: 9", "past a guard"},
		"it ignores dependents": {"{env: prod}}, requires", "{env: none}}, requires", "requires it"},
	} {
		t.Run(name, func(t *testing.T) {
			s := turnovers(300)
			s.begin = func(t *testing.T, r *rand.Rand, log *transcript) run {
				planted := newTurnoverRun(t, r, log)
				planted.setPolicy(strings.ReplaceAll(strings.TrimPrefix(planted.rules, planted.starter+", "), c.written, c.obeyed))
				planted.storeSet()
				return planted
			}
			s.firstToBreak(t, c.notice)
		})
	}
	t.Run("the controller deletes", func(t *testing.T) {
		s := turnovers(20)
		s.begin = func(t *testing.T, r *rand.Rand, log *transcript) run {
			planted := newTurnoverRun(t, r, log)
			planted.generator.createsOnly = false
			return planted
		}
		s.firstToBreak(t, "without the agent")
	})
}

// generatedWorld is a deployed set whose removals are the agent's.
func generatedWorld(t testing.TB, fields string, names ...string) *world {
	t.Helper()
	w := newWorld(t, "agentRemoves: true, "+fields, names...)
	w.useGenerator()
	w.deployAll()
	w.site.decidedOn, w.site.afterStep = map[*world]int{}, func() {}
	w.site.run(secondsToSee)
	return w
}

// turnoverRun is one seed.
type turnoverRun struct {
	*world
	random *rand.Rand
	oracle *removalOracle
	// past has each list of entries that the generator has had.
	past [][]entry
	// made counts the names that were made up.
	made int
}

func newTurnoverRun(t *testing.T, r *rand.Rand, log *transcript) *turnoverRun {
	terms := removalTerms{isAutomatic: !oneIn(r, 3), grace: seeded.Pick(r, 0, 40*time.Second), isGuarded: oneIn(r, 5), isProtected: oneIn(r, 10), hasWaves: oneIn(r, 2)}
	terms.approval, terms.prodRequiresDev = terms.hasWaves && oneIn(r, 2), !terms.hasWaves && oneIn(r, 2)
	when := func(isSo bool, text string) string { return map[bool]string{true: text}[isSo] }
	waves := when(terms.hasWaves, "waves: "+fmt.Sprintf(threeWaves, sometimes(r, 3, `maxUpdate: "1"`), when(terms.approval, "approval: true")))
	classes := joinFields("{"+joinFields("name: charts, changes: [create, chart_version]", waves)+"}",
		when(terms.isAutomatic, "{"+joinFields(`name: removals, changes: [remove], maxRemovals: "50%", removalGrace: `+terms.grace.String(), waves)+"}"))
	w := generatedWorld(t, joinFields("classes: ["+classes+"]", when(terms.isGuarded, "guards: [{name: data, maxDeletions: 0}]"), when(terms.isProtected, "holdsRemovals: true"),
		when(terms.prodRequiresDev, "dependencies: [{name: first, application: {matchLabels: {env: prod}}, requires: [{matchLabels: {env: dev}}]}]")),
		"dev1", "dev2", "staging1", "prod1", "prod2")
	w.generator.readsFolders = oneIn(r, 2)
	w.addDeleteHook()
	w.reportTo(log)
	return &turnoverRun{world: w, random: r, oracle: watchRemovals(w, terms), past: [][]entry{w.generator.entries}}
}

func (c *turnoverRun) step(number int) {
	switch r := c.random; {
	case len(c.apps) == 0:
		c.change(c.past[0])
		c.site.run(secondsToSee)
	case number%3 == 0:
		seeded.Pick(r, turnoverMoves...)(c, seeded.Pick(r, c.apps...))
		c.sayWhatIsPublished()
	case number%3 == 1:
		for steps := r.IntN(3) * r.IntN(60); steps > 0 && len(c.apps) > 0; steps-- {
			if c.stepAtRandom(r); oneIn(r, 10) {
				c.stepDeletion(seeded.Pick(r, c.apps...))
			}
		}
	default:
		c.site.run(seeded.Pick(r, 0, 2, 4, 8, 16, 70))
	}
}

var turnoverMoves = []func(*turnoverRun, *application){
	(*turnoverRun).drop, (*turnoverRun).drop, (*turnoverRun).dropMany, (*turnoverRun).rename, (*turnoverRun).rename, (*turnoverRun).revert, (*turnoverRun).addCluster,
	(*turnoverRun).publish, (*turnoverRun).followStatuses, (*turnoverRun).followStatuses, (*turnoverRun).keepObjects, (*turnoverRun).togglePause,
	(*turnoverRun).breakGenerator, (*turnoverRun).spoilListings, (*turnoverRun).takeAgentDown, func(c *turnoverRun, _ *application) { c.restart() },
}

// change has the set's controller hear of it at once, as by a webhook, or only at its next poll.
func (c *turnoverRun) change(entries []entry) {
	c.generate(entries)
	c.past = append(c.past, entries)
	if c.oracle.noteGenerator(); !oneIn(c.random, 3) {
		c.set.Refreshing, c.set.OthersRefresh = true, fmt.Sprint(c.version)
		c.storeSet()
	}
}

func (c *turnoverRun) without(isLost func(entry) bool) []entry {
	return slices.DeleteFunc(slices.Clone(c.generator.entries), isLost)
}

func (c *turnoverRun) drop(a *application) {
	c.change(c.without(func(e entry) bool { return e.name == a.Name.Name }))
}

func (c *turnoverRun) dropMany(*application) {
	c.change(c.without(func(entry) bool { return !oneIn(c.random, 5) }))
}

func (c *turnoverRun) newName(wave string) string {
	c.made++
	return fmt.Sprint(wave, 10+c.made)
}

func (c *turnoverRun) rename(a *application) {
	if wave := a.Labels["env"]; c.generator.has(a.Name.Name) {
		c.change(append(c.without(func(e entry) bool { return e.name == a.Name.Name }), entry{c.newName(wave), wave, a.destination.Name}))
	}
}

func (c *turnoverRun) revert(*application) { c.change(c.past[max(0, len(c.past)-2)]) }

func (c *turnoverRun) addCluster(a *application) {
	name := c.newName(a.Labels["env"])
	c.change(append(slices.Clone(c.generator.entries), entry{name, a.Labels["env"], name}))
}

func (c *turnoverRun) publish(*application) {
	c.publishPart(chartPart)
	c.pollAll()
}

func (c *turnoverRun) keepObjects(a *application) {
	c.oracle.noteRelease(c.releaseWith("release --keep-objects", a.Name.Name, operate.ReleaseOptions{KeepsObjects: true}), true)
}

func (c *turnoverRun) togglePause(a *application) {
	if name := seeded.Pick(c.random, wholeTarget, a.Name.Name); c.isPaused(a) {
		c.resume(name)
	} else {
		c.pause(name, 0)
	}
}

func (c *turnoverRun) breakGenerator(*application) {
	c.setGeneratorFails(c.set.Error == "" && oneIn(c.random, 2))
}

// spoilListings has the API fail, refuse the account, list nothing at all, or work again.
func (c *turnoverRun) spoilListings(*application) {
	replies := map[string]reply{"fail": noAnswer("503"), "are denied": func(r *answers) { r.Listing.IsDenied = true }, "are empty": func(*answers) {}}
	how := seeded.Pick(c.random, "fail", "are denied", "are empty", "work", "work")
	c.say(byCluster, c.set.Name.Name, "listings %s", how)
	c.alwaysAnswer(aboutGenerated, replies[how])
}

// takeAgentDown lets Argo CD run alone for longer than any grace.
func (c *turnoverRun) takeAgentDown(a *application) {
	c.say(byAgent, c.set.Name.Name, "is down")
	c.reach("the agent is down")
	c.oracle.isAgentDown = true
	c.drop(a)
	for range 10 {
		c.site.advance(time.Minute)
		c.runArgoCD()
	}
	c.oracle.isAgentDown = false
	c.restart()
}

// followStatuses gives each next command once, but for those that would stop a removal or keep objects.
func (c *turnoverRun) followStatuses(*application) {
	for _, a := range c.apps {
		command := strings.Fields(c.status(a.Name.Name).Next.Command)
		if len(command) < 3 || a.gone || slices.Contains(command, "--keep-objects") {
			continue
		}
		name := strings.TrimPrefix(command[2], c.set.Name.Namespace+"/")
		if name == c.set.Name.Name {
			name = wholeTarget
		}
		switch command[1] {
		case "release":
			c.oracle.noteRelease(c.releaseWith("release", name, operate.ReleaseOptions{}), false)
		case "approve":
			c.oracle.noteApproval(c.approve())
		case "resume":
			c.resume(name)
		case "skip":
			c.skipWave(command[len(command)-1])
		}
	}
}

// finish ends every fault, does what the statuses ask, and expects exactly the generator's Applications to run the last chart.
func (c *turnoverRun) finish() {
	c.intercept = nil
	c.setGeneratorFails(false)
	for _, wave := range waveNames {
		if !slices.ContainsFunc(c.generator.entries, func(e entry) bool { return e.wave == wave }) {
			name := c.newName(wave)
			c.change(append(slices.Clone(c.generator.entries), entry{name, wave, name}))
		}
	}
	isAmiss := func(a *application) bool {
		return !c.generator.has(a.Name.Name) || a.owner != nil || a.live.chart != c.head.chart || a.health != rule.Healthy
	}
	for range 25 {
		if c.site.run(15); len(c.violations) > 0 {
			return
		}
		if len(c.apps) == len(c.generator.entries) && !slices.ContainsFunc(c.apps, isAmiss) {
			c.reach("the generator's Applications arrive")
			return
		}
		c.followStatuses(nil)
		c.site.run(secondsToSee)
		c.site.advance(4 * time.Minute)
	}
	c.violate("the fleet does not become %v:\n%s", c.generator.entries, c.statuses())
}
