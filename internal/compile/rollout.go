package compile

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// lowerRollout writes the order as RollingSync steps, and leaves exactly one starter.
func (c *compiler) lowerRollout() {
	if len(c.rules.Classes)+len(c.rules.Dependencies) == 0 && !c.policy.AgentStarts {
		return
	}
	if c.rulesGiveOrder() && c.manifest.IsSet() {
		steps, _ := c.steps()
		c.out.Set("RollingSync", "spec", "strategy", "type")
		c.out.Set(steps, "spec", "strategy", "rollingSync", "steps")
	}
	if c.tearsDownInReverse() {
		c.out.Set("Reverse", "spec", "strategy", "deletionOrder")
	}

	switch automated := c.automation(); {
	case c.policy.AgentStarts || !c.isAutomatic():
		c.own(nil, automatedField...)
		closeSteps(c.out)
	case automated != nil:
		// Under steps, RollingSync switches auto-sync off itself, and reads prune from this block.
		c.own(automated, automatedField...)
	case len(c.out.Steps()) > 0:
		c.relyOn(automatedField...)
	default:
		c.own(document.Document{}, automatedField...)
	}
	c.warnAboutRollout()
}

func (c *compiler) tearsDownInReverse() bool {
	return slices.ContainsFunc(c.rules.Dependencies, func(d rule.ApplicationDependency) bool { return d.Teardown != "" })
}

func (c *compiler) recordDisplaced() {
	if before := c.manifest.Template().Get(automatedField...); !document.Equal(before, c.out.Template().Get(automatedField...)) {
		c.policy.Displaced.Automated = before
	}
	if before := c.manifest.Get("spec", "strategy"); !document.Equal(before, c.out.Get("spec", "strategy")) {
		if c.policy.Displaced.Strategy = before; before == nil {
			c.policy.Displaced.Strategy = map[string]any{}
		}
	}
}

func (c *compiler) warnAboutRollout() {
	if steps := c.manifest.Steps(); len(steps) > 0 && c.rulesGiveOrder() && !document.Equal(steps, c.out.Steps()) {
		c.problems.Warnf(problem.At("manifest", "spec", "strategy", "rollingSync"), "Steps are replaced",
			"The rules give the order, so the manifest's own %d steps are not used. Remove them from the manifest.", len(steps))
	}
	if policy.StarterOf(c.out) == policy.StarterRollingSync && !c.out.AutoSync().Bool("prune") {
		c.problems.Warnf(c.inTemplate(automatedField...), "RollingSync will not prune",
			"An object that is removed from Git stays, and its Application never turns Synced, which stalls the rollout. "+
				"Add syncPolicy.automated.prune: true to the template.")
	}
	tearsDown := c.tearsDownInReverse()
	for _, dependency := range c.rules.Dependencies {
		at := c.rules.PathOf(&dependency)
		if len(c.rules.Classes) == 0 && !c.isAutomatic() {
			c.problems.Warnf(at, "Nothing syncs automatically",
				"Dependency %q orders automatic syncs, and this target is manual. "+
					"Add syncPolicy.automated to the manifest, or a rollout class with changes = [\"any\"].", dependency.Name)
		}
		if tearsDown && !selectsAsRollingSync(dependency) {
			c.problems.Errorf(at, "Teardown cannot select this",
				"Argo CD deletes by RollingSync steps, which know only In and NotIn, and dependency %q uses Exists or DoesNotExist. List the values with In.", dependency.Name)
		}
		if dependency.Teardown != "" && slices.ContainsFunc(dependency.Requires, func(r rule.Requirement) bool { return !r.IsLocal() }) {
			c.problems.Errorf(at, "Teardown cannot leave the set",
				"Argo CD orders deletion within one set, and dependency %q requires something outside it. "+
					"Move that requirement to a dependency without teardown, and order the sets with depends_on.", dependency.Name)
		}
	}
}

// NeedsProgressiveSyncs reports whether the document relies on Argo CD's progressive syncs.
func (r *Result) NeedsProgressiveSyncs() bool {
	hasSteps := len(r.Document.Steps()) > 0
	return r.Starter == policy.StarterRollingSync ||
		hasSteps && (r.Document.AutoSync() != nil || r.Document.Text("spec", "strategy", "deletionOrder") == "Reverse")
}

// Guarded returns the document in a form that syncs nothing, whether progressive syncs are on or off.
func (r *Result) Guarded() document.Document {
	guarded := r.Document.Clone()
	guarded.Template().Delete(automatedField...)
	for _, generator := range generatorTemplates(guarded) {
		generator.template.Delete(automatedField...)
	}
	closeSteps(guarded)
	return guarded
}

// Grace is how long an apply lets an Application be Degraded. It cannot tell which class is at work, so it is the longest of theirs.
func (r *Result) Grace() time.Duration {
	if len(r.Rules.Classes) == 0 {
		return rule.DefaultDegradedGrace
	}
	longest := slices.MaxFunc(r.Rules.Classes, func(a, b rule.RolloutClass) int { return cmp.Compare(a.Grace(), b.Grace()) })
	return longest.Grace()
}
