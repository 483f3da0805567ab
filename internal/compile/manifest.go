package compile

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var automatedField = []string{"spec", "syncPolicy", "automated"}

// readManifest checks the manifest and sets c.manifest to what its author meant: without the
// traces of an earlier compilation, and with the proposed terminate field lifted into a rule.
func (c *compiler) readManifest(manifest document.Document) bool {
	c.manifest = manifest.Clone()
	if len(c.rules.all) > 0 {
		restored, err := Uncompile(manifest)
		if err != nil {
			c.problems.Errorf(c.inTemplate("metadata", "annotations", policy.Annotation), "Unreadable policy",
				"The manifest was compiled before, and %v. Upgrade argosync, or remove the annotation.", err)
			return false
		}
		c.manifest = restored
	}
	c.liftTerminate()
	problems := c.manifest.Check(c.Kinds...)
	c.problems.Nest(problem.At("manifest"), problems)
	if problems.HasError() {
		return false
	}
	c.out = c.manifest.Clone()
	c.checkEarlierEnforcement()

	const syncWave = "argocd.argoproj.io/sync-wave"
	if c.manifest.IsSet() && c.manifest.Template().Annotation(syncWave) != "" {
		c.problems.Warnf(c.inTemplate("metadata", "annotations", syncWave), "sync-wave does nothing here",
			"Sync waves order the objects that one Application deploys, and a set's Applications are not deployed by one. "+
				"To order them, use the waves of a rollout class, or an application dependency.")
	}
	for _, name := range literalRequirements(c.manifest.Template().Annotation(policy.DependsOnAnnotation)) {
		if !rule.IsObjectName(name) {
			c.problems.Errorf(c.inTemplate("metadata", "annotations", policy.DependsOnAnnotation), "Invalid name",
				"%q cannot name an Application. List lower-case names, or namespace/name, with commas between them.", name)
		}
	}
	if slices.Contains(c.manifest.Texts("spec", "preservedFields", "annotations"), policy.Annotation) {
		c.problems.Errorf(problem.At("manifest", "spec", "preservedFields", "annotations"), "Policy annotation is preserved",
			"Applications would keep their first %s for ever. Remove it from this list.", policy.Annotation)
	}
	return true
}

// checkEarlierEnforcement is for a compiled manifest that comes without its rules, and so keeps its policy.
func (c *compiler) checkEarlierEnforcement() {
	text := policy.TextOf(c.manifest)
	if text == "" || c.Enforcement == Auto {
		return
	}
	earlier, err := policy.Decode(text)
	if err == nil && (c.Enforcement == Observe && earlier.Observe || c.Enforcement == Agent && earlier.AgentStarts && !earlier.Observe) {
		return
	}
	c.problems.Errorf(c.inTemplate("metadata", "annotations", policy.Annotation), "Manifest is already compiled",
		"Its policy was not compiled for the enforcement %q, and cannot change without its rules. Compile it together with them.", c.Enforcement)
}

// Uncompile returns a copy of a compiled document without its policy, and with the auto-sync,
// strategy and terminate fields that the policy displaced.
func Uncompile(compiled document.Document) (document.Document, error) {
	manifest := compiled.Clone()
	text := policy.TextOf(manifest)
	if text == "" {
		return manifest, nil
	}
	earlier, err := policy.Decode(text)
	if err != nil {
		return nil, err
	}
	template := manifest.Template()
	template.Delete("metadata", "annotations", policy.Annotation)
	template.DeleteIfEmpty("metadata", "annotations")
	// The compiler appends the key, so anywhere but last it is the author's.
	if preserved := manifest.Texts("spec", "preservedFields", "annotations"); len(preserved) > 0 && preserved[len(preserved)-1] == policy.StatusAnnotation {
		manifest.Set(preserved[:len(preserved)-1], "spec", "preservedFields", "annotations")
		manifest.DeleteIfEmpty("spec", "preservedFields", "annotations")
		manifest.DeleteIfEmpty("spec", "preservedFields")
	}
	if earlier.Displaced.Terminate != nil && template.Get(terminateField...) == nil {
		template.Set(earlier.Displaced.Terminate, terminateField...)
	}
	if earlier.Displaced.Automated != nil {
		template.Set(earlier.Displaced.Automated, automatedField...)
	}
	if earlier.AgentRemoves && manifest.Text(policy.ApplicationsSyncField...) == policy.CreateAndUpdate && earlier.Displaced.ApplicationsSync != policy.CreateAndUpdate {
		if manifest.Delete(policy.ApplicationsSyncField...); earlier.Displaced.ApplicationsSync != "" {
			manifest.Set(earlier.Displaced.ApplicationsSync, policy.ApplicationsSyncField...)
		}
		manifest.DeleteIfEmpty("spec", "syncPolicy")
	}
	if earlier.Displaced.Strategy != nil {
		manifest.Set(earlier.Displaced.Strategy, "spec", "strategy")
		manifest.DeleteIfEmpty("spec", "strategy")
	}
	return manifest, nil
}

// declaresRequirements reports whether Applications name their own requirements in an annotation.
func (c *compiler) declaresRequirements() bool {
	return c.manifest.Template().Annotation(policy.DependsOnAnnotation) != "" ||
		strings.Contains(c.manifest.Text("spec", "templatePatch"), policy.DependsOnAnnotation) ||
		slices.ContainsFunc(generatorTemplates(c.manifest), func(g generatorTemplate) bool { return g.template.Annotation(policy.DependsOnAnnotation) != "" })
}
