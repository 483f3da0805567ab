package compile

import (
	"fmt"
	"strings"
)

func (c *compiler) checkFreezes() {
	for _, freeze := range c.rules.Freezes {
		at := c.rules.PathOf(&freeze)
		if !c.policy.AgentStarts {
			c.problems.Warnf(at, "Freeze has no effect",
				"Freeze %q stops the syncs that the agent starts, and people start all of this target's. Remove it, or set enforcement = \"agent\" to have it stop releases.", freeze.Name)
		}
		for _, name := range freeze.Waves {
			c.findWave(at, fmt.Sprintf("Freeze %q", freeze.Name), name, "Remove waves from the freeze.")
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
