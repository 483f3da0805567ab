package simulation_test

import (
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// removalTerms are a policy in the oracle's own words. A class has a limit of half the set, and at least three.
type removalTerms struct {
	isAutomatic, isGuarded, isProtected, hasWaves, approval, prodRequiresDev bool
	grace                                                                    time.Duration
}

// removalOracle judges each deletion by what people and the generator have done. It reads nothing that the agent has stored.
type removalOracle struct {
	*world
	removalTerms
	isAgentDown bool
	departures  map[*application]*departure
	// started has, by name, each release that an Application has been given.
	started map[string][]release
}

// departure is what has happened since the generator lost an Application.
type departure struct {
	uid                            string
	at                             time.Time
	isReleased, isKept, isApproved bool
	// abandonedAt is when its last heir was lost, while its status had said that no object would go.
	abandonedAt time.Time
	// crowd has all that were lost by the same edit, if those were too many, and none has come back.
	crowd []*application
	// heirs had its cluster at that edit, and have been generated ever since.
	heirs []entry
}

func watchRemovals(w *world, terms removalTerms) *removalOracle {
	o := &removalOracle{world: w, removalTerms: terms, departures: map[*application]*departure{}, started: map[string][]release{}}
	w.generator.onRemove = o.judge
	for _, a := range w.apps {
		o.started[a.Name.Name] = []release{a.deployed}
	}
	w.onStart = func(a *application, intent record.Intent) {
		o.started[a.Name.Name] = append(o.started[a.Name.Name], releaseOf(intent.Inputs))
		if a.Deleting || a.Probe != "" && strings.Contains(a.StatusText, "no longer generated") && !o.generator.has(a.Name.Name) {
			o.violate("%s is synced, though it is no longer generated", a.Name.Name)
		}
	}
	return o
}

// of is nil for an Application that the controller generates.
func (o *removalOracle) of(a *application) *departure {
	if d := o.departures[a]; d != nil && !a.gone && d.uid == a.UID && d.at.Equal(a.leftAt) {
		return d
	}
	return nil
}

// noteGenerator follows each edit.
func (o *removalOracle) noteGenerator() {
	var lost []*application
	for _, a := range o.apps {
		if d := o.of(a); d != nil {
			hadHeirs := len(d.heirs) > 0
			d.heirs = slices.DeleteFunc(d.heirs, func(e entry) bool { return !o.generator.has(e.name) })
			if hadHeirs && len(d.heirs) == 0 && strings.Contains(a.StatusText, "no object, once") {
				d.abandonedAt = o.now
			}
			if slices.ContainsFunc(d.crowd, func(other *application) bool { return o.generator.has(other.Name.Name) }) {
				d.crowd = nil
			}
		} else if !a.leftAt.IsZero() {
			heirs := slices.DeleteFunc(slices.Clone(o.generator.entries), func(e entry) bool { return e.cluster != a.destination.Name })
			if o.departures[a] = (&departure{uid: a.UID, at: a.leftAt, heirs: heirs}); !a.Deleting {
				lost = append(lost, a)
			}
		}
	}
	for _, a := range lost {
		if len(lost) > 3 && 2*len(lost) > len(o.apps)+1 {
			o.reach("too many leave")
			o.departures[a].crowd = lost
		}
	}
}

func (o *removalOracle) noteRelease(names []string, keepsObjects bool) {
	for _, name := range names {
		if d := o.of(o.app(name)); d != nil {
			d.isReleased, d.isKept = true, keepsObjects
		}
	}
}

func (o *removalOracle) noteApproval(summaries map[string]string) {
	for name, summary := range summaries {
		if d := o.of(o.app(name)); d != nil && strings.HasPrefix(summary, "remove") {
			d.isApproved = true
		}
	}
}

func (o *removalOracle) judge(a *application, by string) {
	d, name := o.of(a), a.Name.Name
	switch {
	case by != byAgent || o.isAgentDown:
		o.violate("%s is deleted without the agent", name)
	case d == nil:
		o.violate("%s is deleted, though it is generated", name)
	case o.isPaused(a):
		o.violate("%s is deleted under a pause", name)
	case d.isReleased:
		o.reach("a person removes")
	case !o.isAutomatic || o.isProtected:
		o.violate("%s is deleted, though no class and no person allows that", name)
	case o.now.Sub(d.at) < o.grace-time.Second:
		o.violate("%s is deleted within its grace", name)
	case d.crowd != nil && !slices.ContainsFunc(d.crowd, func(other *application) bool { return o.of(other) == nil || o.of(other).isReleased }):
		o.violate("%s is deleted, though too many have left with it", name)
	default:
		o.reach("a class removes")
	}
	o.judgeHooks(a)
	switch {
	case d == nil:
	case a.takesObjectsAlong():
		o.judgeObjects(a, d)
	case d.isKept:
		o.reach("objects are kept")
	case a.owner != nil:
		o.reach("a rename ends")
	}
}

func (o *removalOracle) judgeHooks(a *application) {
	rendered := a.spec.at(o.head)
	if a.pinnedTo != nil {
		rendered = *a.pinnedTo
	}
	switch {
	case !slices.Contains(a.finalizers, runsHooks):
	case !slices.Contains(o.started[a.Name.Name], rendered):
		o.violate("%s runs the delete hook of %s, which it has never been given", a.Name.Name, rendered)
	case a.owner != nil && !a.owner.gone:
		o.violate("%s runs its delete hook over the objects of %s", a.Name.Name, a.owner.Name.Name)
	case rendered != a.spec.at(o.head):
		o.reach("a delete hook leaves a change out")
	}
}

func (o *removalOracle) judgeObjects(a *application, d *departure) {
	name := a.Name.Name
	goesFirst := func(other *application) bool {
		earlier := o.of(other)
		return earlier != nil && other.wave < a.wave && !earlier.at.After(d.at) && !earlier.isKept && !o.generator.has(other.Name.Name) &&
			other.takesObjectsAlong() && len(o.sharersOf(other)) == 0
	}
	requiresIt := func(other *application) bool {
		return other.Labels["env"] == "prod" && other.deployed.chart > 0 && other.CreatedAt.Before(d.at) &&
			(!d.isReleased || o.of(other) != nil && !o.of(other).at.After(d.at) && !o.generator.has(other.Name.Name))
	}
	standsIn := func(other *application) bool {
		return other.Labels["env"] == "dev" && (o.of(other) == nil || o.of(other).at.After(d.at) || o.generator.has(other.Name.Name))
	}
	switch {
	case d.isKept:
		o.violate("the objects of %s are deleted, though they were to be kept", name)
	case len(d.heirs) > 0:
		o.violate("the objects of %s are deleted, though %v has taken its place", name, d.heirs)
	case !d.isReleased && o.now.Sub(d.abandonedAt) < o.grace-time.Second:
		o.violate("the objects of %s are deleted with no grace after its rename was abandoned", name)
	case o.isGuarded && !d.isReleased:
		o.violate("the objects of %s are deleted past a guard", name)
	case o.approval && a.Labels["env"] == "prod" && !d.isApproved:
		o.violate("the objects of %s are deleted, though nobody has approved that", name)
	case o.hasWaves && slices.ContainsFunc(o.apps, goesFirst):
		o.violate("the objects of %s are deleted before those of an earlier wave", name)
	case o.prodRequiresDev && a.Labels["env"] == "dev" && slices.ContainsFunc(o.apps, requiresIt) && !slices.ContainsFunc(o.apps, standsIn):
		o.violate("the objects of %s are deleted, though prod requires it", name)
	}
}
