package waves

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Fleet looks up the targets that Applications require.
type Fleet interface {
	// LookUp returns the set that ref names, or the target that the Application belongs to, or nil.
	// It returns the same Target each time.
	LookUp(ref observed.Ref) *Target
}

// Requirement is one thing that an Application waits for. Dependents that mean the same Applications
// share it, which keeps a pass linear where everything requires everything.
type Requirement struct {
	Awaited
	Description string
	// TooMany is true of the one that stands for all the requirements of an Application that is past a limit. It is never met.
	TooMany bool
	// Unmet describes the first member that is not ready to be required. It is known only after Requirements.Survey.
	Unmet *outcome.Lack

	key string
}

// MaxMatches bounds the Applications that the requirements of one pass may match, with each counted once for each requirement.
const MaxMatches = 1_000_000

// Requirements finds the Applications that others require, in any target.
type Requirements struct {
	own   *Target
	fleet Fleet
	// ignoresSameLabels has each requirement match whatever its selector does.
	ignoresSameLabels bool

	ofMember map[*Member][]*Requirement
	byKey    map[string]*Requirement
	// matches is the sum of their sizes.
	matches int
	// cycles has, for each Application on a cycle of requirements, that cycle.
	cycles map[observed.Name]string

	// selectors and indexes spare work that would otherwise be repeated for each Application.
	selectors map[*rule.Selector]labels.Selector
	indexes   map[labelIndex]map[string][]*Member
}

// labelIndex names an index of a target's Applications by the values of some labels.
type labelIndex struct {
	target *Target
	keys   string
}

// RequirementsOf returns those of a target. They are resolved as they are asked for.
func RequirementsOf(own *Target, fleet Fleet) *Requirements {
	return &Requirements{
		own: own, fleet: fleet, ofMember: map[*Member][]*Requirement{}, byKey: map[string]*Requirement{},
		selectors: map[*rule.Selector]labels.Selector{}, indexes: map[labelIndex]map[string][]*Member{},
	}
}

// Survey finds the cycles, and whether each requirement is met. It calls update for each Application that it has to judge.
// That may cost a refresh in another target, so it is done only for a dependent that could start.
func (r *Requirements) Survey(update func(*Member)) {
	if len(r.own.Policy.Dependencies) == 0 && !slices.ContainsFunc(r.own.Members, func(m *Member) bool { return len(m.DependsOn) > 0 }) {
		return
	}
	r.cycles = findCycles(r)
	for _, m := range r.own.Members {
		if !m.Mode.AgentDecides() || !m.Plan.Has((*pending.Item).IsAutomatic) {
			continue
		}
		for _, required := range r.Of(m) {
			if required.Stalest == nil {
				required.sumUp(update)
			}
		}
	}
}

func (r *Requirement) sumUp(update func(*Member)) {
	for _, m := range r.Members {
		if update(m); r.Unmet == nil {
			r.Unmet = m.whyUnmet()
		}
	}
	r.findOldest()
}

// whyUnmet returns nil for an Application that runs what it desires, as far as that ships by itself, and has not failed with it.
func (m *Member) whyUnmet() *outcome.Lack {
	if m.IsRolledBack() {
		return &outcome.Lack{Of: m.Evidence(), Needs: status.NeedsSync, Text: "has rolled back " + m.Plan.RolledBack().Summary()}
	}
	if v := m.RejectionOfBaseline(); v != nil {
		return &outcome.Lack{Of: m.Evidence(), Needs: status.NeedsSync, Text: "runs " + v.Summary + ", although that " + v.Describe(v.Causes[0])}
	}
	// Within a target, what is deferred for one is for the other too.
	lack := m.WhyNotReady(func(c *pending.Item) bool { return c.MayShip() && (m.Required || !c.IsDeferred()) })
	if failed := m.FailedChanges(); lack == nil && len(failed) > 0 {
		return &outcome.Lack{Of: m.Evidence(), Needs: status.NeedsHealth, Text: "has failed with " + failed.String()}
	}
	return lack
}

// CycleOf describes the cycle of requirements and waves that an Application is on, or returns "".
func (r *Requirements) CycleOf(m *Member) string { return r.cycles[m.Name] }

// Needs returns what the requirements have been asked to show, for each of their members.
func (r *Requirements) Needs() (needs evidence.Needs) {
	for _, key := range slices.Sorted(maps.Keys(r.byKey)) {
		needs.Add(r.byKey[key].needs()...)
	}
	return needs
}

// Of lists what an Application requires.
func (r *Requirements) Of(m *Member) []*Requirement {
	if all, known := r.ofMember[m]; known || len(m.DependsOn)+len(m.Policy.Dependencies) == 0 {
		return all
	}
	var all []*Requirement
	isPastLimit := false
	add := func(required *rule.Requirement, sameLabels []string) {
		if isPastLimit = len(all) == observed.MaxRequirements || r.matches > MaxMatches; !isPastLimit {
			all = append(all, r.resolve(m, required, sameLabels))
		}
	}
	for _, name := range m.DependsOn {
		add(&rule.Requirement{Application: name.From(m.Name.Namespace)}, nil)
	}
	for i := range m.Policy.Dependencies {
		if dependency := &m.Policy.Dependencies[i]; r.selects(&dependency.Application, m) {
			for j := range dependency.Requires {
				add(&dependency.Requires[j], dependency.SameLabels)
			}
		}
	}
	if isPastLimit {
		const tooMany = "too many Applications"
		all = []*Requirement{{Description: tooMany, TooMany: true, key: tooMany}}
	}
	r.ofMember[m] = all
	return all
}

func (r *Requirements) selects(selector *rule.Selector, m *Member) bool {
	if r.selectors[selector] == nil {
		r.selectors[selector] = selector.Parsed()
	}
	return r.selectors[selector].Matches(labels.Set(m.Labels))
}

func (r *Requirements) resolve(m *Member, required *rule.Requirement, sameLabels []string) *Requirement {
	const longKey = 400
	ref, description, isNamed := m.Target.Ref, required.String(), required.Application != ""
	if isNamed {
		ref, sameLabels = observed.Ref{Name: observed.ParseName(required.Application, m.Name.Namespace)}, nil
	} else if required.ApplicationSet != "" {
		ref = observed.Ref{Name: observed.ParseName(required.ApplicationSet, m.Name.Namespace), IsSet: true}
	}
	if r.ignoresSameLabels {
		sameLabels = nil
	}
	for _, key := range sameLabels {
		description += fmt.Sprintf(" with %s=%s", key, m.Labels[key])
	}
	key := ref.String() + ": " + description
	if len(key) > longKey { // Each dependent's message keeps a copy.
		key, description = document.Digest(key), observed.Brief(description)
	}
	if r.byKey[key] != nil {
		return r.byKey[key]
	}
	var members []*Member
	if t := r.fleet.LookUp(ref); t != nil && isNamed {
		members = t.named(ref.Name)
	} else if t != nil {
		members = list.Where(r.alike(t, m, sameLabels), func(other *Member) bool { return r.selects(&required.Selector, other) })
	}
	r.byKey[key], r.matches = &Requirement{Awaited: Awaited{Members: members}, Description: description, key: key}, r.matches+len(members)
	return r.byKey[key]
}

// named returns the member with a name, or none.
func (t *Target) named(name observed.Name) []*Member {
	if m := t.Member(name); m != nil {
		return []*Member{m}
	}
	return nil
}

// alike returns a target's Applications that agree with another on the labels. It indexes them,
// since there may be as many values as Applications.
func (r *Requirements) alike(t *Target, other *Member, keys []string) []*Member {
	valuesOf := func(m *Member) string {
		values := make([]string, len(keys))
		for i, key := range keys {
			values[i] = m.Labels[key]
		}
		return strings.Join(values, ",")
	}
	name := labelIndex{t, strings.Join(keys, ",")}
	if r.indexes[name] == nil {
		index := map[string][]*Member{}
		for _, m := range t.Members {
			index[valuesOf(m)] = append(index[valuesOf(m)], m)
		}
		r.indexes[name] = index
	}
	return r.indexes[name][valuesOf(other)]
}

// Graph returns which Applications each of the target's requires, named as from a namespace.
// A requirement that matches nothing appears as a node that says so.
func (r *Requirements) Graph(namespace string) graph.Graph {
	g := graph.Graph{}
	for _, m := range r.own.Members {
		g.Add(m.Name.From(namespace))
		for _, required := range r.Of(m) {
			if len(required.Members) == 0 {
				g.Add(m.Name.From(namespace), required.Description+" (no match)")
			}
			for _, other := range required.Members {
				g.Add(m.Name.From(namespace), other.Name.From(namespace))
			}
		}
	}
	return g
}
