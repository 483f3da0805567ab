package simulation_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	// scaleVariable multiplies the number of seeds of every simulation, as in 0.1 or 20.
	scaleVariable = "ARGOSYNC_SIMULATION_SCALE"
	// seedVariable runs one seed alone.
	seedVariable = "ARGOSYNC_SIMULATION_SEED"
)

// The tests hold little and allocate much, so they take a sixth less time with fewer collections.
func TestMain(m *testing.M) {
	debug.SetGCPercent(800)
	m.Run()
}

// simulator makes runs from seeds. Each step of a run has random numbers of its own,
// so it makes the same choices when other steps are left out.
type simulator struct {
	seeds, steps int
	// begin sets up a run, which takes all its random numbers from r and reports to log.
	begin func(t *testing.T, r *rand.Rand, log *transcript) run
	// reaches lists the situations that some seed must get into.
	reaches []string
}

// run is one seed of a simulation.
type run interface {
	step(number int)
	// finish checks what must come true in the end.
	finish()
}

// check runs every seed, and reports the first that breaks a promise with as few of its steps as still do.
func (s simulator) check(t *testing.T) {
	t.Helper()
	first, end := seedsOf(t, s.seeds)
	reached := map[string]int{}
	for seed := first; seed < end; seed++ {
		if log := s.play(t, seed, s.allSteps(), &transcript{reached: reached}); len(log.violations) > 0 {
			steps := s.shrink(t, seed, log.violations[0])
			log = s.play(t, seed, steps, &transcript{recording: true})
			t.Fatalf("%s=%d, with %d of its %d steps:\n\n%s\n%s", seedVariable, seed, len(steps), s.steps, log, log.violations[0].text)
		}
		if t.Failed() {
			t.Fatalf("%s=%d fails", seedVariable, seed)
		}
	}
	t.Logf("%d seeds have reached %v", end-first, reached)
	for _, situation := range s.reaches {
		if reached[situation] == 0 && end-first >= s.seeds {
			t.Errorf("no seed has reached %q", situation)
		}
	}
}

// seedsOf returns the range of seeds for a simulation that has so many by default.
func seedsOf(t *testing.T, seeds int) (first, end int) {
	t.Helper()
	if text := os.Getenv(seedVariable); text != "" {
		seed, err := strconv.Atoi(text)
		if err != nil {
			t.Fatalf("%s: %v", seedVariable, err)
		}
		return seed, seed + 1
	}
	scale, err := strconv.ParseFloat(cmp.Or(os.Getenv(scaleVariable), "1"), 64)
	if err != nil {
		t.Fatalf("%s: %v", scaleVariable, err)
	}
	return 0, int(math.Ceil(float64(seeds) * scale))
}

func (s simulator) allSteps() []int {
	steps := make([]int, s.steps)
	for i := range steps {
		steps[i] = i
	}
	return steps
}

// play runs some steps of a seed, up to the first violation.
func (s simulator) play(t *testing.T, seed int, steps []int, log *transcript) *transcript {
	source := rand.NewPCG(0, 0)
	// Streams of neighbouring seeds begin alike, so each is scrambled first.
	turnTo := func(stream int) {
		source.Seed(uint64(seed), uint64(stream))
		source.Seed(source.Uint64(), source.Uint64())
	}
	turnTo(-1)
	current := s.begin(t, rand.New(source), log)
	for _, number := range steps {
		if len(log.violations) == 0 {
			turnTo(number)
			current.step(number)
		}
	}
	if len(log.violations) == 0 {
		turnTo(s.steps)
		current.finish()
	}
	return log
}

// shrink leaves out ever smaller stretches of steps for as long as the same promise is broken first.
func (s simulator) shrink(t *testing.T, seed int, broken violation) []int {
	steps := s.allSteps()
	for size := len(steps); size > 0; {
		before := len(steps)
		for end := len(steps); end > 0; end -= size {
			fewer := slices.Delete(slices.Clone(steps), max(0, end-size), end)
			if found := s.play(t, seed, fewer, &transcript{}).violations; len(found) > 0 && found[0].format == broken.format {
				steps = fewer
			}
		}
		if size > 1 || len(steps) == before {
			size /= 2
		}
	}
	return steps
}

// count returns how many seeds have a violation that says this.
func (s simulator) count(t *testing.T, text string) (count int) {
	for seed := range s.seeds {
		if slices.ContainsFunc(s.play(t, seed, s.allSteps(), &transcript{}).violations, func(v violation) bool { return strings.Contains(v.text, text) }) {
			count++
		}
	}
	t.Logf("%d of %d seeds notice it.", count, s.seeds)
	return count
}
