package rule

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// TeardownReverse deletes Applications before the ones they require.
const TeardownReverse = "reverse"

// ApplicationDependency makes some Applications wait for others.
type ApplicationDependency struct {
	Meta
	// Application picks the Applications that wait. Empty means all of the target's.
	Application Selector      `json:"application,omitzero"`
	Requires    []Requirement `json:"requires"`
	// SameLabels narrows each requirement to Applications that agree with the dependent on these labels.
	SameLabels []string `json:"sameLabels,omitempty"`
	Teardown   string   `json:"teardown,omitempty"`
}

// Requirement picks the Applications to wait for: by default those of the same set.
// ApplicationSet and Application are a name, or namespace/name.
type Requirement struct {
	Selector
	ApplicationSet string `json:"applicationSet,omitempty"`
	Application    string `json:"application,omitempty"`
}

// Kind implements Rule.
func (*ApplicationDependency) Kind() Kind { return KindApplicationDependency }

// HaveSameLabels reports whether a candidate has the dependent's own values of the labels that must be the same.
func (d *ApplicationDependency) HaveSameLabels(dependent, candidate map[string]string) bool {
	return !slices.ContainsFunc(d.SameLabels, func(key string) bool { return dependent[key] != candidate[key] })
}

// IsLocal reports whether the requirement is a selector within the dependent's own set.
func (r Requirement) IsLocal() bool { return r.ApplicationSet == "" && r.Application == "" }

func (r Requirement) String() string {
	switch {
	case r.Application != "":
		return "Application " + r.Application
	case r.ApplicationSet == "":
		return r.Selector.String()
	case r.IsEmpty():
		return "set " + r.ApplicationSet
	}
	return r.Selector.String() + " in set " + r.ApplicationSet
}

// IsObjectName reports whether text is the name, or namespace/name, of a Kubernetes object.
func IsObjectName(text string) bool {
	namespace, name, qualified := strings.Cut(text, "/")
	if !qualified {
		return len(validation.IsDNS1123Subdomain(text)) == 0
	}
	return len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) == 0
}

func (d *ApplicationDependency) validate(problems *problem.List) {
	d.Application.validateAt(problems, problem.At("application"))
	if len(d.Requires) == 0 {
		problems.Errorf(problem.At("requires"), "Missing requirement", "List at least one thing to wait for, such as { match_labels = { tier = \"db\" } }.")
	}
	for i, requirement := range d.Requires {
		requirement.validateRequirement(problems, problem.At("requires").Index(i))
	}
	if d.Application.IsEmpty() && slices.ContainsFunc(d.Requires, Requirement.IsLocal) {
		problems.Errorf(problem.At("application"), "Missing dependent",
			"Without a selector every Application of the set would wait, the required ones too. Say which wait, such as { match_labels = { tier = \"api\" } }.")
	}
	for i, key := range d.SameLabels {
		validateLabelKey(problems, problem.At("same_labels").Index(i), key)
	}
	if d.Teardown != "" {
		validateOneOf(problems, problem.At("teardown"), d.Teardown, TeardownReverse)
	}
}

func (r Requirement) validateRequirement(problems *problem.List, at problem.Path) {
	r.validateAt(problems, at)
	name := cmp.Or(r.Application, r.ApplicationSet)
	switch {
	case r.IsLocal() && r.IsEmpty():
		problems.Errorf(at, "Empty requirement", "Say what to wait for, with match_labels, match_expressions, application_set or application.")
	case r.Application != "" && (r.ApplicationSet != "" || !r.IsEmpty()):
		problems.Errorf(at.Key("application"), "Conflicting requirement",
			"application already names one Application. Remove the selector and application_set, or make them a requirement of their own.")
	case name != "" && !IsObjectName(name):
		problems.Errorf(at, "Invalid name", "%q cannot name a Kubernetes object. Write a lower-case name, or namespace/name.", name)
	}
}
