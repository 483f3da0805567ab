package compile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (c *compiler) checkDriftModes() {
	for _, drift := range c.rules.Drifts {
		if first := c.rules.Drifts[0]; drift.Mode != first.Mode {
			c.problems.Errorf(c.rules.PathOf(&drift), "Conflicting drift modes",
				"Drift policy %q has mode %q, and %q has %q. Give both the same mode.", first.Name, first.Mode, drift.Name, drift.Mode)
		}
	}
}

// driftNeeds is empty where self-heal ships nothing that is held, and the user has asked for it: in the manifest, or by
// native enforcement. It is no default, since it deletes an object with Force and Replace, and runs a deleted Job again.
func (c *compiler) driftNeeds() []need {
	var needs []need
	for _, drift := range c.rules.Drifts {
		add := func(what string) {
			// RollingSync syncs drift away by itself.
			toStart := c.willHaveSteps() && c.isAutomatic()
			needs = append(needs, need{c.rules.PathOf(&drift), fmt.Sprintf("Drift policy %q %s", drift.Name, what), toStart})
		}
		switch {
		case drift.Mode == rule.DriftWarn:
			add("reports drift")
		case len(drift.Exclude) > 0:
			add("exempts objects")
		case c.willHaveSteps() || !c.isAutomatic():
			add("repairs drift while a change waits")
		case c.Enforcement != Native && !c.automation().Bool("selfHeal"):
			add("repairs drift without deleting anything")
		}
	}
	return needs
}

// driftInEffect merges the drift policies. With none, the agent carries on the self-heal that it displaces.
func (c *compiler) driftInEffect() *rule.DriftPolicy {
	if len(c.rules.Drifts) == 0 {
		if c.policy.AgentStarts && c.automation().Bool("selfHeal") {
			return &rule.DriftPolicy{Meta: rule.Meta{Name: manifestClassName}, Mode: rule.DriftCorrect}
		}
		return nil
	}
	merged := c.rules.Drifts[0]
	merged.Exclude, merged.Ignore = nil, nil
	for _, drift := range c.rules.Drifts {
		merged.Exclude, merged.Ignore = append(merged.Exclude, drift.Exclude...), append(merged.Ignore, drift.Ignore...)
	}
	return &merged
}

func (c *compiler) lowerDrift() {
	if len(c.rules.Drifts) == 0 {
		return
	}
	selfHeal := append(slices.Clone(automatedField), "selfHeal")
	if c.needsAgent {
		c.own(nil, selfHeal...)
	} else {
		c.own(true, selfHeal...)
	}
	c.lowerIgnoredFields()
}

func (c *compiler) lowerIgnoredFields() {
	var entries []any
	for _, drift := range c.rules.Drifts {
		for i, ignored := range drift.Ignore {
			c.warnAboutListItems(&drift, i)
			// To Argo CD an empty group is the core group, and to a rule it is any.
			ignored.Group, ignored.Kind = cmp.Or(ignored.Group, "*"), cmp.Or(ignored.Kind, "*")
			entries = append(entries, ignored)
			if c.out.IsSet() && bytes.Contains(document.Document{"entry": ignored}.JSON(), []byte("{{")) {
				c.problems.Errorf(c.rules.PathOf(&drift), "Text would be a template",
					"Drift policy %q has {{ under ignore, which the set would render. Write it without; in a jq string, \\u007b stands for a brace.", drift.Name)
			}
		}
	}
	if len(entries) == 0 {
		return
	}
	const respect = "RespectIgnoreDifferences=true"
	if written := c.manifest.Template().Object("spec"); len(written.List("ignoreDifferences")) > 0 && !slices.Contains(written.Texts("syncPolicy", "syncOptions"), respect) {
		c.problems.Warnf(c.inTemplate("spec", "ignoreDifferences"), "Ignored fields stop following Git",
			"A drift policy's ignore sets %s, which holds for these entries too: a sync no longer overwrites their fields. Add that sync option to accept this.", respect)
	}
	if slices.Contains(c.manifest.Template().Texts("spec", "syncPolicy", "syncOptions"), "RespectIgnoreDifferences=false") {
		c.problems.Errorf(c.inTemplate("spec", "syncPolicy", "syncOptions"), "Conflicting sync option",
			"A drift policy's ignore needs %s, and the manifest turns that off. Remove the option, or the ignore.", respect)
	}
	c.ownItems(entries, "spec", "ignoreDifferences")
	c.ownItems([]any{respect}, "spec", "syncPolicy", "syncOptions")
}

// warnAboutListItems follows from how Argo CD respects an ignored field: it patches the live value into
// what it applies, and knows how to merge list items only for built-in kinds.
func (c *compiler) warnAboutListItems(drift *rule.DriftPolicy, position int) {
	entry := drift.Ignore[position]
	fields := fieldsInLists(entry)
	if len(fields) == 0 || !entry.MayMatchCustom() {
		return
	}
	for i, field := range fields {
		fields[i] = fmt.Sprintf("%q", field)
	}
	narrow := ""
	if entry.Group == "" || !entry.Group.IsLiteral() {
		narrow = " If the entry is only for built-in kinds, name their group."
	}
	c.problems.Warnf(c.rules.PathOf(drift), "Ignored field is inside a list",
		"In drift policy %q, ignore[%d] (%s) reaches into list items with %s, and can match a custom resource. "+
			"Argo CD treats a custom resource's list as one value, so a sync keeps the whole live list against Git, or fails with \"expected kind, but got map\". "+
			"Ignore the whole list if the cluster owns it, or move the object to exclude so that Git still changes it.%s",
		drift.Name, position, entry.ObjectPattern, problem.Enumerate(fields), narrow)
}
