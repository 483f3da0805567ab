package compile

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/argosync/terraform-provider-argosync/internal/problem"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (c *compiler) summary() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(topic, detail string) {
		if detail != "" {
			_, _ = fmt.Fprintf(table, "%s\t%s\n", topic, problem.OneLine(detail))
		}
	}
	if !c.appliesRules {
		line("rules", "none")
		line("started by", string(policy.StarterOf(c.out)))
	} else {
		c.describeClasses(line)
		line("remove", c.describeRemovals())
		c.describeReleases(line)
		c.describeChecks(line)
		c.describeFreezes(line)
		c.describeApprovals(line)
		line("commits", c.describeCommits())
		line("guarded", c.describeGuards())
		line("order", c.describeDependencies())
		line("resources", c.describeResourceDependencies())
		line("stuck syncs", c.describeTerminations())
		line("drift", c.describeDrift())
		line("enforced by", c.describeEnforcer())
	}
	_ = table.Flush() // A strings.Builder never fails.
	return text.String()
}

func (c *compiler) describeClasses(line func(topic, detail string)) {
	kindsOf := map[*rule.RolloutClass][]string{}
	kinds := rule.Changes
	// The summary is in Terraform's state, so it stays the same for rules that do not name render.
	if c.policy.ClassFor(rule.ChangeRender) != nil {
		kinds = append(slices.Clip(kinds), rule.ChangeRender)
	}
	for _, kind := range kinds {
		class := c.policy.ClassFor(kind)
		if kind == rule.ChangeImage {
			class = c.policy.ClassFor(kind, rule.ChangeValues)
		}
		if class != nil && !class.IsAutomatic() {
			class = nil
		}
		kindsOf[class] = append(kindsOf[class], string(kind))
	}
	topic := func(class *rule.RolloutClass) string {
		return strings.Replace(strings.Join(kindsOf[class], ", "), join(rule.Changes, ", "), "any change", 1)
	}
	// A render change cannot be pinned, so nothing goes ahead of it.
	canMix := slices.ContainsFunc(kindsOf[nil], func(kind string) bool { return kind != string(rule.ChangeRender) })
	for i := range c.policy.Classes {
		if class := &c.policy.Classes[i]; len(kindsOf[class]) > 0 {
			line(topic(class), c.describeClass(class, canMix))
		}
	}
	for i, class := range c.policy.Classes {
		if topic := problem.OneLine(strings.Join(class.Paths, ", ")); topic != "" && class.IsAutomatic() {
			line(topic, c.describeClass(&c.policy.Classes[i], canMix))
		} else if topic != "" {
			line(topic, "manual")
		}
	}
	if len(kindsOf[nil]) > 0 && OverridesAutoSync(c.out) {
		line(topic(nil), "manual, unless templatePatch or a generator's template turns auto-sync on")
	} else if len(kindsOf[nil]) > 0 {
		line(topic(nil), "manual")
	}
}

func (c *compiler) describeClass(class *rule.RolloutClass, canMix bool) string {
	text := "automatic"
	if len(class.Waves) > 0 {
		text += ": " + describeWaves(class.Waves)
	} else if len(c.manifest.Steps()) > 0 && !c.rulesGiveOrder() {
		text += ", in the manifest's steps"
	}
	text += describeConduct(class)
	if canMix && class.OnMixed == rule.MixedSplit {
		text += "; goes ahead of a manual change"
	}
	if class.DegradedGrace != "" && c.needsAgent {
		text += fmt.Sprintf("; fails after %s Degraded", class.DegradedGrace)
	} else if class.DegradedGrace != "" {
		text += fmt.Sprintf("; an apply that waits fails after %s Degraded", class.DegradedGrace)
	}
	return text
}

// describeCommits is empty unless a class inspects them, so that the summary of other rules stays as it is.
func (c *compiler) describeCommits() string {
	if !c.policy.Inspects() {
		return ""
	}
	var inspecting, whole []string
	for _, class := range c.policy.Classes {
		if class.Inspects() {
			inspecting = append(inspecting, class.Name)
		} else if slices.ContainsFunc(class.Changes, func(kind rule.Change) bool { return slices.Contains(rule.FileKinds, kind) }) {
			whole = append(whole, class.Name)
		}
	}
	text := "judged by their files, which the agent reads from Git"
	if len(whole) > 0 {
		text += fmt.Sprintf(", for %s; each is one change for %s", strings.Join(inspecting, " and "), strings.Join(whole, " and "))
	}
	return text
}

func (c *compiler) describeGuards() string {
	var parts []string
	for _, guard := range c.policy.Guards {
		for _, guarded := range guard.Hold {
			parts = append(parts, guarded.String())
		}
		if guard.MaxDeletions != nil {
			parts = append(parts, fmt.Sprintf("delete more than %d", *guard.MaxDeletions))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "manual if it would " + strings.Join(parts, ", or ")
}

func describeWaves(waves []rule.Wave) string {
	texts := make([]string, len(waves))
	for i, wave := range waves {
		texts[i] = describeWave(wave)
	}
	return strings.Join(texts, " -> ")
}

func describeWave(wave rule.Wave) string {
	var notes []string
	if wave.MaxUpdate.Holds() {
		notes = append(notes, "held")
	} else if wave.MaxUpdate != "" {
		notes = append(notes, string(wave.MaxUpdate)+" at a time")
	}
	if wave.Approval {
		notes = append(notes, "approval")
	}
	if wave.Soak != "" {
		notes = append(notes, "soak "+string(wave.Soak))
	}
	if len(wave.Checks) > 0 {
		notes = append(notes, "check "+strings.Join(wave.Checks, " and "))
	}
	if wave.MaxFailures.AllowsAny() {
		notes = append(notes, string(wave.MaxFailures)+" may fail")
	}
	if len(notes) == 0 {
		return wave.Name
	}
	return fmt.Sprintf("%s (%s)", wave.Name, strings.Join(notes, ", "))
}

func (c *compiler) describeDependencies() string {
	var parts []string
	if c.policy.AgentStarts {
		for _, dependency := range c.rules.Dependencies {
			parts = append(parts, describeDependency(dependency))
		}
		if c.declaresRequirements() {
			parts = append(parts, "each after its "+policy.DependsOnAnnotation)
		}
	} else if len(c.rules.Dependencies) > 0 {
		parts = append(parts, join(c.rules.Layers(), " -> ")+" -> the rest")
	}
	if c.tearsDownInReverse() {
		parts = append(parts, "deleted in reverse")
	}
	return strings.Join(parts, "; ")
}

func describeDependency(dependency rule.ApplicationDependency) string {
	text := dependency.Application.String() + " after " + join(dependency.Requires, " and ")
	if len(dependency.SameLabels) > 0 {
		text += " of the same " + strings.Join(dependency.SameLabels, " and ")
	}
	return text
}

func (c *compiler) describeTerminations() string {
	var parts []string
	for _, termination := range c.rules.Terminations {
		if termination.Timeout != "" {
			parts = append(parts, "end after "+string(termination.Timeout))
		}
		for _, resource := range termination.Resources {
			parts = append(parts, fmt.Sprintf("%s after %s %s", resource.ObjectPattern, resource.Timeout, resource.TimedStatus()))
		}
		if termination.Supersede {
			parts = append(parts, "give way to a newer change")
		}
	}
	if retrying := c.rules.retrying(); len(retrying) > 0 && retrying[0].Retry.Limit < 0 {
		parts = append(parts, "retry without limit")
	} else if len(retrying) > 0 {
		parts = append(parts, fmt.Sprintf("retry limit %d", retrying[0].Retry.Limit))
	}
	return strings.Join(parts, "; ")
}

func (c *compiler) describeDrift() string {
	drift := c.policy.Drift
	if drift == nil {
		return ""
	}
	var exceptions []string
	for _, exclusion := range drift.Exclude {
		text := exclusion.String()
		if len(exclusion.Labels) > 0 {
			text += " with " + rule.Selector{MatchLabels: exclusion.Labels}.String()
		}
		exceptions = append(exceptions, text)
	}
	for _, ignored := range drift.Ignore {
		fields := slices.Concat(ignored.JSONPointers, ignored.JQPathExpressions)
		for _, manager := range ignored.ManagedFieldsManagers {
			fields = append(fields, "fields of "+manager)
		}
		exceptions = append(exceptions, ignored.String()+" "+strings.Join(fields, " and "))
	}
	text := "repaired"
	if drift.Mode == rule.DriftWarn {
		text = "reported"
	}
	if len(exceptions) > 0 {
		text += ", except " + strings.Join(exceptions, ", ")
	}
	if !c.needsAgent {
		text += "; by self-heal, which reports no drift, ignores opt-out labels, and can run a Job again"
	}
	return text
}

func (c *compiler) describeEnforcer() string {
	switch {
	case c.policy.Observe:
		return "nobody; the argosync agent reports what it would do"
	case c.policy.AgentStarts:
		return string(policy.StarterAgent)
	case c.needsAgent:
		return fmt.Sprintf("%s, with syncs started by %s", policy.StarterAgent, policy.StarterOf(c.out))
	}
	return "Argo CD"
}

func join[T fmt.Stringer](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, separator)
}
