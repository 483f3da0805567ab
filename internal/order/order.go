// Package order turns the dependencies between an Application's objects into Argo CD sync waves.
//
// It is pure, and may import rule, manifest, graph and problem.
package order

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// The annotations that order objects.
const (
	// DependenciesAnnotation lists, with commas, references to what an object requires.
	DependenciesAnnotation = "argocd.argoproj.io/sync-dependencies"
	// SyncWaveAnnotation is the one that Argo CD obeys.
	SyncWaveAnnotation = "argocd.argoproj.io/sync-wave"
)

// Ordering is the outcome for a list of objects.
type Ordering struct {
	// Graph has the objects that require or are required, named by their full references.
	Graph graph.Graph
	// Raised lists the objects whose wave must go up, in the order given.
	Raised []SyncWave
}

// SyncWave is the wave of the object at an index.
type SyncWave struct{ Index, SyncWave int }

// Solve puts each object in the lowest wave that is not below its own and is above all it requires.
// Namespace is where objects without one go, if that is known. Problem paths start at objects[i]
// or rules[i], and go on as in YAML. The ordering is nil if there is an error.
func Solve(objects []Object, rules []rule.ResourceDependency, namespace string) (*Ordering, problem.List) {
	s := solver{index: newIndex(objects, namespace), graph: make(graph.Graph, len(objects)), floors: make(map[string]int, len(objects))}
	s.firstCause = make([]cause, len(objects))
	for i := range objects {
		s.readAnnotation(i)
	}
	for i, r := range rules {
		s.readRule(i, r)
	}
	waves, cycles := s.graph.Depths(s.floors)
	s.reportCycles(cycles)
	if s.problems.HasError() {
		return nil, s.problems.Sorted()
	}
	ordering := &Ordering{Graph: s.graph}
	for i, o := range objects {
		if wave := waves[s.ids[i]]; s.firstCause[i] != (cause{}) && wave > o.SyncWave() {
			ordering.Raised = append(ordering.Raised, SyncWave{i, wave})
			if o.WrittenSyncWave != "" {
				s.problems.Warnf(annotationPath(i, SyncWaveAnnotation), "Wave is raised",
					"%s has wave %s, and what it requires puts it in wave %d. Remove the annotation, or raise it.", o, o.WrittenSyncWave, wave)
			}
		}
	}
	return ordering, s.problems.Sorted()
}

type solver struct {
	index
	graph  graph.Graph
	floors map[string]int
	// firstCause says, for each object that requires something, where that is written.
	firstCause []cause
	problems   problem.List
}

// cause is where a requirement is written: in the annotation of objects[at], or in rules[at].
type cause struct {
	list            string
	at, requirement int
}

func (c cause) path() problem.Path {
	if c.list == "objects" {
		return annotationPath(c.at, DependenciesAnnotation)
	}
	return problem.At("rules").Index(c.at).Key("spec", "requires").Index(c.requirement)
}

func annotationPath(object int, key string) problem.Path {
	return problem.At("objects").Index(object).Key("metadata", "annotations", key)
}

func (s *solver) readAnnotation(i int) {
	for text := range strings.FieldsFuncSeq(s.objects[i].Dependencies, func(r rune) bool { return r == ',' || r == '\n' }) {
		if strings.TrimSpace(text) != "" {
			s.require(i, text, cause{list: "objects", at: i})
		}
	}
}

func (s *solver) readRule(i int, r rule.ResourceDependency) {
	reference, _ := rule.ParseReference(r.Resource) // Rules are valid.
	dependents := s.dependents(reference)
	if len(dependents) == 0 {
		s.problems.Errorf(problem.At("rules").Index(i).Key("spec", "resource"), "Dangling reference",
			"Rule %q makes %s wait, and the manifests have no such object. %s", r.Name, reference, s.suggest(reference, len(s.problems)))
	}
	for _, dependent := range dependents {
		for j, text := range r.Requires {
			s.require(dependent, text, cause{"rules", i, j})
		}
	}
}

func (s *solver) require(dependent int, text string, c cause) {
	o := s.objects[dependent]
	reference, err := rule.ParseReference(text)
	if err != nil {
		s.problems.Errorf(c.path(), "Invalid reference",
			"%s requires %q, which is not a reference: %v. Write Kind/name, or [[[group/]kind/]namespace/]name.", o, strings.TrimSpace(text), err)
		return
	}
	matches, isAmbiguous := s.requirements(reference, dependent)
	switch {
	case isAmbiguous:
		s.problems.Errorf(c.path(), "Ambiguous reference",
			"%s has no namespace of its own, and several namespaces have %s. Add the namespace to the reference.", o, reference)
		return
	case len(matches) == 0:
		s.problems.Errorf(c.path(), "Dangling reference",
			"%s requires %s, and the manifests have no such object. %s", o, reference, s.suggest(reference, len(s.problems)))
	case len(matches) == 1 && matches[0] == dependent:
		s.problems.Errorf(c.path(), "Object requires itself", "%s requires %s, which matches only itself. Remove the reference.", o, reference)
	}
	for _, required := range matches {
		// A bare name may match a Service and the Deployment that asks for it.
		if required != dependent {
			s.link(dependent, required, c)
		}
	}
}

func (s *solver) link(dependent, required int, c cause) {
	waits, other := s.objects[dependent], s.objects[required]
	if own, theirs := waits.phase(), other.phase(); !own.canFollow(theirs) {
		s.problems.Errorf(c.path(), "Dependency on a later phase",
			"%s (%s) requires %s (%s), which no wave can bring before it. Change the hook of one of them.", waits, own, other, theirs)
	}
	if s.firstCause[dependent] == (cause{}) {
		s.firstCause[dependent] = c
	}
	s.graph.Add(s.ids[dependent], s.ids[required])
	s.setFloor(dependent)
	s.setFloor(required)
}

func (s *solver) setFloor(i int) {
	o := s.objects[i]
	if _, err := strconv.ParseInt(o.WrittenSyncWave, 10, 32); o.WrittenSyncWave != "" && err != nil {
		s.problems.Errorf(annotationPath(i, SyncWaveAnnotation), "Invalid wave", "%s has the wave %q. Write a whole number, such as \"1\" or \"-5\".", o, o.WrittenSyncWave)
	}
	// Hooks with a generated name can share an id, and then share the higher wave.
	if floor, found := s.floors[s.ids[i]]; !found || o.SyncWave() > floor {
		s.floors[s.ids[i]] = o.SyncWave()
	}
}

func (s *solver) reportCycles(cycles []graph.Cycle) {
	if len(cycles) == 0 {
		return
	}
	causes := map[string]cause{}
	for i, c := range s.firstCause {
		if c != (cause{}) {
			causes[s.ids[i]] = c
		}
	}
	for _, cycle := range cycles {
		s.problems.Errorf(causes[cycle[0]].path(), "Dependency cycle", "Each of these requires the next, so none could start: %s. %s", cycle, cycleFix(cycle))
	}
}

func cycleFix(cycle graph.Cycle) string {
	if len(cycle) == 2 {
		return fmt.Sprintf("The manifests have %s twice; remove one.", cycle[0])
	}
	return "Remove one of the requirements, or add a kind to a name that several objects share."
}
