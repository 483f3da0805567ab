package simulation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func TestFleetKeepsEveryPromiseWithAllFeaturesTogether(t *testing.T) {
	t.Parallel()
	simulator{
		seeds: 150, steps: 3 * 40, begin: newFleet,
		reaches: []string{"held values ship", "a rollback", "a pinned chart ships", "a sync in a freeze", "skip", "resume"},
	}.check(t)
}

func TestProdAdvancesUnderASteadyStreamOnlyIfWavesFinish(t *testing.T) {
	t.Parallel()
	const runs, rounds = 20, 400
	for onNewer, advances := range map[string]bool{"finish": true, "restart": false} {
		seeded.Run(t, runs, func(r *rand.Rand) {
			kind := seeded.Pick(r, "chart_version", "values")
			fields := chartsWith("onNewer: "+onNewer, "soak: 15s, "+checked, "soak: 15s, "+checked, `maxUpdate: "1"`, fmt.Sprintf(errorsCheck, 0))
			w := deployedWorld(t, strings.Replace(fields, "create, chart_version", kind, 1), "dev", "staging1", "staging2", "prod1", "prod2")
			readings, steps := map[string]int{}, 0
			w.reads = func(a *application) check.Outcome {
				readings[fmt.Sprint(a.Name.Name, a.live.content)]++
				return check.Good
			}
			w.onApply = func(a *application, _ observed.Operation, next content) {
				if a.wave == waveNumbers["prod"] && min(readings[fmt.Sprint("staging1", next)], readings[fmt.Sprint("staging2", next)]) < 2 {
					t.Errorf("%s takes %v, which staging has not passed", a.Name.Name, next)
				}
				if a.Name.Name == "prod2" {
					steps++
				}
			}
			for round, every := 0, 3+r.IntN(8); round < rounds; round++ {
				if round%every == 0 && kind == "values" {
					w.commit(true)
				} else if round%every == 0 {
					w.head.chart++
				}
				if w.poll(seeded.Pick(r, w.apps...).Name.Name); r.IntN(100) == 0 {
					w.restart()
				}
				w.round(true)
			}
			if advances && steps < 3 || !advances && steps > 0 {
				t.Errorf("with %s and a stream of %s, prod takes %d steps: %v", onNewer, kind, steps, w.started)
			}
		})
	}
}

// fleet is a simulation of two add-ons, in which only the agent syncs.
type fleet struct {
	*simulation
	// tolerates says whether staging may leave one Application behind.
	tolerates bool
	// noisy has the add-ons and charts that give bad readings in staging.
	noisy map[string]bool
	// good counts the good readings by Application and by chart, from the end of the check's delay.
	good map[string]int
	// appliedAt has the same keys.
	appliedAt map[string]time.Time
	// released has the held content that people have released for each Application, and urgent those that they have sent through the freeze.
	released, urgent    map[string]bool
	skipped, rolledBack map[string]bool
	// ran has the settings that each Application has had.
	ran map[string]bool
}

func newFleet(t *testing.T, r *rand.Rand, log *transcript) run {
	f := &fleet{
		simulation: &simulation{random: r, approved: map[string]bool{}}, tolerates: r.IntN(3) == 0, noisy: map[string]bool{}, good: map[string]int{},
		released: map[string]bool{}, urgent: map[string]bool{}, skipped: map[string]bool{}, rolledBack: map[string]bool{}, ran: map[string]bool{},
		appliedAt: map[string]time.Time{},
	}
	settings := fmt.Sprintf("groupBy: [addon], degradedGrace: 2s, onFailure: %s, onNewer: %s", seeded.Pick(r, "halt", "rollback", "rollback"), seeded.Pick(r, "restart", "finish"))
	staging := checked
	if f.tolerates {
		staging += `, maxFailures: "1"`
	}
	seconds := r.IntN(300)
	from := beginning.Add(time.Duration(seconds) * time.Second)
	freeze := fmt.Sprintf(`freezes: [{name: holidays, from: %q, until: %q, waves: [%s]}]`,
		from.Format(time.RFC3339), from.Add(time.Minute).Format(time.RFC3339), seeded.Pick(r, "", "prod"))
	checks := checkWith(ratioCheck + ", interval: 2s, passes: 2, delay: " + []string{"0s", "2s", "10s"}[seconds%3])
	fields := chartsWith(settings, seeded.Pick(r, "", "soak: 3s"), staging, seeded.Pick(r, "", "approval: true"), checks, freeze)
	f.world = deployedWorld(t, fields, "dns-dev", "dns-staging1", "dns-staging2", "dns-prod", "mesh-dev", "mesh-staging", "mesh-prod")
	f.onStart, f.onApply, f.reads = f.check, f.checkContent, f.read
	f.reportTo(log)
	return f
}

// step has whole rounds between its small steps, since a rollout with checks takes many.
func (f *fleet) step(number int) {
	f.burst(f.random, number, 12, func() { f.disturb(seeded.Pick(f.random, f.apps...)) })
}

func (f *fleet) disturb(a *application) {
	switch r, name := f.random, a.Name.Name; r.IntN(20) {
	case 0, 1, 2:
		f.head.chart++
		f.noisy[fmt.Sprint(a.Labels["addon"], f.head.chart)], f.sick[f.head.chart] = r.IntN(3) == 0, r.IntN(12) == 0
		if r.IntN(6) == 0 {
			a.refusesChart = f.head.chart
		}
		f.poll(name)
	case 3, 4:
		f.commitValues(func(v *values) { *seeded.Pick(r, &v.setting, &v.setting, &v.password, &v.hook)++ })
		f.pollAll()
	case 5:
		f.commit(r.IntN(3) == 0)
		f.poll(name)
	case 6:
		f.head.message++
	case 7, 8, 9:
		f.releaseAll(r.IntN(3) == 0)
	case 10, 11:
		f.restart()
	case 12:
		if r.IntN(3) == 0 && f.tell(name, record.Skip) {
			f.skipped[name] = true
		}
	case 13:
		f.tell(name, record.Resume)
	case 14, 15, 16:
		f.approveAll()
	default:
	}
}

// releaseAll notes what the person sees, which is what the agent has last been shown of each Application.
func (f *fleet) releaseAll(throughFreeze bool) {
	for _, a := range f.apps {
		offer := f.records[a.Name.Name].Releasable
		if offer == nil {
			continue
		}
		f.urgent[a.Name.Name] = f.urgent[a.Name.Name] || throughFreeze
		commit, _ := strconv.Atoi(offer.Revisions[1])
		f.released[fmt.Sprint(a.Name.Name, f.commits[commit])] = true
		for message := range f.head.message + 1 {
			if inline := (release{chart: 1, commit: 1, image: 1, message: message}).inputs().IDs()[2]; slices.Contains(offer.Held.IDs, inline) {
				f.released[fmt.Sprint(a.Name.Name, " message ", message)] = true
			}
		}
	}
	f.release(record.ReleaseOptions{Class: "charts", ThroughFreeze: throughFreeze})
}

func (f *fleet) read(a *application) check.Outcome {
	switch {
	case f.noisy[fmt.Sprint(a.Labels["addon"], a.live.chart)]:
		return check.Bad
	case f.random.IntN(10) == 0:
		return check.Inconclusive
	}
	if key := fmt.Sprint(a.Name.Name, " chart ", a.live.chart); f.now.Sub(f.appliedAt[key]) >= f.policy.Checks[0].Delay.Value() {
		f.good[key]++
	}
	return check.Good
}

func (f *fleet) checkContent(a *application, op observed.Operation, next content) {
	name, ran := a.Name.Name, a.live.content
	f.ran[fmt.Sprint(name, next.setting)] = true
	if key := fmt.Sprint(name, " chart ", next.chart); f.appliedAt[key].IsZero() {
		f.appliedAt[key] = f.now
	}
	if op.Purpose != record.Rollout || next.values == ran.values && next.message == ran.message {
		return
	}
	f.reach("held values ship")
	if next.values != ran.values && !f.released[fmt.Sprint(name, next.values)] || next.message != ran.message && !f.released[fmt.Sprint(name, " message ", next.message)] {
		f.violate("%s ships %v after %v, which nobody has released", name, next, ran)
	}
	for _, earlier := range f.before(a) {
		if next.setting != ran.setting && !f.tolerates && earlier.live.setting < next.setting && !f.ran[fmt.Sprint(earlier.Name.Name, next.setting)] {
			f.violate("%s jumps %s with the setting %d", name, earlier.Name.Name, next.setting)
		}
	}
}

// before lists the Applications of the same add-on in earlier waves, but for those that someone has skipped.
func (f *fleet) before(a *application) []*application {
	return slices.DeleteFunc(slices.Clone(f.apps), func(other *application) bool {
		return other.Labels["addon"] != a.Labels["addon"] || other.wave >= a.wave || f.skipped[other.Name.Name]
	})
}

func (f *fleet) check(a *application, intent record.Intent) {
	name, next := a.Name.Name, releaseOf(intent.Inputs)
	if intent.Purpose == record.Rollback {
		f.checkRollback(a)
	}
	if intent.Purpose != record.Rollout || next == a.deployed {
		return
	}
	if freeze := f.policy.Freezes[0]; freeze.InForce(f.now) && freeze.Covers(a.Labels["env"]) {
		if f.reach("a sync in a freeze"); !f.urgent[name] {
			f.violate("%s is started in a freeze", name)
		}
	}
	if next.chart == a.deployed.chart {
		return
	}
	if next.chart != releaseOf(a.Desired).chart {
		f.reach("a pinned chart ships")
	}
	if next.chart < a.deployed.chart {
		f.violate("%s goes back from chart %d to %d", name, a.deployed.chart, next.chart)
	}
	var lacking []string
	for _, earlier := range f.before(a) {
		isStaging := earlier.wave == waveNumbers["staging"]
		if passed := earlier.provenCharts[next.chart] && (!isStaging || f.good[fmt.Sprint(earlier.Name.Name, " chart ", next.chart)] >= 2); !passed {
			lacking = append(lacking, earlier.Name.Name)
		}
	}
	if isTolerated := f.tolerates && len(lacking) == 1 && strings.HasPrefix(lacking[0], "dns-staging"); len(lacking) > 0 && !isTolerated {
		f.violate("%s takes chart %d, which %v has not passed", name, next.chart, lacking)
	}
}

func (f *fleet) checkRollback(a *application) {
	stored := f.records[a.Name.Name]
	for _, d := range f.last.Decisions {
		if later := f.app(d.Application.Name.Name); slices.Contains(f.before(later), a) && d.Record.Rollback != nil && !d.Status.LeftBehind {
			f.violate("%s rolls back before %s", a.Name.Name, later.Name.Name)
		}
	}
	key := fmt.Sprint(a.Name.Name, " from ", releaseOf(stored.Attempt.Inputs), " to ", releaseOf(*stored.Rollback))
	if f.rolledBack[key] {
		f.violate("%s is rolled back twice", key)
	}
	f.rolledBack[key] = true
}

// finish ships a chart that dns cannot take, and expects all of mesh to arrive.
func (f *fleet) finish() {
	f.head.chart++
	f.app("dns-dev").refusesChart, f.now = f.head.chart, f.now.Add(time.Hour)
	f.pollAll()
	isBehind := func(a *application) bool { return a.Labels["addon"] == "mesh" && a.live.chart != f.head.chart }
	for range 4 * roundsToSettle {
		f.round(true)
		if f.approveAll(); !slices.ContainsFunc(f.apps, isBehind) {
			return
		}
	}
	f.violate("mesh does not get chart %d:\n%s", f.head.chart, f.statuses())
}
