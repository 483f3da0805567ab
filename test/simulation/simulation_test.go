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
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const stepsPerSimulation = 700

// interleavings is the simulator of small steps in any order. prepare may change each run before it begins.
func interleavings(seeds int, prepare func(*simulation) run) simulator {
	return simulator{seeds: seeds, steps: stepsPerSimulation, begin: func(t *testing.T, r *rand.Rand, log *transcript) run {
		return prepare(newSimulation(t, r, log))
	}}
}

func TestRandomInterleavingsKeepEveryPromise(t *testing.T) {
	t.Parallel()
	s := interleavings(2000, func(s *simulation) run { return s })
	s.reaches = []string{"a rollout", "a rollback", "a drift-repair", "approve", "pause"}
	s.check(t)
}

func TestRandomInterleavingsWhereMissingHidesHealth(t *testing.T) {
	t.Parallel()
	interleavings(500, func(s *simulation) run {
		s.saysMissing = true
		return s
	}).check(t)
}

// unfinished is a run that ends with its last step.
type unfinished struct{ run }

func (unfinished) finish() {}

// An Argo CD that drops each request to refresh leaves the evidence check with nothing to check.
func TestWavesAreJumpedWithoutEvidence(t *testing.T) {
	t.Parallel()
	deaf := interleavings(100, func(s *simulation) run {
		s.deaf, s.unsteady = true, false
		return unfinished{s}
	})
	if deaf.count(t, "jumps") == 0 {
		t.Error("the simulation does not notice missing evidence")
	}
}

// The old baseline was a list of inputs that moved up whenever Argo CD said Synced.
func TestHeldValuesShipIfSyncedMovesTheBaseline(t *testing.T) {
	t.Parallel()
	trusting := interleavings(200, func(s *simulation) run {
		s.unsteady = false
		s.beforePass = func() {
			for name, stored := range s.records {
				if seen := s.seenApps[name]; seen.Compared && seen.Synced && !seen.Operation.Active() && !stored.Attempt.Unfinished() {
					stored.Baseline = &seen.Desired
					s.records[name] = stored
				}
			}
		}
		return unfinished{s}
	})
	if trusting.count(t, "ships held values") == 0 {
		t.Error("the simulation does not notice a baseline that trusts Synced")
	}
}

// simulation checks each sync against the truth of the simulated cluster, which the agent never sees.
type simulation struct {
	*world
	random    *rand.Rand
	maxUpdate int
	approval  bool
	// unsteady makes health come and go by itself. That stops most rollouts early, so only some simulations have it.
	unsteady bool

	approved map[string]bool
	// synced has what the agent has started, and updating the Applications that it has taken out of service.
	synced map[string]bool
	// hasRun has each name of an Application with each content that it has had.
	hasRun   map[string]bool
	updating map[*application]string
	// failed has, for a chart and an image, an Application that they are known to have failed in.
	failed map[[2]int]*application
	// chartAtCut has, for each wave, the newest chart that it ran before its cluster last stopped answering.
	chartAtCut [3]int
	recreated  map[*application]bool
	// fields are the policy's, and forgotten has the Applications whose records were lost.
	fields    string
	forgotten map[*application]bool
	// hasGoneWrong is true once a sync has failed, an Application has been unwell, or anything was rolled back.
	hasGoneWrong bool
}

func newSimulation(t *testing.T, r *rand.Rand, log *transcript) *simulation {
	s := &simulation{
		random: r, maxUpdate: 1 + r.IntN(2), approval: r.IntN(3) == 0, unsteady: r.IntN(2) == 0,
		forgotten: map[*application]bool{},
		recreated: map[*application]bool{}, approved: map[string]bool{}, synced: map[string]bool{}, hasRun: map[string]bool{}, updating: map[*application]string{}, failed: map[[2]int]*application{},
	}
	limit, soak := fmt.Sprintf(`maxUpdate: "%d"`, s.maxUpdate), seeded.Pick(r, "", "soak: 3s")
	gated := fmt.Sprintf("%s, approval: %t", limit, s.approval)
	classes := class("all", "create, chart_version, image", seeded.Pick(r, "split", "hold"), soak, gated)
	if r.IntN(2) == 0 {
		classes = class("charts", "create, chart_version", seeded.Pick(r, "split", "hold"), soak, gated) + "," + class("images", "image", seeded.Pick(r, "split", "hold"), "", limit)
	}
	fields := fmt.Sprintf("classes: [%s], prune: %t, terminations: [%s]", classes, r.IntN(4) == 0, seeded.Pick(r, "", "{name: newer, supersede: true}"))
	fields += seeded.Pick(r, "", ", drift: {name: heal, mode: correct}", ", drift: {name: heal, mode: correct}")
	names := seeded.Pick(r, []string{"dev", "prod1", "prod2", "prod3"}, []string{"dev", "staging", "prod1", "prod2"}, []string{"dev1", "dev2", "prod"})
	if grace := seeded.Pick(r, "", "0s", "3s"); grace != "" {
		fields = withGrace(fields, grace)
	}
	s.fields = fields
	s.world = seeded.Pick(r, deployedWorld, deployedWorld, newWorld)(t, fields, names...)
	s.hasSecretHook = r.IntN(3) == 0
	s.onStart, s.onApply, s.misreports = s.check, s.checkContent, func() bool { return r.IntN(3) == 0 }
	s.reportTo(log)
	if r.IntN(4) == 0 { // Later on, an Application is seldom Synced, and a misreport needs one that is.
		s.push(newSetting)
	}
	s.intercept = func(question) reply {
		if r.IntN(10) > 0 {
			return nil
		}
		return seeded.Pick(r, refusal, noAnswer)("no answer")
	}
	return s
}

func (s *simulation) step(int) {
	r := s.random
	s.now = s.now.Add(time.Duration(r.IntN(200)) * time.Millisecond)
	if r.IntN(1000) < 45 {
		s.disturb(seeded.Pick(r, s.apps...))
		s.sayWhatIsPublished()
	} else {
		s.stepAtRandom(r)
		s.noteFailures()
	}
}

func (s *simulation) finish() {
	s.intercept = nil
	clear(s.silent)
	s.checkReasons()
	s.drain()
}

// stepAtRandom lets the agent or one of Argo CD's controllers take a step.
func (w *world) stepAtRandom(r *rand.Rand) {
	switch a, n := seeded.Pick(r, w.apps...), r.IntN(955); {
	case n < 105 && w.policy != nil:
		w.delaysStatuses = r.IntN(4) > 0
		w.pass(func() bool { return r.IntN(400) == 0 })
		w.delaysStatuses = false
	case n < 235:
		w.deliver(r.IntN(3), r.IntN(8))
	case n < 275:
		w.answer()
	case n < 425:
		for range 1 + r.IntN(4) {
			w.stepSet(r.IntN)
		}
	case n < 705:
		w.stepComparison(a, r.IntN(8) == 0)
	case n < 855:
		w.stepOperation(a)
		w.stepAutoSync(a)
	default:
		w.stepHealth(a)
	}
}

// burst takes turns, by the number of a step, at a disturbance, some small steps, and fewer than so many whole rounds.
func (w *world) burst(r *rand.Rand, number, rounds int, disturb func()) {
	switch number % 3 {
	case 0:
		disturb()
		w.sayWhatIsPublished()
	case 1:
		for range r.IntN(30) {
			w.stepAtRandom(r)
		}
	default:
		for range r.IntN(rounds) {
			w.round(true)
		}
	}
}

// disturb is what people and machines do to a rollout.
func (s *simulation) disturb(a *application) {
	switch r := s.random; r.IntN(30) {
	case 0, 1, 2:
		s.head.chart++
		s.broken[s.head.chart], s.sick[s.head.chart] = r.IntN(6) == 0, r.IntN(6) == 0
	case 3:
		s.head.image++
	case 4:
		s.head.message++
	case 5, 6:
		s.commit(r.IntN(2) == 0)
	case 7:
		s.syncByHand(a)
	case 8:
		s.restart()
	case 9:
		if !s.recreated[a] {
			s.loseRecord(a)
			s.forgotten[a] = true
		}
		s.restart()
	case 10:
		s.tell(a.Name.Name, record.RollBack)
	case 11:
		s.pause(a.Name.Name, 10*time.Second)
	case 12:
		if s.commitValues(func(v *values) { *seeded.Pick(r, &v.hook, &v.password)++ }); s.hasSecretHook && r.IntN(2) == 0 {
			s.commits[s.head.commit] = s.commits[s.head.commit-1]
			s.commits[s.head.commit].token++
		}
	case 13:
		s.republish(a)
	case 14, 15, 16:
		s.editByHand(a)
	case 17:
		s.addByHand(a, !a.live.added)
	case 18:
		s.commit(true)
		s.poll(a.Name.Name)
	case 19:
		// Without a record or a history, nothing could tell what it ran.
		if stored := s.records[a.Name.Name]; stored.Baseline != nil && releaseOf(*stored.Baseline) == a.deployed && !a.Operation.Active() {
			s.recreate(a)
			s.recreated[a] = true
			clear(s.synced)
		}
	case 20, 21, 22:
		if s.unsteady && a.health == rule.Healthy {
			if a.outcome == observed.Succeeded {
				delete(s.updating, a) // It has been Healthy, so it has given up its slot.
			}
			s.setHealth(a, seeded.Pick(r, rule.Degraded, rule.Degraded, rule.Progressing, rule.HealthUnknown))
		}
	case 23, 24, 25:
		if a.health == rule.Degraded || a.health == rule.HealthUnknown {
			s.setHealth(a, rule.Progressing) // A sick chart turns Degraded again.
		}
	case 26:
		s.fields = strings.NewReplacer("{name: all", "{name: all-x", "{name: charts", "{name: charts-x", "{name: images", "{name: images-x").Replace(s.fields)
		s.say(byPerson, "web", "renames the classes")
		s.setPolicy(s.fields)
	case 27:
		s.cutOffOrReconnect(a.wave)
		s.approveAll()
	default:
		s.approveAll()
		s.resumeIfLost()
	}
}

// cutOffOrReconnect changes whether the cluster of a wave answers. Argo CD goes on reporting as if it did.
func (s *simulation) cutOffOrReconnect(wave int) {
	for _, a := range s.apps {
		if a.wave == wave {
			s.setSilent(a, !s.silent[a.Name.Name])
			s.chartAtCut[wave] = max(s.chartAtCut[wave], a.live.chart)
		}
	}
}

// noteFailures remembers each new chart that the agent has reported as failed.
func (s *simulation) noteFailures() {
	for _, a := range s.apps {
		r := s.records[a.Name.Name]
		s.hasGoneWrong = s.hasGoneWrong || r.Failure != "" || len(r.Rejected.IDs) > 0
		if s.status(a.Name.Name).Reason == status.SyncFailed && r.Attempt.HasFailed() && r.Baseline != nil {
			if failed := releaseOf(r.Attempt.Inputs); failed.chart != releaseOf(*r.Baseline).chart {
				s.failed[[2]int{failed.chart, failed.image}] = a
			}
		}
	}
}

func (s *simulation) approveAll() {
	for name, summary := range s.approve() {
		for part := range strings.SplitSeq(summary, ", ") {
			kind, _, _ := strings.Cut(part, " ")
			s.approved[name+" "+kind+" "+part[strings.LastIndex(part, " ")+1:]] = true
		}
	}
}

// drain ships a sound chart, does what each status asks of a person, and expects every Application to arrive.
func (s *simulation) drain() {
	s.head.chart, s.head.image = s.head.chart+1, s.head.image+1
	for _, a := range s.apps {
		s.poll(a.Name.Name)
	}
	var behind *application
	for range 4 * roundsToSettle {
		s.round(true)
		s.approveAll()
		s.resumeIfLost()
		behind = nil
		for _, a := range s.apps {
			report := s.status(a.Name.Name)
			// An image shares its input with the other inline values, and is held with them.
			if report.Reason == status.RolloutHalted && report.Blocker.Needs == status.NeedsPerson {
				s.retry(wholeTarget)
				clear(s.failed)
			}
			if report.Reason == status.MixedChange || report.Reason == status.RolledBack || a.spec.message != a.live.message && a.spec.image != a.live.image {
				s.syncByHand(a)
			}
			if a.live.chart != s.head.chart || a.live.image != s.head.image || report.State != status.Settled && report.Reason != status.ManualChange ||
				s.policy.Drift != nil && (a.live.edited || a.live.added != (len(report.Drift) > 0)) {
				behind = a
			}
		}
		if behind == nil {
			return
		}
	}
	s.violate("the rollout of %v does not end:\n%s", s.head, s.statuses())
}

// checkContent judges what goes live, whatever the revisions of the sync say.
func (s *simulation) checkContent(a *application, op observed.Operation, next content) {
	name, ran := a.Name.Name, a.live.content
	switch s.hasRun[fmt.Sprint(name, ran.values, ran.message)] = true; {
	case a.live.applies == 0 && next.chart != ran.chart && s.hasRun[fmt.Sprint(name, next.values, next.message)]: // It is made again, on its last good deployment.
	case op.Purpose == record.Repair:
		if next != ran {
			s.violate("a repair of %s deploys %v over %v", name, next, ran)
		}
	case op.Purpose != record.Rollout || ran == content{}:
	case next.values != ran.values || next.message != ran.message:
		s.violate("%s ships held values: %v after %v", name, next, ran)
	case next.build != ran.build && next.chart == ran.chart && next.image == ran.image && a.live.applies > 0:
		s.violate("%s ships a republished chart by itself: %v after %v", name, next, ran)
	}
}

func (s *simulation) check(a *application, intent record.Intent) {
	next, name := releaseOf(intent.Inputs), a.Name.Name
	if intent.Purpose != record.Rollout {
		return
	}
	if s.isPaused(a) {
		s.violate("%s is started while it is paused", name)
	}
	if first := s.failed[[2]int{next.chart, next.image}]; first != nil && first.wave <= a.wave && next.chart != a.deployed.chart && a.outcome == observed.Succeeded && a.health == rule.Healthy {
		s.violate("%s takes %v, which has failed in %s", name, next, first.Name.Name)
	}
	creates := a.deployed == release{}
	// A new Application may start on whatever its wave runs.
	waveRuns := func(has func(release) bool) bool {
		return creates && slices.ContainsFunc(s.apps, func(other *application) bool { return other.wave == a.wave && has(other.deployed) })
	}
	goesBack := s.recreated[a] && next.chart < a.deployed.chart // It is made again on its last good deployment.
	isNewChart := next.chart != a.deployed.chart && !goesBack && !waveRuns(func(r release) bool { return r.chart == next.chart })
	isNewImage := next.image != a.deployed.image && !waveRuns(func(r release) bool { return r.image == next.image })
	if isNewChart {
		s.checkNoneIsFailing(a, next)
	}
	// With no sibling, it starts on what the wave before has passed, which an Application that is ahead need never have had.
	wasPassed := func(has func(*application) bool) bool {
		return creates && slices.ContainsFunc(s.apps, func(other *application) bool { return other.wave < a.wave && has(other) })
	}
	isPassedChart := wasPassed(func(other *application) bool { return other.provenCharts[next.chart] })
	isPassedImage := wasPassed(func(other *application) bool { return other.provenImages[next.image] })

	for _, earlier := range s.apps {
		lacksChart := isNewChart && !earlier.provenCharts[next.chart] && (!isPassedChart || earlier.deployed.chart <= next.chart)
		lacksImage := isNewImage && !earlier.provenImages[next.image] && (!isPassedImage || earlier.deployed.image <= next.image)
		if earlier.wave < a.wave && (lacksChart || lacksImage) {
			s.violate("%s jumps %s with %v", name, earlier.Name.Name, next)
		}
		if earlier.wave < a.wave && s.silent[earlier.Name.Name] && isNewChart && next.chart > s.chartAtCut[earlier.wave] {
			s.violate("%s takes %v on the word of %s, whose cluster does not answer", name, next, earlier.Name.Name)
		}
	}
	if s.approval && a.wave == waveNumbers["prod"] && next.chart != a.deployed.chart && !goesBack &&
		!s.approved[fmt.Sprint(name, " chart ", next.chart)] && (!creates || !s.approved[name+" create create"]) {
		s.violate("%s takes chart %d without approval", name, next.chart)
	}

	// The fix for one that is out of service already takes no other out.
	s.updating[a] = intent.ID
	busy := 0
	for other, key := range s.updating {
		takenOver, recovered := other.lastFull != key, other.outcome == observed.Succeeded && other.health == rule.Healthy
		if other != a && (takenOver || recovered) {
			delete(s.updating, other)
		} else if other.wave == a.wave {
			busy++
		}
	}
	if a.wave == waveNumbers["prod"] && busy > s.maxUpdate && s.records[name].Unhealthy == nil {
		s.violate("%s is one of %d that update at once", name, busy)
	}

	// A sync that the agent has cut short for a newer change may start again if that change is then held up.
	if key := fmt.Sprint(name, next); s.synced[key] && a.outcome != observed.Terminating {
		s.violate("%s is synced to %v twice", name, next)
	} else {
		s.synced[key] = true
	}
}
