package simulation_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// The promises of the oracle. Each begins the text of its violations.
const (
	promiseWaves    = "waves"
	promiseConsent  = "consent"
	promiseVerdicts = "verdicts"
	promiseRollback = "rollback"
	promisePause    = "pause"
	promiseArrival  = "arrival"
)

// The agent sees events late and takes a few passes over some. So a fact binds it only after so many orderly seconds,
// in each of which every event is delivered and every query answered.
const (
	secondsToSee   = 3
	secondsToCheck = 10
)

// terms are what a policy says, in the oracle's own words.
type terms struct {
	soaks  [3]time.Duration
	checks [3]bool
	grace  time.Duration
	// approval is that of the last wave.
	approval, finishes, rollsBack bool
	// Charts ship by themselves. So do all values with shipsValues, and an inline image alone with shipsImage.
	shipsValues, shipsImage bool
}

// holds reports whether it takes a release to put a part over that content.
func (t terms) holds(over parts, p part) bool {
	if p.kind == chartPart || t.shipsValues || over.has(p) {
		return false
	}
	return p.kind == gitPart || !t.shipsImage || over[inlinePart].message != p.message
}

// oracle judges each sync that the agent starts. It knows what is live and how healthy that is, who starts each sync,
// and what the CLI has printed for people's commands. It reads nothing that the agent stores or reports.
type oracle struct {
	fleet *argo
	terms
	// second counts the orderly seconds.
	second   int
	tenures  map[string]*tenure
	careers  map[string]*career
	waves    [3]waveTruth
	verdicts []*verdict
	// approved and released are what people have allowed.
	approved, released map[part]bool
	// published has the second at which each part was first desired.
	published map[part]int
	// pauses and retries are by the name of an Application, or wholeTarget. A retry has its second.
	pauses  map[string]pauseTruth
	retries map[string]int
	loss    memoryLoss
	// broken is told of each promise that is broken.
	broken func(format string, args ...any)
}

// career is what is known of all the Applications that have had one name.
type career struct {
	// ran has each part that has been live, and good those that have also been Healthy with good readings.
	ran, good   map[part]bool
	goodContent map[parts]bool
	// liveSince orders the parts by the sync that last brought each.
	liveSince map[part]int
	syncs     int
	// specified has the inline values that a summary can have meant, since that does not print them.
	specified map[part]bool
	// isSkipped lasts until the Application has certainly caught up.
	isSkipped, wasSkipped, mayCreate bool
	// rollbackAskedAt is the second of a rollback that has not started, or zero.
	rollbackAskedAt int
}

// tenure is what is known of one Application, from its creation to its removal.
type tenure struct {
	wave int
	// placedAt is the second at which it came into its wave, and behindAt the last at which it had something to take or was unwell.
	placedAt, behindAt int
	healthySince       map[part]time.Time
	// proven has the parts that have lasted the soak here, and listed those that their last release has named it for.
	proven, listed map[part]bool
	last           *deploymentTruth
	// compared is what Argo CD has compared it with since that second.
	compared   parts
	comparedAt int
	// deployedIn is the wave of its last sync.
	deployedIn int
	hasReadBad bool
}

// deploymentTruth is one full sync.
type deploymentTruth struct {
	content parts
	// changes are empty for a first deployment, a rollback and a person's sync, which no verdict is certain to follow.
	changes          []part
	wave, startedAt  int
	isLive, isJudged bool
	// wasUnwell is true if the Application was in trouble before, so that an earlier change may take the blame for its health.
	wasUnwell bool
	// The trouble began at that second and time.
	troubledAt    int
	troubledSince time.Time
}

type waveTruth struct {
	ran, passed map[part]bool
	// held has the parts that a member has long had waiting for a release. allowed has those that a release has named for a member.
	held, allowed map[part]bool
	// counts is false while the wave has never had a member, or since a person has given up the empty wave.
	counts bool
}

// verdict is a failure or a rejection that the agent has had the chance to see.
type verdict struct {
	isRejection bool
	subject     *tenure
	name        string
	wave, at    int
	content     parts
	changes     []part
	// stopsOnlySubject follows a skip, and exempt has the other Applications that a person has retried.
	stopsOnlySubject bool
	exempt           map[string]bool
}

type pauseTruth struct {
	at    int
	until time.Time
}

// memoryLoss has the faults of storage that no resume has yet ended for good.
type memoryLoss struct {
	// at is the second of the last fault, or zero.
	at int
	// What the ledger or the commands have learnt since these seconds is lost.
	ledger, commands *int
	// resumedAt is the second of the resume that ends the hold, or zero. hasRecurred is true after a further fault
	// that the agent may or may not take that resume to cover.
	resumedAt   int
	hasRecurred bool
}

// newOracle begins with a fleet that is Healthy with what it has always run.
func newOracle(fleet *argo, t terms) *oracle {
	o := &oracle{
		fleet: fleet, terms: t, second: secondsToCheck, tenures: map[string]*tenure{}, careers: map[string]*career{},
		approved: map[part]bool{}, released: map[part]bool{}, published: map[part]int{}, pauses: map[string]pauseTruth{}, retries: map[string]int{},
		broken: func(format string, args ...any) { fleet.violate(format, args...) },
	}
	for i := range o.waves {
		o.waves[i] = waveTruth{ran: map[part]bool{}, passed: map[part]bool{}, held: map[part]bool{}, allowed: map[part]bool{}}
	}
	for _, a := range fleet.apps {
		own := o.tenureOf(a)
		own.placedAt = 0
		for _, p := range a.live.parts() {
			own.proven[p], o.waves[a.wave].allowed[p] = true, true
		}
	}
	o.look()
	return o
}

func (o *oracle) careerOf(name string) *career {
	if o.careers[name] == nil {
		o.careers[name] = &career{ran: map[part]bool{}, good: map[part]bool{}, goodContent: map[parts]bool{}, liveSince: map[part]int{}, specified: map[part]bool{}}
	}
	return o.careers[name]
}

func (o *oracle) tenureOf(a *application) *tenure {
	if o.tenures[a.Name.Name] == nil {
		o.tenures[a.Name.Name] = &tenure{wave: a.wave, deployedIn: a.wave, placedAt: o.second, healthySince: map[part]time.Time{}, proven: map[part]bool{}, listed: map[part]bool{}}
	}
	return o.tenures[a.Name.Name]
}

func (o *oracle) isSeen(second int) bool { return o.second-second >= secondsToSee }

func isDeployed(a *application) bool { return a.live.applies > 0 }

// isFirmMember reports whether the agent must know that the Application runs something in that wave.
func (o *oracle) isFirmMember(a *application, wave int) bool {
	return a.wave == wave && !a.Deleting && isDeployed(a) && o.isSeen(o.tenureOf(a).placedAt)
}

func (o *oracle) hasFirmMember(wave int) bool {
	return slices.ContainsFunc(o.fleet.apps, func(a *application) bool { return o.isFirmMember(a, wave) })
}

func (o *oracle) readsBad(a *application) bool {
	return o.checks[a.wave] && o.fleet.hasFlaw(a, a.live.content, failsChecks)
}

// tick is a look at the end of an orderly second.
func (o *oracle) tick() {
	o.second++
	o.look()
}

// look must follow each change of the fleet.
func (o *oracle) look() {
	for _, p := range o.fleet.desired() {
		if _, isKnown := o.published[p]; !isKnown {
			o.published[p] = o.second
		}
	}
	for _, a := range o.fleet.apps {
		o.lookAt(a)
		o.lookForFailure(a)
	}
	o.forgive()
	o.narrowVerdicts()
	for wave := range len(o.waves) - 1 {
		o.lookAtWave(wave)
	}
}

func (o *oracle) lookAt(a *application) {
	own, career, live := o.tenureOf(a), o.careerOf(a.Name.Name), a.live.parts()
	career.specified[o.fleet.renderOf(a.spec).parts()[inlinePart]] = true
	if own.wave != a.wave {
		o.left(a.Name.Name)
		own.wave, own.placedAt = a.wave, o.second
		for p := range career.good {
			o.waves[a.wave].ran[p] = true
		}
	}
	isWell := a.health == rule.Healthy && !o.readsBad(a)
	// A check that has failed counts against every change of that sync, until a person retries.
	if own.hasReadBad = own.hasReadBad || o.readsBad(a); !isWell || own.hasReadBad || live != o.fleet.desired() {
		own.behindAt = o.second
	} else if o.second-own.behindAt > secondsToCheck+int(o.soaks[a.wave].Seconds()) {
		career.isSkipped = false
	}
	if !isDeployed(a) {
		return
	}
	o.lookForHolds(a)
	// Progressing after another class's sync interrupts no soak.
	for p := range own.healthySince {
		if !live.has(p) || a.health == rule.Degraded {
			delete(own.healthySince, p)
		}
	}
	for _, p := range live {
		career.ran[p], o.waves[a.wave].ran[p] = true, true
		if a.health == rule.Healthy && own.healthySince[p].IsZero() {
			own.healthySince[p] = o.fleet.now
		}
		if isWell {
			career.good[p] = true
			own.proven[p] = own.proven[p] || o.fleet.now.Sub(own.healthySince[p]) >= o.soaks[a.wave]-secondsToSee*time.Second
		}
	}
	if isWell {
		career.goodContent[live] = true
		o.endFailuresMendedBy(a)
	}
}

// lookForHolds goes by what Argo CD has compared the Application with, since the agent knows of nothing else.
func (o *oracle) lookForHolds(a *application) {
	own := o.tenureOf(a)
	compared := o.fleet.renderOf(a.compared).parts()
	if compared != own.compared || a.Operation.Active() || !o.isFirmMember(a, a.wave) {
		own.compared, own.comparedAt = compared, o.second
	}
	for _, p := range compared {
		if o.second-own.comparedAt > secondsToCheck && o.holds(a.live.parts(), p) && !o.waves[a.wave].allowed[p] {
			o.waves[a.wave].held[p] = true
			o.fleet.reach("a wave holds a part")
		}
	}
}

// endFailuresMendedBy ends those of the Application itself, and those of its wave for which it has since taken a fix.
func (o *oracle) endFailuresMendedBy(a *application) {
	own, live := o.tenureOf(a), a.live.parts()
	o.verdicts = slices.DeleteFunc(o.verdicts, func(v *verdict) bool {
		if v.isRejection || !live.hasAll(v.changes) {
			return false
		}
		hasFix := a.wave == v.wave && live != v.content && own.last != nil && own.last.startedAt >= v.at
		return v.subject == own || hasFix
	})
}

// lookForFailure gives a verdict on a deployment that has been in trouble for long enough.
func (o *oracle) lookForFailure(a *application) {
	d := o.tenureOf(a).last
	if d == nil || d.isJudged || len(d.changes) == 0 {
		return
	}
	d.wave = max(d.wave, a.wave)
	mayBeHeld := o.loss.at > 0 && d.startedAt < o.loss.at+secondsToSee
	seconds, grace, isTroubled := secondsToSee, time.Duration(0), false
	switch {
	case a.Deleting || mayBeHeld || !o.fleet.desired().hasAll(d.changes):
	case !d.isLive:
		isTroubled = !a.Operation.Active() && o.fleet.hasFlaw(a, o.fleet.renderOf(targetOf(a.Operation)), failsToSync)
	case a.health == rule.Healthy && !o.readsBad(a):
		d.isJudged = true
	case d.wasUnwell && !o.replacesAllDoubt(a, d), !o.isAwaited(a, d) || o.isPaused(a.Name.Name):
	case a.health == rule.Degraded:
		isTroubled, seconds, grace = true, 2*secondsToSee, o.grace+2*secondsToSee*time.Second
	case a.health == rule.Healthy:
		isTroubled, seconds = true, secondsToCheck
	}
	switch {
	case !isTroubled || d.troubledAt == 0:
		if d.troubledAt, d.troubledSince = 0, o.fleet.now; isTroubled {
			d.troubledAt = o.second
		}
	case o.fleet.now.Sub(d.troubledSince) < grace:
		d.troubledAt = o.second // The agent also needs its seconds after a leap of the clock.
	case o.second-d.troubledAt >= seconds:
		d.isJudged = true
		o.addVerdict(a, &verdict{wave: d.wave, content: d.content, changes: d.changes})
		o.fleet.reach("a failure binds the agent")
	}
}

// replacesAllDoubt reports whether a deployment has replaced every part that has never been good in the Application.
func (o *oracle) replacesAllDoubt(a *application, d *deploymentTruth) bool {
	return !slices.ContainsFunc(d.content[:], func(p part) bool { return !o.careerOf(a.Name.Name).good[p] && !slices.Contains(d.changes, p) })
}

// isAwaited reports whether the deployment's rollout has yet to reach someone, so that the agent watches its health.
func (o *oracle) isAwaited(a *application, d *deploymentTruth) bool {
	return slices.ContainsFunc(o.fleet.apps, func(other *application) bool {
		return other.wave >= a.wave && o.isFirmMember(other, other.wave) && !other.live.parts().hasAll(d.changes)
	})
}

// addVerdict leaves out one that a retry may yet reach, since the agent has not had the time to take that up.
func (o *oracle) addVerdict(a *application, v *verdict) {
	v.subject, v.name, v.at, v.exempt = o.tenureOf(a), a.Name.Name, o.second, map[string]bool{}
	v.stopsOnlySubject = o.careerOf(v.name).isSkipped
	for name, at := range o.retries {
		v.exempt[name] = !o.isSeen(at)
	}
	if !v.exempt[wholeTarget] && !v.exempt[v.name] {
		o.verdicts = append(o.verdicts, v)
	}
}

func (o *oracle) lookAtWave(wave int) {
	w := &o.waves[wave]
	w.counts = w.counts || o.hasFirmMember(wave)
	for p := range o.published {
		if !w.passed[p] && (!w.counts || o.passesNow(wave, p)) {
			w.passed[p] = true
		}
	}
}

// passesNow wants one member that speaks for the part, and none that the agent must know to lack it.
func (o *oracle) passesNow(wave int, p part) (passes bool) {
	for _, a := range o.fleet.apps {
		switch {
		case a.wave != wave:
		case o.tenureOf(a).proven[p], o.careerOf(a.Name.Name).isSkipped, o.isLeftOut(a, p):
			passes = true
		case o.isFirmMember(a, wave) && !o.hasGonePast(a, p):
			return false
		}
	}
	return passes
}

// isLeftOut reports whether a part stays held in the Application while it may ship elsewhere.
func (o *oracle) isLeftOut(a *application, p part) bool {
	if !isDeployed(a) || !o.holds(a.live.parts(), p) || o.tenureOf(a).listed[p] {
		return false
	}
	return o.released[p] || slices.ContainsFunc(o.fleet.apps, func(later *application) bool {
		return later.wave > a.wave && isDeployed(later) && !o.holds(later.live.parts(), p)
	})
}

// hasGonePast is for a class that finishes, which does not wait for a member that has proven something newer.
func (o *oracle) hasGonePast(a *application, p part) bool {
	own, runs := o.tenureOf(a), a.live.parts()[p.kind]
	return o.finishes && own.proven[runs] && own.last != nil && o.published[runs] >= o.published[p]
}

// forgive drops what only the lost memory knew, from a resume until the agent has seen that.
func (o *oracle) forgive() {
	if o.loss.resumedAt == 0 {
		return
	}
	for _, a := range o.fleet.apps {
		if career := o.careerOf(a.Name.Name); a.health == rule.Healthy {
			career.goodContent[a.live.parts()] = true
			for _, p := range a.live.parts() {
				o.tenureOf(a).proven[p], career.good[p] = true, true
			}
		}
		if d := o.tenureOf(a).last; d != nil && d.startedAt < o.loss.resumedAt {
			d.isJudged = true
		}
	}
	if since := o.loss.ledger; since != nil {
		o.verdicts = slices.DeleteFunc(o.verdicts, func(v *verdict) bool { return v.at >= *since })
		for wave := range o.waves {
			o.waves[wave].counts = o.hasFirmMember(wave)
		}
	}
	if since := o.loss.commands; since != nil {
		o.dropPauses(*since, o.loss.resumedAt)
	}
	switch {
	case !o.isSeen(o.loss.resumedAt):
	case o.loss.hasRecurred:
		o.loss.resumedAt, o.loss.hasRecurred = 0, false
	default:
		o.loss = memoryLoss{}
	}
}

func (o *oracle) isPaused(name string) bool {
	inForce := func(name string) bool {
		pause, found := o.pauses[name]
		return found && (pause.until.IsZero() || o.fleet.now.Before(pause.until))
	}
	return inForce(wholeTarget) || inForce(name)
}

// syncKind says who has started a sync, and for what.
type syncKind int

const (
	agentsRollout syncKind = iota
	agentsRollback
	personsSync
)

// started judges a full sync at its start, which is when the agent decides what goes live.
func (o *oracle) started(a *application, kind syncKind, next parts) {
	o.look()
	name, own := a.Name.Name, o.tenureOf(a)
	d := &deploymentTruth{content: next, wave: a.wave, startedAt: o.second, wasUnwell: a.health == rule.Degraded || o.readsBad(a)}
	isAskedFor := kind == personsSync || kind == agentsRollback && o.careerOf(name).rollbackAskedAt > 0
	if o.isPaused(name) && !isAskedFor {
		o.broken(promisePause+": a sync of %s starts in a pause", name)
	}
	switch {
	case kind == personsSync:
		o.retried(name)
	case kind == agentsRollback:
		o.judgeRollback(a, next)
	case !isDeployed(a):
		o.judgeFirstDeployment(a, next)
	default:
		d.changes = next.since(a.live.parts())
		o.judgeRollout(a, next, d.changes)
	}
	for _, p := range next { // What it has brought from another wave is now what this one runs.
		o.waves[a.wave].allowed[p] = true
	}
	career := o.careerOf(name)
	career.syncs++
	for _, p := range next.since(a.live.parts()) {
		if isDeployed(a) || !career.ran[p] {
			career.liveSince[p] = career.syncs
		}
	}
	own.last, own.deployedIn = d, a.wave
}

// applied notes that the Application's last sync is live.
func (o *oracle) applied(a *application) {
	o.tenureOf(a).last.isLive, o.careerOf(a.Name.Name).mayCreate = true, false
}

func (o *oracle) needsApproval(a *application) bool { return o.approval && a.wave == len(o.waves)-1 }

func (o *oracle) judgeRollout(a *application, next parts, changes []part) {
	name := a.Name.Name
	for _, p := range changes {
		for wave := range a.wave {
			if !o.waves[wave].passed[p] && !o.waves[a.wave].ran[p] {
				o.broken(promiseWaves+": %s takes %v, which wave %s has not passed", name, p, waveNames[wave])
			}
		}
		if o.holds(a.live.parts(), p) {
			if o.fleet.reach("a held part ships"); !o.released[p] {
				o.broken(promiseConsent+": %s takes %v, which nobody has released", name, p)
			}
		}
		if o.needsApproval(a) && !o.approved[p] {
			o.broken(promiseConsent+": %s takes %v, which nobody has approved", name, p)
		}
	}
	if v := o.stopping(a, next, changes, o.second); v != nil {
		o.broken(promiseVerdicts+": %s takes %v, which %s, and nobody has retried", name, v.changes, v)
	}
}

func (o *oracle) judgeFirstDeployment(a *application, next parts) {
	name, career := a.Name.Name, o.careerOf(a.Name.Name)
	o.fleet.reach("a first deployment")
	if o.needsApproval(a) && !career.mayCreate {
		o.broken(promiseConsent+": %s is first deployed without an approval", name)
	}
	hasSibling := slices.ContainsFunc(o.fleet.apps, func(other *application) bool {
		return o.isFirmMember(other, a.wave) && o.hasLongBeenWell(other) && o.tenureOf(other).deployedIn >= a.wave
	})
	for _, p := range next {
		if w := o.waves[a.wave]; w.held[p] && !w.allowed[p] && !career.ran[p] {
			o.broken(promiseConsent+": the new %s starts on %v, which its wave holds", name, p)
		}
		switch {
		case o.waves[a.wave].ran[p] || career.ran[p]:
		case hasSibling:
			o.broken(promiseWaves+": the new %s starts on %v, which its wave has never run", name, p)
		case !o.isHandedTo(a.wave, p):
			o.broken(promiseWaves+": the new %s starts on %v, which the wave before has not passed", name, p)
		}
	}
	// It waits for no halt, so it may start on what has been good in its wave.
	unproven := slices.DeleteFunc(next.since(parts{}), func(p part) bool { return o.wasGoodBeside(a, p) })
	if v := o.stopping(a, next, unproven, o.second); v != nil {
		o.broken(promiseVerdicts+": the new %s starts on %v, which %s, and nobody has retried", name, v.changes, v)
	}
}

// hasLongBeenWell reports whether the agent must know that all that the Application runs is proven.
func (o *oracle) hasLongBeenWell(a *application) bool {
	own, live := o.tenureOf(a), a.live.parts()
	isDoubtful := func(p part) bool {
		isStopped := slices.ContainsFunc(o.verdicts, func(v *verdict) bool { return slices.Contains(v.changes, p) })
		return !own.proven[p] || isStopped
	}
	isOld := own.last == nil || o.second-own.last.startedAt > 2*secondsToCheck
	return isOld && a.health == rule.Healthy && !o.readsBad(a) && !slices.ContainsFunc(live[:], isDoubtful)
}

// isHandedTo reports whether the nearest earlier wave that has run a part has passed it, as have those in between.
func (o *oracle) isHandedTo(wave int, p part) bool {
	for wave--; wave >= 0; wave-- {
		if w := o.waves[wave]; !w.passed[p] || w.ran[p] {
			return w.passed[p]
		}
	}
	return true
}

// wasGoodBeside reports whether a part has been good under the Application's name or that of a sibling, and has no verdict from there.
func (o *oracle) wasGoodBeside(a *application, p part) bool {
	for name, career := range o.careers {
		isBeside := name == a.Name.Name || o.waves[a.wave].ran[p]
		hasVerdict := slices.ContainsFunc(o.verdicts, func(v *verdict) bool { return v.name == name && slices.Contains(v.changes, p) })
		if isBeside && career.good[p] && !hasVerdict {
			return true
		}
	}
	return false
}

func (o *oracle) judgeRollback(a *application, next parts) {
	name, career, from := a.Name.Name, o.careerOf(a.Name.Name), a.live.parts()
	last := o.tenureOf(a).last
	hasFailed := last != nil && !last.isLive
	if hasFailed {
		from = last.content
	}
	restored := next.since(from)
	// A class undoes only its own change, and a rollback of a set leaves what has been good since. The whole may then never have run.
	staysLive := func(p part) bool { return career.rollbackAskedAt == 0 && a.live.parts().has(p) }
	keepsLater := slices.ContainsFunc(next[:], func(kept part) bool {
		return from.has(kept) && slices.ContainsFunc(from.since(next), func(undone part) bool { return career.liveSince[kept] > career.liveSince[undone] })
	})
	if !o.rollsBack && !keepsLater && !career.goodContent[next] || slices.ContainsFunc(restored, func(p part) bool { return !career.good[p] && !staysLive(p) }) {
		o.broken(promiseRollback+": %s goes back to %v, which has never been good there", name, next)
	}
	chosenAt := o.second
	if career.rollbackAskedAt > 0 {
		chosenAt = career.rollbackAskedAt
	}
	if v := o.stopping(a, next, restored, chosenAt-secondsToSee); v != nil {
		o.broken(promiseRollback+": %s goes back to %v, which %s", name, v.changes, v)
	}
	rejected, together := from.since(next), 1
	switch live := a.live.parts(); {
	case !hasFailed:
	case next != live: // It may be about the deployment before the sync that failed.
		rejected = slices.DeleteFunc(rejected, func(p part) bool { return !live.has(p) })
	case career.rollbackAskedAt == 0: // Nothing that is live shows which of the sync's changes the class has rejected.
		together = max(1, len(rejected))
	default: // The person may have withdrawn some of them.
		rejected = slices.DeleteFunc(rejected, func(p part) bool { return !o.fleet.desired().has(p) })
	}
	career.rollbackAskedAt = 0
	for changes := range slices.Chunk(rejected, together) {
		o.addVerdict(a, &verdict{isRejection: true, content: from, changes: changes})
		o.fleet.reach("a rejection binds the agent")
	}
}

// stopping returns a verdict from before that second which forbids the Application to make those changes, or nil.
func (o *oracle) stopping(a *application, next parts, changes []part, before int) *verdict {
	for _, v := range o.verdicts {
		bringsItBack := next.hasAll(v.changes) && slices.ContainsFunc(changes, func(p part) bool { return slices.Contains(v.changes, p) })
		switch {
		case !bringsItBack, v.at >= before, v.exempt[a.Name.Name]:
		case v.stopsOnlySubject && v.subject != o.tenureOf(a):
		case v.isRejection, a.wave > v.wave && v.subject != o.tenureOf(a):
			return v
		case a.wave >= v.wave && next == v.content: // With any other part, it may be the fix.
			return v
		}
	}
	return nil
}

func (v *verdict) String() string {
	if v.isRejection {
		return v.name + " has rolled back"
	}
	return "has failed in " + v.name
}

// removed notes that an Application is gone. Its verdicts stay, and its own pause need not.
func (o *oracle) removed(name string) {
	o.left(name)
	delete(o.tenures, name)
	delete(o.pauses, name)
}

// left notes that an Application leaves its wave. Nobody waits for one that is skipped.
func (o *oracle) left(name string) {
	if own := o.tenures[name]; own != nil && o.careerOf(name).isSkipped {
		o.noteWaveSkip(own.wave)
	}
}

var printedMove = regexp.MustCompile(`^(chart|values) \d+ -> (\d+)`)

// partsIn reads a summary that the CLI has printed for an Application.
func (o *oracle) partsIn(name, summary string) (found []part) {
	for text := range strings.SplitSeq(summary, ", ") {
		switch move := printedMove.FindStringSubmatch(text); {
		case move != nil:
			number, _ := strconv.Atoi(move[2])
			if move[1] == "chart" {
				found = append(found, part{kind: chartPart, number: number})
			} else {
				found = append(found, part{kind: gitPart, number: o.fleet.commits[number].setting})
			}
		case strings.HasPrefix(text, "with ") && text != "with its inline values": // Those are the revisions that a replacement may start on.
			found = append(found, o.fleet.desired()[chartPart], o.fleet.desired()[gitPart])
		case !strings.HasPrefix(text, "create"):
			for p := range o.careerOf(name).specified {
				found = append(found, p)
			}
		}
	}
	return found
}

func (o *oracle) noteApproval(summaries map[string]string) {
	for name, summary := range summaries {
		if strings.Contains(summary, "create") {
			o.careerOf(name).mayCreate = true
		}
		for _, p := range o.partsIn(name, summary) {
			o.approved[p] = true
		}
	}
}

func (o *oracle) noteRelease(summaries map[string]string) {
	listed := map[part][]string{}
	for name, summary := range summaries {
		for _, p := range o.partsIn(name, summary) {
			o.released[p], listed[p] = true, append(listed[p], name)
			o.waves[o.tenures[name].wave].allowed[p] = true
		}
	}
	for p, names := range listed {
		for name, own := range o.tenures {
			own.listed[p] = slices.Contains(names, name)
		}
	}
}

func (o *oracle) noteRollback(names []string) {
	for _, name := range names {
		if career := o.careerOf(name); career.rollbackAskedAt == 0 {
			career.rollbackAskedAt = o.second
		}
	}
}

func (o *oracle) notePause(name string, duration time.Duration) {
	pause := pauseTruth{at: o.second}
	if duration > 0 {
		pause.until = o.fleet.now.Add(duration)
	}
	o.pauses[name] = pause
}

func (o *oracle) noteResume(name string, did resumption) {
	if did.endedPause {
		delete(o.pauses, name)
	}
	if did.retried {
		o.retried(name)
	}
	if did.endedHold && o.loss.at > 0 {
		o.loss.resumedAt, o.loss.hasRecurred = o.second, false
	}
}

// retried ends the verdicts that the Application or the wholeTarget has brought about, and lets it past the others.
func (o *oracle) retried(name string) {
	o.retries[name] = o.second
	o.verdicts = slices.DeleteFunc(o.verdicts, func(v *verdict) bool {
		v.exempt[name] = true
		return name == wholeTarget || v.name == name
	})
	for other, own := range o.tenures {
		if own.last != nil && (name == wholeTarget || name == other) {
			own.last.isJudged, own.hasReadBad = true, false
		}
	}
}

func (o *oracle) noteSkip(name string) {
	career := o.careerOf(name)
	career.isSkipped, career.wasSkipped = true, true
	if own := o.tenures[name]; own != nil {
		own.behindAt = o.second
	}
	o.narrowVerdicts()
}

// narrowVerdicts is for those of skipped Applications against what is desired, or is still in an Application.
func (o *oracle) narrowVerdicts() {
	for _, v := range o.verdicts {
		isIn := func(ps parts) bool { return slices.ContainsFunc(v.changes, ps.has) }
		hasIt := func(a *application) bool {
			last := o.tenureOf(a).last
			return isIn(a.live.parts()) || isIn(o.fleet.renderOf(a.compared).parts()) || last != nil && isIn(last.content)
		}
		if o.careerOf(v.name).isSkipped && (isIn(o.fleet.desired()) || slices.ContainsFunc(o.fleet.apps, hasIt)) {
			v.stopsOnlySubject = true
		}
	}
}

// noteWaveSkip gives up the members that the wave has lost. Those that it has still count.
func (o *oracle) noteWaveSkip(wave int) { o.waves[wave].counts = false }

// noteLostRecords is for any fault of storage. An older copy can bring a skip back.
func (o *oracle) noteLostRecords() {
	o.loss.at, o.loss.hasRecurred = o.second, o.loss.resumedAt > 0
	for name, career := range o.careers {
		if career.wasSkipped {
			o.noteSkip(name)
		}
	}
}

// noteLostLedger takes the second of the copy that is left. Nothing can tell of a verdict that was only just given.
func (o *oracle) noteLostLedger(since int) {
	o.noteLostRecords()
	o.loss.ledger = earlier(o.loss.ledger, since)
	o.verdicts = slices.DeleteFunc(o.verdicts, func(v *verdict) bool { return !o.isSeen(v.at) })
}

// noteLostCommands takes the second of the copy that is left. Nothing can tell of a pause that the agent has never seen.
func (o *oracle) noteLostCommands(since int) {
	o.noteLostRecords()
	o.loss.commands = earlier(o.loss.commands, since)
	o.dropPauses(max(since, o.second-secondsToSee+1), o.second)
}

func earlier(known *int, second int) *int {
	if known != nil && *known < second {
		return known
	}
	return &second
}

// dropPauses forgets those that were given from one second to another.
func (o *oracle) dropPauses(from, to int) {
	for name, pause := range o.pauses {
		if pause.at >= from && pause.at <= to {
			delete(o.pauses, name)
		}
	}
}
