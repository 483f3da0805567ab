package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (c *compiler) checkApprovals() {
	var known []string
	for _, wave := range c.policy.Waves() {
		known = append(known, wave.Name)
	}
	for _, approval := range c.rules.Approvals {
		at, position := c.rules.PathOf(&approval), slices.Index(known, approval.Wave)
		asksForIt := func(class rule.RolloutClass) bool {
			return class.IsAutomatic() && len(class.Waves) > 0 && class.Waves[position].Approval
		}
		switch {
		case len(known) == 0:
			c.problems.Errorf(at, "Unknown wave", "Approval %q names the wave %q, and this target has no waves. Remove the approval from its rules.", approval.Name, approval.Wave)
		case position < 0:
			c.problems.Errorf(at, "Unknown wave", "Approval %q names the wave %q, which this target does not have. %s", approval.Name, approval.Wave, problem.Suggest(approval.Wave, known))
		case !slices.ContainsFunc(c.policy.Classes, asksForIt):
			c.problems.Warnf(at, "Approval has no effect",
				"No automatic class has approval = true in wave %q, and approval %q releases no held change. Remove it, or set approval = true.", approval.Wave, approval.Name)
		}
	}
}

func (c *compiler) describeApprovals(line func(topic, detail string)) {
	for _, approval := range c.policy.Approvals {
		text := fmt.Sprintf("%s may go to %s: %s", strings.Join(approval.Revisions, ", "), approval.Wave, approval.Reason)
		line("approval "+approval.Name, strings.TrimSuffix(text, ": "))
	}
}
