package compile

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (c *compiler) checkLabels() {
	literal := map[string]string{}
	for key, value := range c.Labels {
		if strings.Contains(value, "{{") {
			value = "" // Known only once Argo CD renders it.
		}
		literal[key] = value
	}
	rule.ValidateLabels(&c.problems, problem.At("labels"), literal)
}

func (c *compiler) lowerLabels() {
	for key, value := range c.Labels {
		at := problem.At("labels", key)
		expression, isTemplated := strings.CutPrefix(strings.TrimSpace(value), "{{")
		expression = strings.Trim(expression, "{}- ")
		switch usesGo := c.manifest.Bool("spec", "goTemplate"); {
		case strings.Contains(value, "{{") && !c.manifest.IsSet():
			c.problems.Errorf(at, "Template in an Application", "Only an ApplicationSet renders %q. Write the value itself.", value)
		case isTemplated && !usesGo && strings.HasPrefix(expression, "."):
			c.problems.Errorf(at, "Wrong template syntax", "The set does not have goTemplate: true, so %q would not be rendered. Drop the leading dot.", value)
		case isTemplated && usesGo && !strings.ContainsAny(expression, ` .$"(`):
			c.problems.Errorf(at, "Wrong template syntax", "The set has goTemplate: true, so %q would call a function. Write \"{{.%s}}\".", value, expression)
		}
		c.own(value, "metadata", "labels", key)
	}
}

// labels returns those that the template will have.
func (c *compiler) labels() map[string]string {
	labels := c.manifest.Template().TextMap("metadata", "labels")
	maps.Copy(labels, c.Labels)
	return labels
}

// checkSelectedLabels finds, with no server, a selector that needs a label which the set gives to no Application.
func (c *compiler) checkSelectedLabels() {
	keys, isKnown := c.labelKeys()
	if !isKnown {
		return
	}
	check := func(r rule.Rule, subject, key string) {
		if slices.Contains(keys, key) {
			return
		}
		c.problems.Warnf(c.rules.PathOf(r), "Label is not in the template", "%s goes by the label %q, which no Application of %q has. %s", subject, key, c.manifest.Name(), suggestLabelKey(key, keys))
	}
	checkSelector := func(r rule.Rule, subject string, selector rule.Selector) {
		for _, e := range selector.Expressions() {
			if e.Operator == rule.In || e.Operator == rule.Exists {
				check(r, subject, e.Key)
			}
		}
	}
	if class := c.rules.ClassWithWaves(); class != nil {
		for _, wave := range class.Waves {
			checkSelector(class, "A wave of class "+strconv.Quote(class.Name), wave.Selector)
		}
	}
	for _, dependency := range c.rules.Dependencies {
		subject := "Dependency " + strconv.Quote(dependency.Name)
		checkSelector(&dependency, subject, dependency.Application)
		for _, requirement := range dependency.Requires {
			if requirement.IsLocal() {
				checkSelector(&dependency, subject, requirement.Selector)
			}
		}
		for _, key := range dependency.SameLabels {
			check(&dependency, subject, key)
		}
	}
}

// labelKeys lists the labels that a set's Applications can have, and reports false if only rendering could tell.
func (c *compiler) labelKeys() ([]string, bool) {
	keys := slices.AppendSeq(c.manifest.Texts("spec", "preservedFields", "labels"), maps.Keys(c.labels()))
	for _, generator := range generatorTemplates(c.manifest) {
		keys = slices.AppendSeq(keys, maps.Keys(generator.template.Object("metadata", "labels")))
	}
	isTemplated := slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, "{{") })
	isPatched := reachOf(c.manifest.Text("spec", "templatePatch"), []string{"metadata", "labels"}) != leavesAlone
	return keys, c.manifest.IsSet() && !isTemplated && !isPatched
}

// checkNeededLabels refuses a group or a check that goes by a label which no Application has, since the agent would hold them all.
func (c *compiler) checkNeededLabels() {
	keys, isKnown := c.labelKeys()
	if !c.policy.AgentStarts || !isKnown && c.manifest.IsSet() {
		return
	}
	require := func(r rule.Rule, subject string, needed []string) {
		for _, key := range needed {
			if !slices.Contains(keys, key) {
				c.problems.Errorf(c.rules.PathOf(r), "Missing label", "%s the label %q, which %q does not set. %s", subject, key, c.manifest.Name(), suggestLabelKey(key, keys))
			}
		}
	}
	if class := c.rules.ClassWithWaves(); class != nil {
		require(class, "Class "+strconv.Quote(class.Name)+" groups by", class.GroupBy)
	}
	for _, check := range c.policy.Checks {
		require(&check, "Check "+strconv.Quote(check.Name)+" names", check.Labels())
	}
}

func suggestLabelKey(key string, keys []string) string {
	if closest, ok := problem.Closest(key, keys); ok {
		return "Did you mean " + strconv.Quote(closest) + "?"
	}
	return "Add it to the template, or to the target's labels."
}
