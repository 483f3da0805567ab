package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// checkFreezes goes by the waves in effect, which may be the manifest's steps.
func (c *compiler) checkFreezes() {
	var known []string
	for _, wave := range c.policy.Waves() {
		known = append(known, wave.Name)
	}
	for _, freeze := range c.rules.Freezes {
		at := c.rules.PathOf(&freeze)
		if !c.policy.AgentStarts {
			c.problems.Warnf(at, "Freeze has no effect",
				"Freeze %q stops the syncs that the agent starts, and people start all of this target's. Remove it, or set enforcement = \"agent\" to have it stop releases.", freeze.Name)
		}
		for _, name := range freeze.Waves {
			if len(known) == 0 {
				c.problems.Errorf(at, "Unknown wave", "Freeze %q names the wave %q, and this target has no waves. Remove waves from the freeze.", freeze.Name, name)
			} else if !slices.Contains(known, name) {
				c.problems.Errorf(at, "Unknown wave", "Freeze %q names the wave %q, which this target does not have. %s", freeze.Name, name, problem.Suggest(name, known))
			}
		}
	}
}

func (c *compiler) describeFreezes(line func(topic, detail string)) {
	if !c.policy.AgentStarts {
		return
	}
	for _, freeze := range c.policy.Freezes {
		text := "no rollout"
		if len(freeze.Waves) > 0 {
			text += " in " + strings.Join(freeze.Waves, " or ")
		}
		text += fmt.Sprintf(" from %s until %s", freeze.From, freeze.Until)
		if freeze.Reason != "" {
			text += ": " + freeze.Reason
		}
		line("freeze "+freeze.Name, text)
	}
}
