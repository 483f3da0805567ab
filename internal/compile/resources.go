package compile

func (c *compiler) lowerResourceDependencies() {
	for _, dependency := range c.rules.resources {
		c.problems.Errorf(c.rules.pathOf(&dependency), "Unsupported rule",
			"This release cannot enforce resource dependency %q. Set sync-wave annotations on the objects instead.", dependency.Name)
	}
}

func (c *compiler) describeResourceDependencies() string { return "" }
