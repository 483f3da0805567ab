package compile

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// RuleSet is a target's rules by kind, each sorted by name.
type RuleSet struct {
	// all is in the caller's order, which problems refer to. A rule that did not parse is nil.
	all          []rule.Rule
	positions    map[ruleID]int
	Classes      []rule.RolloutClass
	Dependencies []rule.ApplicationDependency
	Resources    []rule.ResourceDependency
	Terminations []rule.TerminationRule
	Drifts       []rule.DriftPolicy
	Guards       []rule.ChangeGuard
	Checks       []rule.Check
	Freezes      []rule.Freeze
	Approvals    []rule.Approval
}

type ruleID struct {
	kind rule.Kind
	name string
}

// PathOf returns where the caller passed a rule. One that the manifest implies has no place there.
func (s RuleSet) PathOf(r rule.Rule) problem.Path {
	if i, found := s.positions[ruleID{r.Kind(), r.RuleName()}]; found {
		return problem.At("rules").Index(i)
	}
	return problem.At("manifest")
}

// ClassWithWaves returns the first class that has waves, or nil.
func (s RuleSet) ClassWithWaves() *rule.RolloutClass {
	for i := range s.Classes {
		if len(s.Classes[i].Waves) > 0 {
			return &s.Classes[i]
		}
	}
	return nil
}

// Waves returns the waves that the rules give, in order.
func (s RuleSet) Waves() []rule.Wave {
	if class := s.ClassWithWaves(); class != nil {
		return class.Waves
	}
	return nil
}

// HasRolloutRules reports whether any rule is a rollout class or an application dependency.
func (s RuleSet) HasRolloutRules() bool { return len(s.Classes)+len(s.Dependencies) > 0 }

func (c *compiler) collectRules(all []rule.Rule) {
	distinct, positions := make([]rule.Rule, 0, len(all)), make(map[ruleID]int, len(all))
	for i, r := range all {
		if r == nil {
			continue
		}
		id := ruleID{r.Kind(), r.RuleName()}
		if _, isRepeated := positions[id]; isRepeated {
			c.problems.Errorf(problem.At("rules").Index(i), "Duplicate rule name",
				"Two rules of kind %s are named %q. Rename one, or pass it once.", r.Kind(), r.RuleName())
			continue
		}
		distinct, positions[id] = append(distinct, r), i
	}
	c.rules = RuleSet{
		all:          slices.Clone(all),
		positions:    positions,
		Classes:      rule.OfType[rule.RolloutClass](distinct),
		Dependencies: rule.OfType[rule.ApplicationDependency](distinct),
		Resources:    rule.OfType[rule.ResourceDependency](distinct),
		Terminations: rule.OfType[rule.TerminationRule](distinct),
		Drifts:       rule.OfType[rule.DriftPolicy](distinct),
		Guards:       rule.OfType[rule.ChangeGuard](distinct),
		Checks:       rule.OfType[rule.Check](distinct),
		Freezes:      rule.OfType[rule.Freeze](distinct),
		Approvals:    rule.OfType[rule.Approval](distinct),
	}
	c.checkClasses()
	c.checkGroups()
	c.checkDependencyCycles(rule.Requirement.IsLocal)
	c.checkRetries()
	c.checkTimeouts()
	c.checkDriftModes()
}

func (c *compiler) checkClasses() {
	claimedBy, matchedBy := map[rule.Change]string{}, map[string]string{}
	for _, class := range c.rules.Classes {
		for _, glob := range class.Paths {
			if other, claimed := matchedBy[glob]; claimed && other != class.Name {
				c.problems.Errorf(c.rules.PathOf(&class), "Two classes cover one path", "Classes %q and %q both cover %q. Remove it from one of them.", other, class.Name, glob)
			}
			matchedBy[glob] = class.Name
		}
		for _, kind := range class.Changes {
			if other, claimed := claimedBy[kind]; claimed && other != class.Name {
				c.problems.Errorf(c.rules.PathOf(&class), "Two classes cover one change",
					"Classes %q and %q both cover %s changes. Remove it from one of them.", other, class.Name, kind)
			}
			claimedBy[kind] = class.Name
		}
		if first := c.rules.ClassWithWaves(); len(class.Waves) > 0 && !policy.SameWaves(first.Waves, class.Waves) {
			c.problems.Errorf(c.rules.PathOf(&class), "Classes have different waves",
				"Class %q has %s, and class %q has %s. Give both the same wave names, selectors and order; their other settings may differ.",
				first.Name, describeSelectors(first.Waves), class.Name, describeSelectors(class.Waves))
		}
	}
}

func describeSelectors(waves []rule.Wave) string {
	var parts []string
	for _, wave := range waves {
		parts = append(parts, wave.Name+" ("+wave.String()+")")
	}
	return strings.Join(parts, " -> ")
}

func (c *compiler) checkRulesFitTarget() {
	c.checkNamedChecks()
	for _, termination := range c.rules.Terminations {
		if termination.Supersede && !c.isAutomatic() && !OverridesAutoSync(c.manifest) {
			c.problems.Warnf(c.rules.PathOf(&termination), "Supersede has no effect",
				"Termination rule %q gives way only to an automatic sync, and this target is manual. Remove supersede, or make some changes automatic.", termination.Name)
		}
	}
	for _, guard := range c.rules.Guards {
		if !c.isAutomatic() && !OverridesAutoSync(c.manifest) {
			c.problems.Warnf(c.rules.PathOf(&guard), "Guard has no effect",
				"Guard %q holds only automatic changes, and this target is manual. Remove it, or make some changes automatic.", guard.Name)
		}
	}
	if c.manifest.IsSet() {
		return
	}
	if class := c.rules.ClassWithWaves(); class != nil && len(class.Waves) > 1 {
		c.problems.Warnf(c.rules.PathOf(class), "Waves on one Application",
			"Waves order the Applications of a set, and %q stands alone: only the approval and max_update of its own wave apply. "+
				"To make it follow others, use an application dependency.", c.manifest.Name())
	}
	if class := c.rules.ClassWithWaves(); class != nil && c.isAutomatic() && len(rule.SelectorsOf(class.Waves).Matching(c.labels())) != 1 {
		c.problems.Errorf(c.rules.PathOf(class), "Application is not in one wave",
			"The labels of %q must match exactly one of %s, or it would never sync. Set labels, or correct the selectors.", c.manifest.Name(), describeSelectors(class.Waves))
	}
	for _, dependency := range c.rules.Dependencies {
		if slices.ContainsFunc(dependency.Requires, rule.Requirement.IsLocal) || dependency.Teardown != "" {
			c.problems.Errorf(c.rules.PathOf(&dependency), "Dependency needs a set",
				"%q is a standalone %s, with no siblings to select or tear down. Name each requirement with application or application_set, and remove teardown.",
				c.manifest.Name(), document.KindApplication)
		} else if !dependency.Application.Matches(c.labels()) {
			c.problems.Warnf(c.rules.PathOf(&dependency), "Dependency does not apply",
				"Dependency %q is for %s, and %q does not have those labels, so it waits for nothing. Correct the selector, or set labels.",
				dependency.Name, dependency.Application, c.manifest.Name())
		}
	}
}
