package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// NamedChecks returns the checks that some wave names. The others are never read.
func (s RuleSet) NamedChecks() []rule.Check {
	var named []rule.Check
	for _, check := range s.Checks {
		if s.namesCheck(check.Name) {
			named = append(named, check)
		}
	}
	return named
}

func (s RuleSet) namesCheck(name string) bool {
	return slices.ContainsFunc(s.Classes, func(class rule.RolloutClass) bool {
		return slices.ContainsFunc(class.Waves, func(wave rule.Wave) bool { return slices.Contains(wave.Checks, name) })
	})
}

func (c *compiler) checkNamedChecks() {
	if slices.Contains(c.rules.all, nil) {
		return // The rule that did not parse may be the check, or the class that names it.
	}
	var known []string
	for _, check := range c.rules.Checks {
		known = append(known, check.Name)
		if !c.rules.namesCheck(check.Name) {
			c.problems.Warnf(c.rules.PathOf(&check), "Check is not used", "No wave names the check %q, so it is never read. Add it to the checks of a wave, or remove it.", check.Name)
		}
	}
	for _, class := range c.rules.Classes {
		for _, wave := range class.Waves {
			for _, name := range wave.Checks {
				if slices.Contains(known, name) {
					continue
				}
				fix := "Pass that check to the target too, or correct the name."
				if closest, ok := problem.Closest(name, known); ok {
					fix = fmt.Sprintf("Did you mean %q?", closest)
				}
				c.problems.Errorf(c.rules.PathOf(&class), "Unknown check", "Wave %q of class %q names the check %q, which is not among the rules. %s", wave.Name, class.Name, name, fix)
			}
		}
	}
}

func (c *compiler) describeChecks(line func(topic, detail string)) {
	if !c.policy.AgentStarts {
		return
	}
	for _, check := range c.policy.Checks {
		text := fmt.Sprintf("%s on %s; ", describeCondition(check), check.Endpoint)
		if check.FirstAfter() != check.Every() {
			text += fmt.Sprintf("first after %s, then ", check.FirstAfter())
		}
		text += fmt.Sprintf("every %s, %d good", check.Every(), check.Needed())
		if check.MaxFailures > 0 {
			text += fmt.Sprintf(", at most %d bad", check.MaxFailures)
		}
		line("check "+check.Name, text)
	}
}

func describeCondition(check rule.Check) string {
	if http := check.HTTP; http != nil {
		text := fmt.Sprintf("GET %s gives %d", http.Path, http.Expected())
		if http.JQ != "" {
			text += " and " + withoutLayout(http.JQ)
		}
		return text
	}
	var limits []string
	if least := check.Prometheus.Min; least != nil {
		limits = append(limits, fmt.Sprintf("at least %g", *least))
	}
	if most := check.Prometheus.Max; most != nil {
		limits = append(limits, fmt.Sprintf("at most %g", *most))
	}
	return withoutLayout(check.Prometheus.Query) + " is " + strings.Join(limits, " and ")
}

func withoutLayout(code string) string { return strings.Join(strings.Fields(code), " ") }
