package simulation_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// sites is the simulator that has every feature but generators. prepare, which may be nil, can change each run before it begins.
func sites(seeds int, prepare func(*siteRun)) simulator {
	return simulator{seeds: seeds, steps: 3 * 32, begin: func(t *testing.T, r *rand.Rand, log *transcript) run {
		s := newSiteRun(t, r, log)
		if prepare != nil {
			prepare(s)
		}
		return s
	}}
}

func TestSitesKeepEveryPromiseWithAllFeaturesTogether(t *testing.T) {
	t.Parallel()
	s := sites(2000, nil)
	s.reaches = []string{
		"a rollout", "a rollback", "a drift-repair", "a prune", "auto-sync",
		"approve", "release", "rollback", "resume", "skip", "pause",
	}
	for _, reasons := range status.Reasons {
		for _, reason := range reasons {
			if !slices.Contains(removalReasons, string(reason)) {
				s.reaches = append(s.reaches, string(reason))
			}
		}
	}
	for _, about := range topics {
		s.reaches = append(s.reaches, "a query about "+about)
	}
	s.reaches = append(s.reaches, siteSituations...)
	s.check(t)
}

// siteRun is one seed of a site. It draws the rules of each target, and a few of the moves, so that those meet often.
type siteRun struct {
	*site
	*transcript
	random  *rand.Rand
	targets []*target
	moves   []move
	// moment counts the looks at the clusters, which orders what they have seen.
	moment int
}

// target is a world of a site, with what the invariants know of it.
type target struct {
	*world
	run       *siteRun
	random    *rand.Rand
	config    config
	deletions *deletionWatch
	faults
	truth
}

func newSiteRun(t *testing.T, r *rand.Rand, log *transcript) *siteRun {
	s := &siteRun{site: &site{decidedOn: map[*world]int{}}, transcript: log, random: r, moves: drawMoves(r)}
	s.afterStep = s.look
	var required []string
	if r.IntN(4) == 0 {
		s.add(t, "db", drawConfig(r, asRequiredSet), "db-dev", "db-prod")
		required = append(required, "{applicationSet: db}")
	}
	if r.IntN(5) == 0 {
		s.add(t, "cache", drawConfig(r, asStandalone), "cache")
		required = append(required, "{application: cache}")
	}
	web := drawConfig(r, asSet)
	web.requires = required
	s.add(t, "web", web, seeded.Pick(r, []string{"web-dev", "web-prod"}, []string{"web-dev", "web-prod"}, []string{"web-dev", "web-prod1", "web-prod2"}, []string{"web-dev1", "web-dev2", "web-prod"})...)
	isOffline := r.IntN(8) == 0
	for _, target := range s.targets {
		if target.offline = isOffline; r.IntN(8) > 0 {
			target.deployAll()
		} else {
			target.restart()
		}
	}
	for _, target := range s.targets {
		target.watch()
		target.reportTo(log)
	}
	if isOffline {
		s.targets[0].say(byAgent, "all", "has no Argo CD account")
	}
	return s
}

func (s *siteRun) add(t *testing.T, name string, c config, applications ...string) {
	w := newWorld(t, "classes: []", applications...)
	target := &target{world: w, run: s, random: s.random, config: c, deletions: watchDeletions(w), truth: newTruth()}
	w.standalone = c.role == asStandalone
	s.join(w, name)
	target.configure()
	s.targets = append(s.targets, target)
}

// step takes turns at a move, some small steps in any order, and a stretch of orderly seconds.
func (s *siteRun) step(number int) {
	switch r := s.random; number % 3 {
	case 0:
		t := s.pickTarget()
		seeded.Pick(r, s.moves...)(t, seeded.Pick(r, t.apps...))
		t.sayWhatIsPublished()
	case 1:
		for range r.IntN(3) * r.IntN(20) {
			s.pickTarget().stepAtRandom(r)
			s.look()
		}
	default:
		s.run(seeded.Pick(r, 0, 2, 4, 8, 16, 32))
	}
}

// pickTarget prefers the last, which requires the others.
func (s *siteRun) pickTarget() *target {
	return s.targets[min(s.random.IntN(len(s.targets)+1), len(s.targets)-1)]
}

// finish ends every fault, publishes a sound chart, does what each status asks of a person, and expects every Application to arrive.
func (s *siteRun) finish() {
	s.rest()
	for _, t := range s.targets {
		t.endFaults()
	}
	s.advance(time.Hour)
	for _, t := range s.targets {
		t.publish(t.charts[t.head.chart].unforced())
		t.sayWhatIsPublished()
		t.pollAll()
	}
	const tries, secondsPerTry = 20, 20
	isBehind := func(t *target) bool { return slices.ContainsFunc(t.apps, t.isBehind) }
	for range tries {
		if s.run(secondsPerTry); len(s.violations) > 0 || !slices.ContainsFunc(s.targets, isBehind) {
			return
		}
		for _, t := range s.targets {
			t.doWhatStatusesAsk()
		}
	}
	for _, t := range s.targets {
		if isBehind(t) {
			s.violate("chart %d does not arrive:\n%s", t.head.chart, t.statuses())
		}
	}
}

// rest waits until nothing has happened for a while, and then holds each status against the cluster.
func (s *siteRun) rest() {
	const patience, quietSeconds = 40, 3
	for second, quiet := 0, 0; second < patience; second++ {
		if quiet++; s.tick() {
			quiet = 0
		}
		if quiet == quietSeconds {
			s.reach("all is at rest")
			for _, t := range s.targets {
				t.checkAtRest()
			}
			return
		}
	}
}

func (t *target) isBehind(a *application) bool {
	if a.deployed.chart != t.head.chart || a.health != rule.Healthy || a.Operation.Active() {
		return true
	}
	return t.policy != nil && !t.status(a.Name.Name).Reason.IsRolledOut()
}

func (t *target) doWhatStatusesAsk() {
	var needsApproval, needsRelease, needsResume bool
	for _, a := range t.apps {
		report := t.status(a.Name.Name)
		switch reason := report.Reason; {
		case reason == status.AwaitingApproval:
			needsApproval = true
		case reason == status.Paused && !t.commands.Pause.InForce(t.now):
			t.resume(a.Name.Name)
		case reason == status.MemoryLost, reason == status.Paused:
			needsResume = true
		case strings.HasPrefix(report.Next.Command, "argosync retry "+t.ref().Name.String()) && reason == status.RolloutHalted:
			t.retry(wholeTarget)
		case strings.Contains(report.Next.Command, "--wave") && reason == status.EarlierWave:
			t.skipWave(report.Next.Command[strings.LastIndex(report.Next.Command, " ")+1:])
		case reason == status.NoStartingPoint && strings.HasPrefix(report.Next.Command, "argosync release"):
			needsRelease = true
		case reason == status.ManualChange: // Later waves wait for an image that is held with other inline values.
			needsRelease = true
		case reason == status.AwaitingHealth && t.config.starter == agentStarts && t.offline && a.Health == rule.Missing:
			// Only an account could show that a held object is all that is missing.
			needsRelease = true
		case !t.isBehind(a):
		case t.config.starter != agentStarts && reason == status.CheckFailed: // No sync ends that, if the fix is of another class.
			t.retry(a.Name.Name)
		case t.config.starter != agentStarts, strings.Contains(report.Message, "sync the Application in Argo CD"):
			t.syncByHand(a)
		case strings.HasPrefix(report.Next.Command, "argosync skip") && reason == status.RequirementNotMet:
			t.giveSkip(a)
		case a.ComparedLocally && strings.Contains(report.Message, "sync it again in Argo CD"):
			t.syncByHand(a)
		case reason == status.RolledBack, reason.State() == status.Failed:
			t.tell(a.Name.Name, record.Resume)
		case reason == status.Guarded, reason == status.MixedChange:
			needsRelease = true
		}
	}
	if needsResume {
		t.resume(wholeTarget)
	}
	if needsApproval {
		t.approveAll()
	}
	if needsRelease {
		t.releaseShown(record.ReleaseOptions{})
	}
}
