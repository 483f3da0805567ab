package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// leaveBehind finds the Applications that each class goes on without: those that someone has skipped,
// and the stragglers of a wave that has no more of them than its max_failures. Otherwise all of them count.
func (p *pass) leaveBehind() {
	type place struct {
		group string
		wave  int
	}
	sizes, stragglers := map[place]int{}, map[place]int{}
	// taken has the classes whose changes the other members of a wave take too.
	taken := map[place][]*rule.RolloutClass{}
	anyStraggles := slices.ContainsFunc(p.own.apps, (*app).straggles)
	for _, a := range p.own.apps {
		if a.isPlaced() && a.record.Skipped == nil {
			at := place{a.group, a.wave()}
			if sizes[at]++; a.straggles() {
				stragglers[at]++
			} else if anyStraggles {
				r := &a.record
				for _, class := range slices.Concat(classesOf(a.changes), a.classesFor(slices.Concat(r.Attempt.Changes, r.Rollouts))) {
					if !slices.Contains(taken[at], class) {
						taken[at] = append(taken[at], class)
					}
				}
			}
		}
	}
	classes := p.own.automaticClasses()
	for _, a := range p.own.apps {
		switch a.leftBehindBy = nil; {
		case !a.isPlaced():
		case a.record.Skipped != nil:
			a.leftBehindBy = classes
		case a.straggles():
			at := place{a.group, a.wave()}
			r, blamed := &a.record, a.blamedClasses()
			a.leftBehindBy = where(classes, func(class *rule.RolloutClass) bool {
				failsWhereverItLands := slices.Contains(blamed, class) && !slices.Contains(taken[at], class) && r.Tolerated != r.Attempt.Key
				return stragglers[at] <= a.waveOf(class).MaxFailures.Of(sizes[at]) && !failsWhereverItLands
			})
			if len(blamed) > 0 && a.isLeftBehind() {
				r.Tolerated = r.Attempt.Key
			}
		}
	}
}

// straggles stays true through a retry, so that catching up holds nobody back. A rollback is a verdict on the change, and always halts.
func (a *app) straggles() bool {
	return (a.record.Failure != "" || a.Error != "" || a.record.Unreachable != "") && !a.has((*pendingChange).isRolledBack)
}

// endSkip is for an Application that has caught up.
func (u update) endSkip(open openRollouts) {
	r := &u.record
	if r.Skipped == nil || r.Failure != "" || len(r.Unchecked) > 0 || u.has((*pendingChange).isRolledBack) {
		return
	}
	isOutstanding := func(c *pendingChange) bool { return c.mayBeAutomatic() || !c.inert && len(c.classes) > 0 }
	owesReadings := func(class *rule.RolloutClass) bool { return open.awaits(u.app, class) && u.whyUnchecked(class) != nil }
	if u.whyNotReady(isOutstanding) == nil && !slices.ContainsFunc(u.target.automaticClasses(), owesReadings) {
		r.Skipped = nil
	}
}

// isLeftBehind is false while a class that has anything to do with the Application still waits for it.
func (a *app) isLeftBehind() bool {
	waits := func(class *rule.RolloutClass) bool {
		return len(class.Waves) > 0 && !slices.Contains(a.leftBehindBy, class)
	}
	return len(a.leftBehindBy) > 0 && !slices.ContainsFunc(slices.Concat(a.blamedClasses(), classesOf(a.automaticChanges())), waits)
}

func (a *app) leftBehindNote() string {
	switch skipped := a.record.Skipped; {
	case !a.isLeftBehind():
		return ""
	case skipped != nil:
		return "it is left behind, as it was skipped " + skipped.Explained()
	}
	return "it is left behind, within the max_failures of wave " + a.waveName()
}
