package simulation_test

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// site is several targets under one agent. Each is a world with its own repositories and its own memory, and they share
// a clock. Nothing in it runs without a cause, so a pass that forgets to ask for the next one is noticed.
type site struct {
	// failingSets are those beside the worlds.
	failingSets []*observed.Set

	worlds []*world
	// decidedOn has the news that each world's last pass has seen.
	decidedOn map[*world]int
	// afterStep sees every change of a cluster.
	afterStep func()
}

// join makes a world part of the site. Its set takes the name, and each Application gets a cluster of its own.
func (s *site) join(w *world, name string) {
	if len(s.worlds) > 0 {
		w.commandsToAll = s.worlds[0].commandsToAll
	}
	s.worlds, w.site = append(s.worlds, w), s
	if w.set.Name.Name, w.set.UID = name, name; w.standalone {
		w.set.UID = ""
	}
	for _, a := range w.apps {
		a.SetUID, a.destination.Name, a.destination.Namespace = w.set.UID, a.Name.Name, configMap.Namespace
		w.store(a)
	}
	w.storeSet()
}

func (s *site) worldOf(ref observed.Ref) *world {
	for _, w := range s.worlds {
		if ref == w.ref() || !ref.IsSet && w.byName[ref.Name.Name] != nil {
			return w
		}
	}
	return nil
}

func (s *site) TargetOf(ref observed.Ref) (decide.Target, bool) {
	if w := s.worldOf(ref); w != nil {
		return w.seenTarget(), true
	}
	return decide.Target{}, false
}

func (s *site) Renderers(object manifest.Object) (found []*observed.Application) {
	for _, w := range s.worlds {
		for _, a := range w.apps {
			if seen := w.seenApps[a.Name.Name]; seen.Renders(object) {
				found = append(found, &seen)
			}
		}
	}
	return found
}

func (s *site) Where(test func(*observed.Application) bool) (found []decide.Neighbour) {
	for _, w := range s.worlds {
		for _, m := range w.seenTarget().Members {
			if test(m.Application) {
				found = append(found, decide.Neighbour{Application: m.Application, IsLeaving: m.IsLeaving()})
			}
		}
	}
	return found
}

func (s *site) Mentioning(names []string) (refs []observed.Ref) {
	for _, w := range s.worlds {
		if w.policy != nil && policy.MayRequire(w.policy.Encode(), names) {
			refs = append(refs, w.ref())
		}
	}
	return refs
}

func (s *site) FailingSets() (failing []*observed.Set) {
	for _, w := range s.worlds {
		if w.seenSet.Error != "" {
			failing = append(failing, new(w.seenSet))
		}
	}
	return append(failing, s.failingSets...)
}

// pollInterval is how often Argo CD looks at the repositories by itself.
const pollInterval = 3 * time.Minute

// advance moves the clock, and has Argo CD poll if that is due.
func (s *site) advance(duration time.Duration) {
	for _, w := range s.worlds {
		before := w.now
		if w.now = w.now.Add(duration); !before.Truncate(pollInterval).Equal(w.now.Truncate(pollInterval)) {
			if w.pollAll(); w.generator != nil {
				w.generator.isDue = true
			}
		}
	}
}

// tick lets a second pass, in which each controller does what it has a cause for. It reports whether anything has happened.
func (s *site) tick() bool {
	before := s.activity()
	s.advance(time.Second)
	for _, w := range s.worlds {
		w.runArgoCD()
		w.deliver(len(w.setEvents), len(w.appEvents))
	}
	s.afterStep()
	for _, w := range s.worlds {
		w.answer()
		isWoken := !w.last.Wake.IsZero() && !w.now.Before(w.last.Wake)
		if news := s.newsFor(w); w.policy != nil && (isWoken || news != s.decidedOn[w]) {
			s.decidedOn[w] = news
			w.pass(never)
		}
	}
	return s.activity() != before
}

func (s *site) activity() (sum int) {
	for _, w := range s.worlds {
		sum += w.news + w.version + len(w.queries)
	}
	return sum
}

// newsFor adds the news of the targets that the world's last pass has consulted.
func (s *site) newsFor(w *world) int {
	news := w.news
	for _, other := range s.worlds {
		if slices.ContainsFunc(w.last.Consulted, func(ref observed.Ref) bool { return s.worldOf(ref) == other }) {
			news += other.news
		}
	}
	return news
}

// run lets so many seconds pass.
func (s *site) run(seconds int) {
	for ; seconds > 0 && len(s.worlds[0].violations) == 0; seconds-- {
		s.tick()
	}
}

// runArgoCD gives each of Argo CD's controllers one turn.
func (c *argo) runArgoCD() {
	isBehind := func(a *application) bool {
		return !a.invalid && c.generator.has(a.Name.Name) && c.lacksTemplate(a, c.head)
	}
	hasWrongError := slices.ContainsFunc(c.apps, isInvalid) != (c.set.Error == invalidSpec)
	if c.setPass != nil || c.set.Refreshing || c.generator != nil && c.generator.isDue || hasWrongError && !c.hasOtherError() || slices.ContainsFunc(c.apps, isBehind) {
		for c.stepSet(func(int) int { return 0 }); c.setPass != nil; {
			c.stepSet(func(int) int { return 0 })
		}
	}
	for _, a := range c.apps {
		c.stepOperation(a)
		c.stepHealth(a)
		if a.comparison != nil {
			c.stepComparison(a, false)
		}
		if a.Refreshing || a.compared.chart == 0 || a.lastSeen != a.appearance() {
			c.stepComparison(a, false)
			c.stepComparison(a, false)
		}
		c.stepAutoSync(a)
		c.stepDeletion(a)
	}
}
