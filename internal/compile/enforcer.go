package compile

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// need is one feature that Argo CD cannot provide alone.
type need struct {
	at   problem.Path
	what string
	// toStart is set where the agent must start the syncs, and not only watch them.
	toStart bool
}

// assignEnforcers decides what falls to the agent, and fills in the policy.
func (c *compiler) assignEnforcers() {
	needs := slices.Concat(c.classNeeds(), c.removalNeeds(), c.guardNeeds(), c.freezeNeeds(), c.dependencyNeeds(), c.stepNeeds(), c.terminationNeeds(), c.driftNeeds())
	if c.Enforcement == Native {
		for _, n := range needs {
			c.problems.Errorf(n.at, "Rule needs the agent",
				"%s, which Argo CD cannot do alone. Remove that, or install the agent and set enforcement = \"auto\".", n.what)
		}
	}
	forced := c.Enforcement == Agent || c.Enforcement == Observe
	c.needsAgent = forced || len(needs) > 0
	c.policy.AgentStarts = forced || slices.ContainsFunc(needs, func(n need) bool { return n.toStart })
	c.policy.Observe = c.Enforcement == Observe
	c.policy.Prune = c.automation().Bool("prune")
	c.policy.AllowEmpty = c.automation().Bool("allowEmpty")
	c.policy.Classes = c.classesInEffect()
	c.policy.Dependencies = c.rules.Dependencies
	c.policy.Terminations = c.rules.Terminations
	c.policy.Guards = c.rules.Guards
	c.policy.Checks = c.rules.NamedChecks()
	c.policy.Freezes = c.rules.Freezes
	c.policy.Approvals = c.rules.Approvals
	c.policy.Drift = c.driftInEffect()
}

// manifestClassName names the class and the drift policy that stand for a manifest's own settings.
const manifestClassName = "from-manifest"

// classesInEffect adds what the manifest implies: its automation if no class says
// otherwise, and its RollingSync steps if no rule gives an order.
func (c *compiler) classesInEffect() []rule.RolloutClass {
	classes := slices.Clone(c.rules.Classes)
	if len(classes) == 0 && policy.StarterOf(c.manifest) != policy.StarterPeople {
		classes = []rule.RolloutClass{{Meta: rule.Meta{Name: manifestClassName}, Changes: []rule.Change{rule.ChangeAny}}}
	}
	if c.policy.AgentStarts && !c.rulesGiveOrder() {
		for i := range classes {
			classes[i].Waves = c.wavesFromSteps()
		}
	}
	return classes
}

func (c *compiler) rulesGiveOrder() bool {
	return c.rules.ClassWithWaves() != nil || slices.ContainsFunc(c.rules.Dependencies, func(d rule.ApplicationDependency) bool {
		return slices.ContainsFunc(d.Requires, rule.Requirement.IsLocal)
	})
}

func (c *compiler) willHaveSteps() bool { return c.rulesGiveOrder() || len(c.manifest.Steps()) > 0 }

// isAutomatic reports whether any change ships without a person's sync.
func (c *compiler) isAutomatic() bool {
	if len(c.rules.Classes) == 0 {
		return policy.StarterOf(c.manifest) != policy.StarterPeople
	}
	return slices.ContainsFunc(c.rules.Classes, func(class rule.RolloutClass) bool { return class.IsAutomatic() })
}

// automation returns the manifest's automated block if it counts. One with enabled: false counts,
// without that key, once a class makes the target automatic.
func (c *compiler) automation() document.Document {
	automated := c.manifest.Template().Object(automatedField...).Clone()
	if automated["enabled"] != false {
		return automated
	}
	if len(c.rules.Classes) == 0 || !c.isAutomatic() {
		return nil
	}
	delete(automated, "enabled")
	return automated
}

func (c *compiler) classNeeds() []need {
	var needs []need
	for _, class := range c.rules.Classes {
		add := func(format string, args ...any) {
			needs = append(needs, need{c.rules.PathOf(&class), fmt.Sprintf("Class %q ", class.Name) + fmt.Sprintf(format, args...), true})
		}
		if !class.IsAutomatic() {
			continue
		}
		switch {
		case class.Inspects():
			add("judges a commit by its files")
		case len(c.rules.Classes) > 1 || !slices.Contains(class.Changes, rule.ChangeAny):
			add("tells kinds of change apart")
		case slices.Contains(class.Changes, rule.ChangeRender):
			add("tells a render change from drift")
		}
		if !c.manifest.IsSet() && len(class.Waves) > 0 {
			add("puts a standalone Application in a wave")
		}
		if len(class.GroupBy) > 0 {
			add("rolls out each group by itself")
		}
		if class.OnFailure == rule.FailureRollback {
			add("rolls back a failure")
		}
		if class.OnNewer == rule.NewerFinish {
			add("finishes a revision before it takes a newer one")
		}
		for _, wave := range class.Waves {
			if len(wave.Checks) > 0 {
				add("checks wave %q", wave.Name)
			}
			if wave.MaxFailures.AllowsAny() {
				add("lets wave %q pass with failures", wave.Name)
			}
			if wave.Soak != "" {
				add("soaks wave %q", wave.Name)
			}
			if wave.Approval {
				add("waits for approval of wave %q", wave.Name)
			}
			if !rollingSyncCanSelect(wave.Selector) {
				add("selects wave %q with Exists or DoesNotExist", wave.Name)
			}
		}
	}
	return needs
}

func (c *compiler) guardNeeds() []need {
	var needs []need
	for _, guard := range c.rules.Guards {
		if c.isAutomatic() || OverridesAutoSync(c.manifest) {
			needs = append(needs, need{c.rules.PathOf(&guard), fmt.Sprintf("Guard %q judges each change before it ships", guard.Name), true})
		}
	}
	return needs
}

func (c *compiler) freezeNeeds() []need {
	var needs []need
	for _, freeze := range c.rules.Freezes {
		if c.isAutomatic() || OverridesAutoSync(c.manifest) {
			needs = append(needs, need{c.rules.PathOf(&freeze), fmt.Sprintf("Freeze %q stops rollouts for a time", freeze.Name), true})
		}
	}
	return needs
}

func (c *compiler) dependencyNeeds() []need {
	var needs []need
	if c.declaresRequirements() {
		at := c.inTemplate("metadata", "annotations", policy.DependsOnAnnotation)
		needs = append(needs, need{at, "The annotation " + policy.DependsOnAnnotation + " makes Applications wait for others", true})
	}
	for _, dependency := range c.rules.Dependencies {
		add := func(what string) {
			needs = append(needs, need{c.rules.PathOf(&dependency), fmt.Sprintf("Dependency %q %s", dependency.Name, what), true})
		}
		if len(dependency.SameLabels) > 0 {
			add("is scoped by same_labels")
		}
		if c.rules.ClassWithWaves() != nil {
			add("is combined with waves")
		}
		for _, requirement := range dependency.Requires {
			if !requirement.IsLocal() {
				add("requires " + requirement.String())
			}
		}
		if !selectsAsRollingSync(dependency) {
			add("selects with Exists or DoesNotExist")
		}
	}
	return needs
}
