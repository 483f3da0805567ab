package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (c *compiler) checkApprovals() {
	for _, approval := range c.rules.Approvals {
		at := c.rules.PathOf(&approval)
		position, found := c.findWave(at, fmt.Sprintf("Approval %q", approval.Name), approval.Wave, "Remove the approval from its rules.")
		asksForIt := func(class rule.RolloutClass) bool {
			return class.IsAutomatic() && len(class.Waves) > 0 && class.Waves[position].Approval
		}
		if found && !slices.ContainsFunc(c.policy.Classes, asksForIt) {
			c.problems.Warnf(at, "Approval has no effect",
				"No automatic class has approval = true in wave %q, and approval %q releases no held change. Remove it, or set approval = true.", approval.Wave, approval.Name)
		}
	}
	c.problems = append(c.problems, rule.ApprovalsOf(c.rules.Approvals, func(string) []rule.Artifact { return c.literalSources() }).Check(c.rules.PathOf)...)
}

// literalSources returns the sources that every Application has, or nil if the generators have a say in them.
func (c *compiler) literalSources() []rule.Artifact {
	if c.manifest.Text("spec", "templatePatch") != "" {
		return nil
	}
	var sources []rule.Artifact
	for _, s := range c.manifest.Sources() {
		origin := rule.Origin{RepoURL: s.Text("repoURL"), Chart: s.Text("chart")}
		if strings.Contains(origin.RepoURL+origin.Chart, "{{") {
			return nil
		}
		sources = append(sources, rule.Artifact{Origin: origin, Revision: s.Text("targetRevision")})
	}
	return sources
}

func (c *compiler) describeApprovals(line func(topic, detail string)) {
	for _, approval := range c.policy.Approvals {
		text := fmt.Sprintf("%s may go to %s: %s", strings.TrimSpace(approval.Source+" "+strings.Join(approval.Revisions, ", ")), approval.Wave, approval.Reason)
		line("approval "+approval.Name, strings.TrimSuffix(text, ": "))
	}
}
