package compile

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// findWave returns the position of a wave that a rule names, and reports an error if there is none.
// It goes by the waves in effect, which may be the manifest's steps.
func (c *compiler) findWave(at problem.Path, namedBy, name, fixWithoutWaves string) (position int, found bool) {
	var known []string
	for _, wave := range c.policy.Waves() {
		known = append(known, wave.Name)
	}
	position = slices.Index(known, name)
	switch {
	case len(known) == 0:
		c.problems.Errorf(at, "Unknown wave", "%s names the wave %q, and this target has no waves. %s", namedBy, name, fixWithoutWaves)
	case position < 0:
		c.problems.Errorf(at, "Unknown wave", "%s names the wave %q, which this target does not have. %s", namedBy, name, problem.Suggest(name, known))
	}
	return position, position >= 0
}
