package compile

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (c *compiler) checkGroups() {
	first := c.rules.ClassWithWaves()
	for _, class := range c.rules.Classes {
		if len(class.Waves) > 0 && !slices.Equal(class.GroupBy, first.GroupBy) {
			c.problems.Errorf(c.rules.PathOf(&class), "Classes have different groups",
				"Class %q groups by %q, and class %q by %q. Give every class that has waves the same group_by.", first.Name, first.GroupBy, class.Name, class.GroupBy)
		}
	}
}

// checkFinishing makes sure that each class which finishes gets a revision, and can finish it.
func (c *compiler) checkFinishing() {
	inputs, known := c.inputs()
	if !known { // Any repository may be followed.
		inputs = []input{{kinds: []rule.Change{rule.ChangeManifests, rule.ChangeValues}, together: true, isCommit: true}}
	}
	for _, class := range c.rules.Classes {
		if !class.Finishes() {
			continue
		}
		getsOne := false
		for _, in := range inputs {
			claimants := c.claimantsOfRevision(in)
			if !slices.ContainsFunc(claimants, func(claimant *rule.RolloutClass) bool { return claimant.Name == class.Name }) {
				continue
			}
			getsOne = true
			restarting := slices.IndexFunc(claimants, func(claimant *rule.RolloutClass) bool { return !claimant.Finishes() })
			if in.isCommit && c.policy.Inspects() && restarting >= 0 {
				c.problems.Errorf(c.rules.PathOf(&class), "Classes that share a commit must all finish",
					"A wave deploys all the automatic files of one commit. Class %q would stay with that commit, and class %q would take a newer one. "+
						"Give both waves and on_newer = \"finish\", or neither on_newer.", class.Name, claimants[restarting].Name)
				break
			}
		}
		if known && !getsOne {
			c.problems.Errorf(c.rules.PathOf(&class), "No revision to finish",
				"Class %q can finish only a chart version or a commit, and %s, which it does not get. Claim that kind, or remove on_newer.", class.Name, describeInputs(inputs))
		}
	}
}

// claimantsOfRevision lists the classes that a new revision of an input may go to. It is empty for inline settings.
func (c *compiler) claimantsOfRevision(in input) (classes []*rule.RolloutClass) {
	if in.isCommit && c.policy.Inspects() {
		return c.policy.FileClaimants(in.kinds)
	}
	for _, kind := range in.kinds {
		if class := c.policy.ClassFor(kind); class != nil && in.together {
			classes = append(classes, class)
		}
	}
	return classes
}

// checkManualClasses warns about settings that only a release obeys, where the agent cannot start one.
func (c *compiler) checkManualClasses() {
	paces := func(wave rule.Wave) bool { return wave.Approval || wave.Soak != "" || wave.MaxUpdate != "" }
	for _, class := range c.rules.Classes {
		if !c.policy.AgentStarts && !class.IsAutomatic() && (handlesFailures(class) || slices.ContainsFunc(class.Waves, paces)) {
			c.problems.Warnf(c.rules.PathOf(&class), "Wave settings have no effect",
				"Class %q is manual, so its settings apply only to `argosync release`, which needs the agent to start the syncs. "+
					"A person's sync is never gated. Set enforcement = \"agent\", or remove the settings.", class.Name)
		}
	}
}

// handlesFailures reports whether the class says how a failure is found, or what it stops.
func handlesFailures(class rule.RolloutClass) bool {
	return len(class.GroupBy) > 0 || class.OnFailure == rule.FailureRollback ||
		slices.ContainsFunc(class.Waves, func(wave rule.Wave) bool { return len(wave.Checks) > 0 || wave.MaxFailures.AllowsAny() })
}

// describeReleases leaves out a manual class that has only waves, since its summary is in Terraform's state already.
func (c *compiler) describeReleases(line func(topic, detail string)) {
	for _, class := range c.policy.Classes {
		if !c.policy.AgentStarts || class.IsAutomatic() || !handlesFailures(class) {
			continue
		}
		text := "all at once"
		if len(class.Waves) > 0 {
			text = describeWaves(class.Waves)
		}
		line("release of "+class.Name, text+describeConduct(&class))
	}
}

// describeConduct continues the class's line of the summary.
func describeConduct(class *rule.RolloutClass) (text string) {
	if len(class.GroupBy) > 0 {
		text += "; each " + strings.Join(class.GroupBy, " and ") + " by itself"
	}
	if class.OnFailure == rule.FailureRollback {
		text += "; rolls back a failure"
	}
	if class.OnNewer == rule.NewerFinish && class.IsAutomatic() {
		text += "; finishes a revision before a newer one"
	}
	return text
}
