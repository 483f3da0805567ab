package rule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Operator relates a label to values, as in a Kubernetes label selector.
type Operator string

// The operators. RollingSync knows only the first two.
const (
	In           Operator = "In"
	NotIn        Operator = "NotIn"
	Exists       Operator = "Exists"
	DoesNotExist Operator = "DoesNotExist"
)

// Selector picks Applications by label. An empty one picks all.
type Selector struct {
	MatchLabels      map[string]string `json:"matchLabels,omitempty"`
	MatchExpressions []Expression      `json:"matchExpressions,omitempty"`
}

// Expression is one condition on one label.
type Expression struct {
	Key      string   `json:"key"`
	Operator Operator `json:"operator"`
	Values   []string `json:"values,omitempty"`
}

// IsEmpty reports whether the selector has no condition.
func (s Selector) IsEmpty() bool { return len(s.MatchLabels)+len(s.MatchExpressions) == 0 }

// Parsed returns the selector as Kubernetes does. Use it in place of Matches to match many Applications.
// One that is not valid matches nothing.
func (s Selector) Parsed() labels.Selector {
	written := metav1.LabelSelector{MatchLabels: s.MatchLabels}
	for _, e := range s.MatchExpressions {
		requirement := metav1.LabelSelectorRequirement{Key: e.Key, Operator: metav1.LabelSelectorOperator(e.Operator), Values: e.Values}
		written.MatchExpressions = append(written.MatchExpressions, requirement)
	}
	parsed, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// Matches reports whether the labels meet every condition.
func (s Selector) Matches(set labels.Set) bool { return s.Parsed().Matches(set) }

// Expressions returns all conditions in one canonical order.
func (s Selector) Expressions() []Expression {
	var all []Expression
	for key, value := range s.MatchLabels {
		all = append(all, Expression{key, In, []string{value}})
	}
	for _, e := range s.MatchExpressions {
		all = append(all, Expression{e.Key, e.Operator, slices.Compact(slices.Sorted(slices.Values(e.Values)))})
	}
	slices.SortFunc(all, func(a, b Expression) int { return cmp.Compare(a.String(), b.String()) })
	return all
}

// String is canonical: two spellings of the same conditions print alike.
func (s Selector) String() string {
	var conditions []string
	for _, e := range s.Expressions() {
		conditions = append(conditions, e.String())
	}
	return cmp.Or(strings.Join(slices.Compact(conditions), ","), "everything")
}

func (e Expression) String() string {
	switch {
	case e.Operator == Exists:
		return e.Key
	case e.Operator == DoesNotExist:
		return "!" + e.Key
	case e.Operator == In && len(e.Values) == 1:
		return e.Key + "=" + e.Values[0]
	}
	return fmt.Sprintf("%s %s (%s)", e.Key, strings.ToLower(string(e.Operator)), strings.Join(e.Values, ","))
}

func (s Selector) validateAt(problems *problem.List, at problem.Path) {
	ValidateLabels(problems, at.Key("match_labels"), s.MatchLabels)
	for i, e := range s.MatchExpressions {
		at := at.Key("match_expressions").Index(i)
		validateLabelKey(problems, at.Key("key"), e.Key)
		validateOneOf(problems, at.Key("operator"), e.Operator, In, NotIn, Exists, DoesNotExist)
		for j, value := range e.Values {
			validateLabelValue(problems, at.Key("values").Index(j), value)
		}
		if (e.Operator == In || e.Operator == NotIn) && len(e.Values) == 0 {
			problems.Errorf(at.Key("values"), "Missing values", "The operator %s needs at least one value. Add one.", e.Operator)
		}
		if (e.Operator == Exists || e.Operator == DoesNotExist) && len(e.Values) > 0 {
			problems.Errorf(at.Key("values"), "Unused values", "The operator %s takes no values. Remove them, or use In or NotIn.", e.Operator)
		}
	}
}

// ValidateLabels checks that Kubernetes would accept the labels.
func ValidateLabels(problems *problem.List, at problem.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		validateLabelKey(problems, at.Key(key), key)
		validateLabelValue(problems, at.Key(key), labels[key])
	}
}

func validateLabelKey(problems *problem.List, at problem.Path, key string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		problems.Errorf(at, "Invalid label key", "%q is not a Kubernetes label key. Write one such as \"env\" or \"example.com/tier\".", key)
	}
}

func validateLabelValue(problems *problem.List, at problem.Path, value string) {
	if len(validation.IsValidLabelValue(value)) > 0 {
		problems.Errorf(at, "Invalid label value",
			"No object can have the label value %q. Use up to 63 letters, digits, '-', '_' and '.'; to match several values, use match_expressions.", value)
	}
}
