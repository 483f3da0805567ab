package compile

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (c *compiler) removalNeeds() []need {
	var needs []need
	for _, class := range c.rules.Classes {
		if class.SpeaksOfRemovals() && c.manifest.IsSet() {
			needs = append(needs, need{c.rules.PathOf(&class), fmt.Sprintf("Class %q governs removals", class.Name), true})
		}
	}
	return needs
}

// lowerRemovals takes the deletion of a set's Applications from Argo CD wherever the agent starts their syncs.
// A manifest that says applicationsSync itself has made a choice, which a class for any change does not overrule.
func (c *compiler) lowerRemovals() {
	if !c.manifest.IsSet() || !c.policy.AgentStarts {
		return
	}
	at, written := problem.At("manifest").Key(policy.ApplicationsSyncField...), c.manifest.Text(policy.ApplicationsSyncField...)
	class := c.policy.ClassFor(rule.ChangeRemove)
	isAskedFor := class != nil && class.SpeaksOfRemovals()
	switch {
	case written == policy.SyncAndDelete && !c.Protected && isAskedFor:
		c.problems.Errorf(at, "Removals would pass the rules",
			"Class %q governs removals, and under \"sync\" Argo CD deletes an Application as soon as it is no longer generated. Remove applicationsSync.", class.Name)
		return
	case written == policy.SyncAndDelete && !c.Protected:
		c.problems.Warnf(at, "Removals pass the rules",
			"Under \"sync\", Argo CD deletes an Application as soon as it is no longer generated, past any pause, guard or approval. Remove applicationsSync to have the agent govern that.")
		return
	case written != "" && written != policy.SyncAndDelete && written != policy.CreateAndUpdate:
		return // checkOverrides refuses it.
	}
	c.policy.AgentRemoves, c.policy.Displaced.ApplicationsSync = true, written
	c.policy.HoldsRemovals = c.Protected || written == policy.CreateAndUpdate && !isAskedFor
	c.out.Set(policy.CreateAndUpdate, policy.ApplicationsSyncField...)
	c.checkProbes()
	for _, other := range c.rules.Classes {
		if other.HasRemovalSettings() && other.Name != class.Name {
			c.problems.Errorf(c.rules.PathOf(&other), "Unused removal settings",
				"Class %q covers removals, so removal_grace and max_removals of class %q would have no effect. Move them.", class.Name, other.Name)
		}
	}
}

// checkProbes makes sure that the set's controller wipes the annotations which tell whether it still generates an Application.
func (c *compiler) checkProbes() {
	for _, key := range []string{policy.ProbeAnnotation, policy.DrainAnnotation} {
		if slices.Contains(c.out.Texts("spec", "preservedFields", "annotations"), key) {
			c.problems.Errorf(problem.At("manifest", "spec", "preservedFields", "annotations"), "Annotation of argosync is preserved",
				"An Application that keeps %s counts as no longer generated. Remove it from this list.", key)
		}
		if c.out.Template().Annotation(key) != "" {
			c.problems.Errorf(c.inTemplate("metadata", "annotations", key), "Annotation of argosync is in the template",
				"An Application that keeps %s counts as no longer generated. Remove it.", key)
		}
	}
}

// protect applies to any set, with rules or without.
func (c *compiler) protect() {
	if !c.Protected || !c.manifest.IsSet() {
		return
	}
	if compiled, err := policy.Decode(policy.TextOf(c.out)); err == nil && compiled.AgentRemoves && !compiled.HoldsRemovals { // It has come without its rules.
		compiled.HoldsRemovals = true
		c.out.Template().Set(compiled.Encode(), "metadata", "annotations", policy.Annotation)
	}
	switch c.out.Text(policy.ApplicationsSyncField...) {
	case "", policy.SyncAndDelete:
		c.out.Set(policy.CreateAndUpdate, policy.ApplicationsSyncField...)
	case "create-delete":
		c.out.Set("create-only", policy.ApplicationsSyncField...)
	}
}

// describeRemovals is empty for a target whose syncs are not the agent's, since it has no rule about them.
func (c *compiler) describeRemovals() string {
	class := c.policy.ClassFor(rule.ChangeRemove)
	switch {
	case !c.policy.AgentSyncs() || !c.manifest.IsSet():
		return ""
	case !c.policy.AgentRemoves:
		return "by Argo CD, at once"
	case class == nil || !class.IsAutomatic():
		return "manual"
	}
	text := "automatic after " + string(class.GraceOfRemovals())
	if class.HasWaves() {
		text += ": " + describeWaves(wavesOfRemovals(class))
	}
	if limit := class.LimitOfRemovals(); limit != "100%" {
		text += fmt.Sprintf("; manual if over %s go at once", limit)
	}
	return text
}

// wavesOfRemovals leaves out the settings that judge a deployment.
func wavesOfRemovals(class *rule.RolloutClass) []rule.Wave {
	waves := slices.Clone(class.Waves)
	for i := range waves {
		waves[i].Checks, waves[i].MaxFailures = nil, ""
	}
	return waves
}
