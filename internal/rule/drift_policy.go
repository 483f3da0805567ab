package rule

import (
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// DriftMode says what happens to drift.
type DriftMode string

// The drift modes.
const (
	DriftCorrect DriftMode = "correct"
	DriftWarn    DriftMode = "warn"
)

// DriftPolicy says what to do when the cluster differs from the last deployment.
type DriftPolicy struct {
	Meta
	Mode    DriftMode       `json:"mode"`
	Exclude []Exclusion     `json:"exclude,omitempty"`
	Ignore  []IgnoredFields `json:"ignore,omitempty"`
}

// Exclusion exempts whole objects from drift control. Git changes to them still ship.
type Exclusion struct {
	ObjectPattern
	Labels map[string]string `json:"labels,omitempty"`
}

// IgnoredFields are never repaired, and a sync leaves their live value.
type IgnoredFields struct {
	ObjectPattern
	JSONPointers          []string `json:"jsonPointers,omitempty"`
	JQPathExpressions     []string `json:"jqPathExpressions,omitempty"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers,omitempty"`
}

// Kind implements Rule.
func (*DriftPolicy) Kind() Kind { return KindDriftPolicy }

func (p *DriftPolicy) validate(problems *problem.List) {
	validateOneOf(problems, problem.At("mode"), p.Mode, DriftCorrect, DriftWarn)
	for i, exclusion := range p.Exclude {
		at := problem.At("exclude").Index(i)
		exclusion.validateAt(problems, at)
		ValidateLabels(problems, at.Key("labels"), exclusion.Labels)
		if exclusion.ObjectPattern == (ObjectPattern{}) && len(exclusion.Labels) == 0 {
			problems.Errorf(at, "Exclusion matches everything", "Narrow it with group, kind, namespace, name or labels.")
		}
	}
	for i, ignored := range p.Ignore {
		ignored.validateFields(problems, problem.At("ignore").Index(i))
	}
}

func (f IgnoredFields) validateFields(problems *problem.List, at problem.Path) {
	f.validateAt(problems, at)
	if !f.Name.IsLiteral() || !f.Namespace.IsLiteral() {
		problems.Errorf(at, "Glob is not supported here",
			"Argo CD compares the name and namespace of an ignore rule exactly. Write them in full, or leave them out to match all.")
	}
	if len(f.JSONPointers)+len(f.JQPathExpressions)+len(f.ManagedFieldsManagers) == 0 {
		problems.Errorf(at, "Nothing to ignore",
			"Add json_pointers, jq_path_expressions or managed_fields_managers. To exempt the whole object, use exclude.")
	}
	for i, pointer := range f.JSONPointers {
		if !strings.HasPrefix(pointer, "/") {
			problems.Errorf(at.Key("json_pointers").Index(i), "Invalid JSON pointer", "%q does not start with a slash. Write one such as \"/spec/replicas\".", pointer)
		}
	}
	for i, expression := range f.JQPathExpressions {
		if err := compileJQ(expression); err != nil {
			problems.Errorf(at.Key("jq_path_expressions").Index(i), "Invalid jq path", "%q does not compile: %v. Write a path such as \".spec.replicas\".", expression, err)
		}
	}
}

// compileJQ checks the expression alone, so that it cannot close the del() that Argo CD wraps it in.
func compileJQ(expression string) error {
	for _, text := range []string{expression, "del(" + expression + ")"} {
		if _, err := compileProgram(text); err != nil {
			return err
		}
	}
	return nil
}
