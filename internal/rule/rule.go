// Package rule holds what users write. One model serves Terraform attributes, rule JSON and YAML.
// Problems name attributes as the input does: in snake_case for Terraform and Validate, else in camelCase.
//
// It is pure, and may import manifest and problem.
package rule

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// APIVersion is the version of rule JSON and YAML.
const APIVersion = "argosync.io/v1alpha1"

// Kind names a type of rule.
type Kind string

// The kinds of rule.
const (
	KindRolloutClass          Kind = "RolloutClass"
	KindApplicationDependency Kind = "ApplicationDependency"
	KindResourceDependency    Kind = "ResourceDependency"
	KindTerminationRule       Kind = "TerminationRule"
	KindDriftPolicy           Kind = "DriftPolicy"
	KindChangeGuard           Kind = "ChangeGuard"
	KindCheck                 Kind = "Check"
	KindFreeze                Kind = "Freeze"
	KindApproval              Kind = "Approval"
)

// Kinds lists every kind of rule.
var Kinds = []Kind{
	KindRolloutClass, KindApplicationDependency, KindResourceDependency, KindTerminationRule, KindDriftPolicy, KindChangeGuard,
	KindCheck, KindFreeze, KindApproval,
}

// Rule is a pointer to one of the rule types.
type Rule interface {
	Kind() Kind
	RuleName() string
	validate(problems *problem.List)
}

// Meta is what all rules have in common.
type Meta struct {
	Name string `json:"name"`
}

// RuleName returns the name that summaries, statuses and Events use.
func (m Meta) RuleName() string { return m.Name }

// New returns an empty rule of the kind, or nil if there is no such kind.
func New(kind Kind) Rule {
	switch kind {
	case KindRolloutClass:
		return &RolloutClass{}
	case KindApplicationDependency:
		return &ApplicationDependency{}
	case KindResourceDependency:
		return &ResourceDependency{}
	case KindTerminationRule:
		return &TerminationRule{}
	case KindDriftPolicy:
		return &DriftPolicy{}
	case KindChangeGuard:
		return &ChangeGuard{}
	case KindCheck:
		return &Check{}
	case KindFreeze:
		return &Freeze{}
	case KindApproval:
		return &Approval{}
	}
	return nil
}

// Validate checks one rule on its own.
func Validate(r Rule) problem.List {
	var problems problem.List
	if validateSize(&problems, nil, reflect.ValueOf(r)); len(problems) > 0 {
		return problems
	}
	validateName(&problems, problem.At("name"), r.RuleName())
	r.validate(&problems)
	return problems
}

// OfType picks the rules of one type, sorted by name so that their order never matters.
func OfType[T any, P interface {
	*T
	Rule
}](rules []Rule) []T {
	var matching []P
	for _, r := range rules {
		if typed, ok := r.(P); ok {
			matching = append(matching, typed)
		}
	}
	slices.SortFunc(matching, func(a, b P) int { return cmp.Compare(a.RuleName(), b.RuleName()) })
	picked := slices.Grow([]T(nil), len(matching))
	for _, r := range matching {
		picked = append(picked, *r)
	}
	return picked
}

func validateName(problems *problem.List, at problem.Path, name string) {
	if name == "" {
		problems.Errorf(at, "Missing name", "Give it a name; summaries, statuses and Events refer to it.")
	} else if len(validation.IsValidLabelValue(name)) > 0 {
		problems.Errorf(at, "Invalid name",
			"%q is not a valid name. Use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end.", name)
	}
}

func validateOneOf[S ~string](problems *problem.List, at problem.Path, value S, known ...S) {
	if !slices.Contains(known, value) {
		problems.Errorf(at, "Invalid value", "%q is not a valid value here. %s", value, problem.Suggest(value, known))
	}
}

// CamelCase gives the JSON and YAML spelling of a Terraform attribute name.
func CamelCase(attribute string) string {
	words := strings.Split(attribute, "_")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

func snakeCase(key string) string {
	var attribute strings.Builder
	for _, letter := range key {
		if 'A' <= letter && letter <= 'Z' {
			attribute.WriteByte('_')
		}
		attribute.WriteRune(letter)
	}
	return strings.ToLower(attribute.String())
}
