package compile

import (
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// maxExtraSteps bounds the splitting, which can double the steps with each selector of two labels.
const maxExtraSteps = 64

// disjoint returns, for each selector, selectors that share out what it matches and no earlier one does.
// RollingSync steps must not overlap: Argo CD 2.14 never starts an Application that is in two,
// and 3.x calls the set invalid. Beyond maxExtraSteps it returns the selectors as they are, and false.
func disjoint(selectors []rule.Selector) ([][]rule.Selector, bool) {
	parts, rest, extra := make([][]rule.Selector, len(selectors)), []region{{}}, 0
	for i, selector := range selectors {
		var next []region
		for _, r := range rest {
			inside, outside := r.split(stepExpressions(selector))
			if next = append(next, outside...); inside != nil {
				parts[i] = append(parts[i], inside.selector())
			}
		}
		if rest, extra = next, extra+max(len(parts[i])-1, 0); extra+len(rest) > maxExtraSteps {
			return slices.Collect(slices.Chunk(selectors, 1)), false
		}
	}
	return parts, true
}

// region is a conjunction of conditions, one for each label.
type region map[string]condition

// condition is In or NotIn. Each is the exact opposite of the other, since NotIn holds where the label is absent.
type condition struct {
	isNot  bool
	values map[string]bool
}

func conditionOf(e rule.Expression) condition {
	c := condition{e.Operator == rule.NotIn, make(map[string]bool, len(e.Values))}
	for _, value := range e.Values {
		c.values[value] = true
	}
	return c
}

// split returns the part that meets all the expressions, or nil, and the parts that do not. It uses r up.
func (r region) split(expressions []rule.Expression) (inside region, outside []region) {
	if r.with(expressions...).isEmpty() {
		return nil, []region{r}
	}
	for _, e := range expressions {
		met, opposite := r.with(e), conditionOf(e)
		opposite.isNot = !opposite.isNot
		if r.narrow(e.Key, opposite); !r.isEmpty() {
			outside = append(outside, r)
		}
		r = met
	}
	return r, outside
}

// with returns a narrower copy.
func (r region) with(expressions ...rule.Expression) region {
	narrower := region{}
	for _, e := range expressions {
		narrower.narrow(e.Key, conditionOf(e))
	}
	for key, c := range r {
		narrower.narrow(key, c)
	}
	return narrower
}

// narrow adds a condition, with which it shares no storage afterwards.
func (r region) narrow(key string, added condition) {
	switch own, found := r[key]; {
	case !found:
		r[key] = condition{added.isNot, maps.Clone(added.values)}
	case !own.isNot:
		maps.DeleteFunc(own.values, func(value string, _ bool) bool { return added.values[value] == added.isNot })
	case added.isNot:
		maps.Copy(own.values, added.values)
	default:
		r[key] = condition{false, maps.Clone(added.values)}
		r.narrow(key, own)
	}
}

func (r region) isEmpty() bool {
	for _, c := range r {
		if !c.isNot && len(c.values) == 0 {
			return true
		}
	}
	return false
}

func (r region) selector() rule.Selector {
	var s rule.Selector
	for key, c := range r {
		e := rule.Expression{Key: key, Operator: rule.In, Values: slices.Collect(maps.Keys(c.values))}
		if c.isNot {
			e.Operator = rule.NotIn
		}
		s.MatchExpressions = append(s.MatchExpressions, e)
	}
	return rule.Selector{MatchExpressions: s.Expressions()}
}
