package git

// ForgetFailures stands in for the few seconds after which a failed fetch is tried again. It keeps what is refused for longer.
func (c *Cache) ForgetFailures() {
	for _, r := range c.repositories {
		for key, f := range r.failures {
			f.until = f.until.Add(-failureLasts)
			r.failures[key] = f
		}
	}
}
