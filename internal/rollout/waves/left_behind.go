package waves

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Skip lets rollouts go on without the Application, until it has caught up.
func Skip(state State, stamp record.Stamp) State {
	state.Skipped = &stamp
	return state
}

// Unskip has rollouts wait for it again.
func Unskip(state State) State {
	state.Skipped = nil
	return state
}

// peers are the Applications of one wave and one group that nobody has skipped.
type peers struct {
	size, stragglers int
	// taken has the classes whose changes those that do not straggle take too.
	taken []*rule.RolloutClass
}

// LeaveBehind finds the Applications that each class goes on without: those that someone has skipped,
// and the stragglers of a wave that has no more of them than its max_failures. Otherwise all of them count.
// A failure is tolerated once and for all, which it notes in the member's Straggling.
func LeaveBehind(t *Target) {
	classes, byPlace := t.Policy.AutomaticClasses(), peersOf(t)
	for _, m := range t.Members {
		switch m.leftBehindBy = nil; {
		case !m.IsPlaced():
		case m.Straggling.Skipped != nil:
			m.leftBehindBy = classes
		case m.straggles():
			wave, blamed, attempt := byPlace[placeOf(m)], m.BlamedClasses(), m.Syncs.Attempt.Key
			m.leftBehindBy = list.Where(classes, func(class *rule.RolloutClass) bool {
				failsWhereverItLands := slices.Contains(blamed, class) && !slices.Contains(wave.taken, class) && m.Straggling.Tolerated != attempt
				return wave.stragglers <= m.WaveOf(class).MaxFailures.Of(wave.size) && !failsWhereverItLands
			})
			if len(blamed) > 0 && m.IsLeftBehind() {
				m.Straggling.Tolerated = attempt
			}
		}
	}
}

func placeOf(m *Member) Place { return Place{m.Group, m.Wave()} }

// peersOf is empty if no Application straggles.
func peersOf(t *Target) map[Place]peers {
	if !slices.ContainsFunc(t.Members, (*Member).straggles) {
		return nil
	}
	byPlace := map[Place]peers{}
	for _, m := range t.Members {
		if !m.IsPlaced() || m.Straggling.Skipped != nil {
			continue
		}
		wave := byPlace[placeOf(m)]
		if wave.size++; m.straggles() {
			wave.stragglers++
		} else {
			synced := slices.Concat(m.Syncs.Attempt.Changes, m.Results.Rollouts)
			for _, class := range slices.Concat(m.Plan.Items().Classes(), synced.Classes(m.Policy)) {
				wave.taken = list.With(wave.taken, class)
			}
		}
		byPlace[placeOf(m)] = wave
	}
	return byPlace
}

// straggles stays true through a retry, so that catching up holds nobody back. A rollback is a verdict on the change, and always halts.
func (m *Member) straggles() bool {
	isInTrouble := m.Results.Failure != "" || m.Error != "" || m.Results.Unreachable != ""
	return isInTrouble && !m.IsRolledBack()
}

// EndSkip returns the state of an Application whose outcome has been judged, without its skip if it has caught up.
func EndSkip(m *Member, others outcome.Others) State {
	state := *m.Straggling
	if state.Skipped == nil || m.Results.Failure != "" || len(m.Results.Unchecked) > 0 || m.IsRolledBack() {
		return state
	}
	isOutstanding := func(c *pending.Item) bool { return c.MayShip() || !c.IsInert() && len(c.Classes) > 0 }
	owesReadings := func(class *rule.RolloutClass) bool { return m.WhyUnchecked(class) != nil }
	if m.WhyNotReady(isOutstanding) == nil && !slices.ContainsFunc(others.Awaiting, owesReadings) {
		state.Skipped = nil
	}
	return state
}

// IsLeftBehindBy reports whether the rollout of a class goes on without the Application.
func (m *Member) IsLeftBehindBy(class *rule.RolloutClass) bool {
	return slices.Contains(m.leftBehindBy, class)
}

// IsLeftBehind is false while a class that has anything to do with the Application still waits for it.
func (m *Member) IsLeftBehind() bool {
	waits := func(class *rule.RolloutClass) bool { return class.HasWaves() && !m.IsLeftBehindBy(class) }
	return len(m.leftBehindBy) > 0 && !slices.ContainsFunc(slices.Concat(m.BlamedClasses(), m.Plan.Automatic().Classes()), waits)
}
