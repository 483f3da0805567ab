// Package compile lowers rules into the fields that Argo CD obeys, and into a policy for the agent
// where Argo CD has none. The same input gives the same bytes, in whatever order the rules come.
//
// Problem paths start at "manifest", "rules", "labels" or "enforcement".
//
// It is pure, and may import order, policy, rule, manifest, graph and problem. It knows nothing of the live fleet.
package compile

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Enforcement says who may enforce the rules.
type Enforcement string

// The ways to enforce. Unset means Auto.
const (
	// Auto uses the agent only where a rule needs it.
	Auto Enforcement = "auto"
	// Native fails where a rule needs the agent.
	Native Enforcement = "native"
	// Agent makes the agent start every automatic sync.
	Agent Enforcement = "agent"
	// Observe changes no behaviour, and has the agent report what it would do.
	Observe Enforcement = "observe"
)

// Enforcements lists the valid values.
var Enforcements = []Enforcement{Auto, Native, Agent, Observe}

// Options are the settings of a target beside its manifest and rules.
type Options struct {
	// Labels go onto the template, for selectors to match. Values may be template expressions.
	Labels      map[string]string
	Enforcement Enforcement
	// Protected keeps every Application of a set from being deleted unless a person asks for that.
	Protected bool
	// Kinds are the kinds that the manifest may have. Unset allows a set or an Application.
	Kinds []string
}

// Input is a target as Terraform holds it.
type Input struct {
	Manifest string
	// Rules are rule JSON.
	Rules []string
	Options
}

// Result is a compiled target.
type Result struct {
	// Document is the whole object to write.
	Document document.Document
	// Patch is YAML of only what the rules change.
	Patch string
	// Summary is the policy in a few plain lines.
	Summary    string
	NeedsAgent bool
	Starter    policy.Starter

	Rules RuleSet
	// StopsDeletions is true if the rules or the protection rely on Argo CD to delete none of the set's Applications.
	StopsDeletions bool
	observes       bool
}

// Compile parses and compiles a target. The result is nil if any problem is an error.
func Compile(input Input) (*Result, problem.List) {
	var problems problem.List
	manifest, manifestProblems := document.Parse(input.Manifest)
	problems.Nest(problem.At("manifest"), manifestProblems)
	rules := make([]rule.Rule, len(input.Rules))
	for i, text := range input.Rules {
		parsed, ruleProblems := rule.Parse(text)
		if ruleProblems.HasError() { // The rule's own resource has shown its warnings.
			problems.Nest(problem.At("rules").Index(i), ruleProblems)
		}
		rules[i] = parsed
	}
	return run(manifest, rules, input.Options, problems)
}

// Target compiles a parsed manifest, which it does not change, under valid rules.
func Target(manifest document.Document, rules []rule.Rule, options Options) (*Result, problem.List) {
	return run(manifest, rules, options, nil)
}

// CheckRules finds what is wrong with the options and with valid rules together, whatever their target.
func CheckRules(rules []rule.Rule, options Options) problem.List {
	c := &compiler{Options: options}
	c.checkOptions()
	c.collectRules(rules)
	g, _ := c.rules.resourceGraph()
	_, cycles := g.Depths(nil)
	c.reportResourceCycles(cycles)
	return c.problems.Sorted()
}

// compiler carries one compilation. Each lowering reads manifest and writes out.
type compiler struct {
	Options
	manifest     document.Document
	out          document.Document
	rules        RuleSet
	appliesRules bool
	// policy holds the rules in effect: the user's, and those that the manifest implies.
	policy     policy.Policy
	needsAgent bool
	// owned lists the template's fields that the rules rely on.
	owned    [][]string
	problems problem.List
}

func run(manifest document.Document, rules []rule.Rule, options Options, problems problem.List) (*Result, problem.List) {
	c := &compiler{Options: options, problems: problems, policy: policy.Policy{Version: policy.Version}}
	c.checkOptions()
	c.collectRules(rules)
	if manifest != nil && c.readManifest(manifest) {
		c.checkRulesFitTarget()
		c.checkSelfRequirements()
	}
	if c.problems.HasError() {
		return nil, c.problems.Sorted()
	}

	c.lowerLabels()
	c.checkSelectedLabels()
	if c.appliesRules = c.hasRules(); c.appliesRules {
		c.assignEnforcers()
		c.checkFreezes()
		c.checkApprovals()
		c.checkManualClasses()
		c.checkNeededLabels()
		c.checkFinishing()
		c.checkHydrator()
		if c.Enforcement != Observe {
			c.lowerRollout()
			c.lowerRetry()
			c.lowerDrift()
			c.lowerResourceDependencies()
			c.lowerRemovals()
		}
		c.writePolicy()
	}
	c.protect()
	c.checkPlugin()
	c.checkOverrides()
	if c.problems.HasError() {
		return nil, c.problems.Sorted()
	}
	c.checkClassesFitSources()
	c.problems.Nest(c.inTemplate(), CheckSize(c.out.Template()))
	return &Result{
		Document:       c.out,
		Patch:          patchBetween(manifest, c.out),
		Summary:        c.summary(),
		NeedsAgent:     policy.TextOf(c.out) != "",
		Starter:        policy.StarterOf(c.out),
		Rules:          c.rules,
		StopsDeletions: c.Protected && c.out.IsSet() || policy.RemoverOf(c.out) == policy.RemoverAgent,
		observes:       c.Enforcement == Observe,
	}, c.problems.Sorted()
}

func (c *compiler) checkOptions() {
	c.Enforcement = cmp.Or(c.Enforcement, Auto)
	if !slices.Contains(Enforcements, c.Enforcement) {
		c.problems.Errorf(problem.At("enforcement"), "Invalid enforcement",
			"%q is not a way to enforce rules. %s", c.Enforcement, problem.Suggest(c.Enforcement, Enforcements))
	}
	if len(c.Kinds) == 0 {
		c.Kinds = []string{document.KindApplicationSet, document.KindApplication}
	}
	c.checkLabels()
}

// hasRules is false for a document that argosync should pass through, such as its own output.
func (c *compiler) hasRules() bool {
	if len(c.rules.all) > 0 {
		return true
	}
	return policy.TextOf(c.out) == "" && (c.declaresRequirements() || c.Enforcement == Agent || c.Enforcement == Observe)
}

// own sets a field of the template, or removes it if value is nil, and marks it as relied on.
func (c *compiler) own(value any, keys ...string) {
	c.relyOn(keys...)
	if value == nil {
		c.out.Template().Delete(keys...)
	} else {
		c.out.Template().Set(value, keys...)
	}
}

// ownItems adds to a list of the template, and marks the list as relied on.
func (c *compiler) ownItems(values []any, keys ...string) {
	c.relyOn(keys...)
	c.out.Template().AppendAll(values, keys...)
}

func (c *compiler) relyOn(keys ...string) { c.owned = append(c.owned, keys) }

// inTemplate returns the problem path of a field of the manifest's template.
func (c *compiler) inTemplate(keys ...string) problem.Path {
	return slices.Concat(problem.At("manifest"), c.manifest.TemplatePath()).Key(keys...)
}

const maxAnnotationBytes = 256 << 10

func (c *compiler) writePolicy() {
	if !c.needsAgent {
		return
	}
	c.recordDisplaced()
	c.out.Template().Set(c.policy.Encode(), "metadata", "annotations", policy.Annotation)
	// A set that is over the limit would be accepted, and then fail to write its Applications.
	size := 0
	for key, value := range c.out.Template().TextMap("metadata", "annotations") {
		size += len(key) + len(value)
	}
	if size > maxAnnotationBytes {
		c.problems.Errorf(problem.At("rules"), "Policy is too large",
			"With the policy, an Application's annotations take %d KiB, and Kubernetes allows %d KiB. Use fewer rules, or split the target.", size>>10, maxAnnotationBytes>>10)
	}
	if c.out.IsSet() {
		c.out.Append(policy.StatusAnnotation, "spec", "preservedFields", "annotations")
	}
}
