package compile

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// step is a RollingSync step.
type step struct {
	MatchExpressions []rule.Expression `json:"matchExpressions,omitempty"`
	MaxUpdate        any               `json:"maxUpdate,omitempty"`
}

// steps orders by wave, and by dependency where there are no waves or teardown needs it.
// It reports false if the steps overlap, and so are fit for the agent's and the teardown's use alone.
func (c *compiler) steps() ([]step, bool) {
	waves, layers := []rule.Wave{{}}, []rule.Selector{{}}
	class := c.rules.ClassWithWaves()
	if class != nil {
		waves = class.Waves
	}
	if class == nil || c.tearsDownInReverse() {
		// RollingSync skips an Application that is in no step, so a last layer takes the rest.
		layers = append(c.rules.Layers(), rule.Selector{})
	}
	waves, wavesFit := spellOutRest(waves)
	parts, layersFit := disjoint(layers)
	layers = slices.Concat(parts...)
	var steps []step
	for _, wave := range waves {
		for _, layer := range layers {
			steps = append(steps, step{append(stepExpressions(wave.Selector), stepExpressions(layer)...), maxUpdateValue(wave.MaxUpdate)})
		}
	}
	return steps, wavesFit && layersFit
}

// spellOutRest replaces a last wave with no selector by waves that select what the others leave.
func spellOutRest(waves []rule.Wave) ([]rule.Wave, bool) {
	last := len(waves) - 1
	if !waves[last].IsEmpty() {
		return waves, true
	}
	selectors := make([]rule.Selector, len(waves))
	for i, wave := range waves {
		selectors[i] = wave.Selector
	}
	parts, fits := disjoint(selectors)
	spelled := slices.Clone(waves[:last])
	for _, part := range parts[last] {
		spelled = append(spelled, rule.Wave{Selector: part, MaxUpdate: waves[last].MaxUpdate})
	}
	return spelled, fits
}

func (c *compiler) stepNeeds() []need {
	if !c.manifest.IsSet() || !c.isAutomatic() {
		return nil
	}
	if _, fit := c.steps(); fit {
		return nil
	}
	return []need{{problem.At("rules"), "The order selects by too many different labels for steps that do not overlap", true}}
}

// stepExpressions leaves out what a step cannot say. Where there is any such thing, the agent starts the syncs.
func stepExpressions(selector rule.Selector) []rule.Expression {
	return slices.DeleteFunc(selector.Expressions(), isBeyondRollingSync)
}

// Layers lists the dependencies' selectors, each after all that it requires. A step cannot say
// "or", so selectors of one depth share a step only if they differ in the value of a single label.
func (s RuleSet) Layers() []rule.Selector {
	g, selectors := s.selectorGraph(rule.Requirement.IsLocal)
	depths, _ := g.Layers()
	var layers []rule.Selector
	for _, nodes := range depths {
		stepOfKey := map[string]int{}
		for _, node := range nodes {
			expressions := selectors[node].Expressions()
			if first := expressions[0]; len(expressions) == 1 && first.Operator == rule.In {
				if i, found := stepOfKey[first.Key]; found {
					shared := &layers[i].MatchExpressions[0]
					shared.Values = append(shared.Values, first.Values...)
					continue
				}
				stepOfKey[first.Key] = len(layers)
			}
			layers = append(layers, rule.Selector{MatchExpressions: expressions})
		}
	}
	return layers
}

// maxUpdateValue writes a count as an integer, because RollingSync reads the string "0" as 1.
func maxUpdateValue(limit rule.MaxUpdate) any {
	number, isPercent, _ := limit.Parse()
	switch {
	case limit == "":
		return nil
	case isPercent && number > 0:
		return fmt.Sprintf("%d%%", number)
	}
	return number
}

func closeSteps(set document.Document) {
	for _, s := range set.Steps() {
		s.Set(0, "maxUpdate")
	}
}

func isBeyondRollingSync(e rule.Expression) bool {
	return e.Operator != rule.In && e.Operator != rule.NotIn
}

func rollingSyncCanSelect(selector rule.Selector) bool {
	return !slices.ContainsFunc(selector.MatchExpressions, isBeyondRollingSync)
}

// selectsAsRollingSync reports whether steps can express what a dependency selects within its set.
func selectsAsRollingSync(d rule.ApplicationDependency) bool {
	return !slices.ContainsFunc(d.Requires, func(r rule.Requirement) bool {
		return r.IsLocal() && (!rollingSyncCanSelect(r.Selector) || !rollingSyncCanSelect(d.Application))
	})
}

// wavesFromSteps carries the manifest's own order over to the agent.
func (c *compiler) wavesFromSteps() []rule.Wave {
	var waves []rule.Wave
	for i, s := range c.manifest.Steps() {
		wave := rule.Wave{Name: fmt.Sprintf("step-%d", i+1), Selector: policy.SelectorOf(s)}
		if limit := s["maxUpdate"]; limit != nil {
			wave.MaxUpdate = rule.MaxUpdate(fmt.Sprint(limit))
		}
		waves = append(waves, wave)
	}
	class := rule.RolloutClass{Meta: rule.Meta{Name: manifestClassName}, Changes: []rule.Change{rule.ChangeAny}, Waves: waves}
	for _, p := range rule.Validate(&class) {
		c.problems.Errorf(problem.At("manifest", "spec", "strategy", "rollingSync", "steps").Index(p.Path[1].Index),
			"Step cannot become a wave", "The agent takes this set's steps over as waves. %s", p.Detail)
	}
	return waves
}
