package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// liftedRuleName names the rule that a manifest's syncPolicy.terminate becomes.
const liftedRuleName = "syncPolicy.terminate"

var terminateField = []string{"spec", "syncPolicy", "terminate"}

// liftTerminate turns the proposed field into a rule. Argo CD would drop it without a word.
func (c *compiler) liftTerminate() {
	template, at := c.manifest.Template(), c.inTemplate(terminateField...)
	written := template.Get(terminateField...)
	template.Delete(terminateField...)
	if patchReach(c.manifest.Text("spec", "templatePatch"), terminateField) == sets && strings.Contains(c.manifest.Text("spec", "templatePatch"), "terminate") {
		c.problems.Errorf(problem.At("manifest", "spec", "templatePatch"), "terminate does nothing here",
			"Argo CD drops syncPolicy.terminate from a patch. Move it to the template, or write a termination rule.")
	}
	if written == nil {
		return
	}
	if policy.TextOf(c.manifest) != "" {
		c.problems.Errorf(at, "Manifest is already compiled",
			"Compiling this field alone would drop the rules in the manifest's %s. Compile it together with those rules.", policy.Annotation)
		return
	}
	spec := document.Document{"terminate": written}.Object("terminate").Clone()
	if spec == nil {
		c.problems.Errorf(at, "Wrong type", "This is %s. Write an object with timeout or resources here.", problem.TypeOf(written))
		return
	}
	spec["resources"] = timedResources(spec)
	delete(spec, "resource")
	lifted, problems := rule.FromObject(map[string]any{
		"apiVersion": rule.APIVersion, "kind": string(rule.KindTerminationRule),
		"metadata": map[string]any{"name": liftedRuleName}, "spec": map[string]any(spec),
	})
	for _, p := range problems {
		p.Path = slices.Concat(at, p.Path[1:]) // The field stands where a rule has spec.
		c.problems = append(c.problems, p)
	}
	if termination, ok := lifted.(*rule.TerminationRule); ok {
		c.rules.all = append(c.rules.all, termination)
		c.rules.Terminations = append(c.rules.Terminations, *termination)
		c.policy.Displaced.Terminate = written
		c.checkRetries()
		c.checkTimeouts()
	}
}

// timedResources reads both proposed spellings: resource with status, and resources with health.
func timedResources(spec document.Document) []any {
	var items []any
	for _, key := range []string{"resource", "resources"} {
		if list, isList := spec[key].([]any); isList {
			items = append(items, list...)
		} else if spec[key] != nil {
			items = append(items, spec[key])
		}
	}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		if health, found := fields["health"]; found && fields["status"] == nil {
			fields["status"] = health
			delete(fields, "health")
		}
		if version, found := fields["apiVersion"].(string); found && fields["group"] == nil {
			if group, _, isGrouped := strings.Cut(version, "/"); isGrouped {
				fields["group"] = group
			}
			delete(fields, "apiVersion")
		}
	}
	return items
}

func (c *compiler) terminationNeeds() []need {
	var needs []need
	for _, termination := range c.rules.Terminations {
		if termination.HasTimeouts() || termination.Supersede {
			// RollingSync restarts or abandons a sync that someone else ends.
			toStart := c.willHaveSteps() && c.isAutomatic()
			needs = append(needs, need{c.rules.PathOf(&termination), fmt.Sprintf("Termination rule %q ends running syncs", termination.Name), toStart})
		}
	}
	return needs
}

func (s RuleSet) retrying() []rule.TerminationRule {
	return slices.DeleteFunc(slices.Clone(s.Terminations), func(t rule.TerminationRule) bool { return t.Retry == nil })
}

func (c *compiler) checkRetries() {
	retrying := c.rules.retrying()
	for _, termination := range retrying {
		if !document.Equal(termination.Retry, retrying[0].Retry) {
			c.problems.Errorf(c.rules.PathOf(&termination), "Conflicting retries",
				"Termination rules %q and %q set retry differently, and an Application has one. Keep it in one rule.", retrying[0].Name, termination.Name)
		}
	}
}

// checkTimeouts finds a resource's timeout that the overall one of another rule cuts short.
func (c *compiler) checkTimeouts() {
	var shortest rule.TerminationRule
	for _, termination := range c.rules.Terminations {
		if termination.Timeout != "" && (shortest.Timeout == "" || termination.Timeout.Value() < shortest.Timeout.Value()) {
			shortest = termination
		}
	}
	for _, termination := range c.rules.Terminations {
		for _, resource := range termination.Resources {
			if shortest.Timeout != "" && termination.Name != shortest.Name && resource.Timeout.Value() >= shortest.Timeout.Value() {
				c.problems.Warnf(c.rules.PathOf(&termination), "Timeout is unreachable",
					"Rule %q ends the whole sync after %s, before %s reaches the %s of rule %q. Shorten this timeout or lengthen the overall one.",
					shortest.Name, shortest.Timeout, resource.ObjectPattern, resource.Timeout, termination.Name)
			}
		}
	}
}

func (c *compiler) lowerRetry() {
	retrying := c.rules.retrying()
	if len(retrying) == 0 {
		return
	}
	retry := retrying[0].Retry
	c.own(retry.Limit, "spec", "syncPolicy", "retry", "limit")
	if retry.Backoff != nil {
		c.own(retry.Backoff, "spec", "syncPolicy", "retry", "backoff")
	}
}
