package order

import (
	"strconv"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Result is ordered manifests.
type Result struct {
	// Texts has the text of each input, unchanged but for the waves.
	Texts []string
	Graph graph.Graph
}

// Manifests orders the objects of one Application under their own annotations and the resource
// dependencies in the rule files. An input may be a KRM function's ResourceList, whose functionConfig
// may hold rules too. The result is nil if there is an error.
func Manifests(inputs, ruleFiles []yamlfile.Input, namespace string) (*Result, yamlfile.Problems) {
	var r reader
	r.readRuleFiles(ruleFiles)
	for _, input := range inputs {
		r.readManifests(input)
	}
	if r.problems.HasError() {
		return nil, r.problems.Sorted()
	}
	ordering, problems := Solve(r.objects, r.rules, namespace)
	for _, p := range problems {
		list, i := p.Path[0].Key, p.Path[1].Index
		if p.Path = p.Path[2:]; list == "rules" {
			r.problems = append(r.problems, r.ruleSources[i].Locate(p))
		} else {
			located := r.sources[i].Locate(p)
			located.Path = nil // The detail names the object, which says more.
			r.problems = append(r.problems, located)
		}
	}
	if ordering == nil {
		return nil, r.problems.Sorted()
	}
	result := &Result{Graph: ordering.Graph, Texts: r.annotate(ordering.Raised)}
	if r.problems.HasError() {
		result = nil
	}
	return result, r.problems.Sorted()
}

type reader struct {
	files []*yamlfile.File
	// objects, sources and fileOf have one entry for each object.
	objects []Object
	sources []yamlfile.Object
	fileOf  []int

	rules       []rule.ResourceDependency
	ruleSources []yamlfile.Value
	problems    yamlfile.Problems
}

func (r *reader) read(input yamlfile.Input) (*yamlfile.File, []yamlfile.Object) {
	file, problems := yamlfile.Read(input)
	var objects []yamlfile.Object
	if file != nil {
		objects, problems = file.Objects()
	}
	r.problems = append(r.problems, problems...)
	return file, objects
}

func (r *reader) readManifests(input yamlfile.Input) {
	file, objects := r.read(input)
	if file == nil {
		return
	}
	for _, source := range objects {
		if annotations := source.Get("metadata", "annotations"); !annotations.IsNull() && !annotations.IsObject() {
			r.errorf(source.Value, problem.At("metadata", "annotations"), "Wrong type", "Annotations are an object of keys and values. Write them so.")
		} else if !annotations.Get(DependenciesAnnotation).IsScalar() {
			r.errorf(source.Value, problem.At("metadata", "annotations", DependenciesAnnotation), "Wrong type", "An annotation is a string. Separate the references with commas.")
		}
		r.objects, r.sources, r.fileOf = append(r.objects, ObjectOf(source)), append(r.sources, source), append(r.fileOf, len(r.files))
	}
	r.files = append(r.files, file)
	for _, root := range file.Documents() {
		if config := root.Get("functionConfig"); root.Text("kind") == "ResourceList" && !config.IsNull() {
			r.readFunctionConfig(config)
		}
	}
}

// readFunctionConfig takes a rule, a List of rules, or an Order, which only starts the function.
func (r *reader) readFunctionConfig(config yamlfile.Value) {
	for _, source := range config.Flatten() {
		if source.Text("kind") != "Order" {
			r.readRule(source)
		} else if !source.Get("spec").IsNull() {
			r.errorf(source, problem.At("spec"), "Unknown field", "An Order has no spec. To give a rule, use kind: ResourceDependency.")
		}
	}
}

func (r *reader) readRuleFiles(inputs []yamlfile.Input) {
	var sources []yamlfile.Object
	for _, input := range inputs {
		_, objects := r.read(input)
		sources = append(sources, objects...)
	}
	for _, source := range sources {
		r.readRule(source.Value)
	}
	if len(sources) > 0 && len(r.rules)+len(r.problems) == 0 {
		r.problems = append(r.problems, sources[0].Locate(problem.Problem{
			Severity: problem.Warning, Summary: "No resource dependency",
			Detail: "The rule files have no ResourceDependency, so only annotations give the order. Check that these are the right files.",
		}))
	}
}

// readRule passes over other rules and objects, so that one folder serves both compile and order.
func (r *reader) readRule(source yamlfile.Value) {
	if !rule.IsMeant(source.Text("apiVersion"), source.Text("kind")) {
		return
	}
	parsed, problems := rule.FromYAML(source)
	r.problems = append(r.problems, problems...)
	if dependency, ok := parsed.(*rule.ResourceDependency); ok {
		r.rules, r.ruleSources = append(r.rules, *dependency), append(r.ruleSources, source)
	}
}

func (r *reader) errorf(source yamlfile.Value, at problem.Path, summary, detail string) {
	r.problems = append(r.problems, source.Locate(problem.Problem{Path: at, Summary: summary, Detail: detail}))
}

func (r *reader) annotate(raised []SyncWave) []string {
	annotations := make([][]yamlfile.Annotation, len(r.files))
	for _, w := range raised {
		file := r.fileOf[w.Index]
		annotations[file] = append(annotations[file], yamlfile.Annotation{Object: r.sources[w.Index], Value: strconv.Itoa(w.SyncWave)})
	}
	texts := make([]string, len(r.files))
	for i, file := range r.files {
		var err error
		if texts[i], err = file.Annotate(SyncWaveAnnotation, annotations[i]); err != nil {
			r.problems = append(r.problems, yamlfile.Problem{Problem: problem.Problem{Summary: "Cannot write the waves", Detail: err.Error()}})
		}
	}
	return texts
}
