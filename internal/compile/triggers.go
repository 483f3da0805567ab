package compile

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// input is something of a source that can change, and be pinned, apart from the rest: a chart's version, a commit, or inline settings.
type input struct {
	kinds []rule.Change
	// together is true for a commit, which is of all its kinds at once.
	together bool
	// isCommit is true for a commit, which a class can inspect.
	isCommit bool
}

// checkClassesFitSources warns about a class whose line in the summary would promise what these sources cannot bring about.
func (c *compiler) checkClassesFitSources() {
	inputs, known := c.inputs()
	if !known || !c.policy.AgentStarts {
		return
	}
	for _, class := range c.rules.Classes {
		// Every source can be created, moved, rendered again and removed, so only the other kinds can be out of reach.
		named := slices.DeleteFunc(slices.Clone(class.Changes), func(kind rule.Change) bool {
			return slices.Contains([]rule.Change{rule.ChangeCreate, rule.ChangeSource, rule.ChangeRender, rule.ChangeRemove, rule.ChangeAny}, kind)
		})
		if class.Inspects() && !slices.ContainsFunc(inputs, func(in input) bool { return in.isCommit }) {
			c.problems.Warnf(c.rules.PathOf(&class), "No commit to inspect",
				"Class %q judges commits by their files, and this target has no Git source. Remove inspect_commits and paths.", class.Name)
		} else if class.Inspects() {
			continue
		}
		if !class.IsAutomatic() || slices.Contains(class.Changes, rule.ChangeAny) {
			continue
		}
		shipped := slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return !c.ships(class, in) })
		switch at := c.rules.PathOf(&class); {
		case len(named) > 0 && len(shipped) == 0:
			c.problems.Warnf(at, "No source can trigger this class",
				"Class %q covers %s, and %s. %s Set inspect_commits = true, or cover those kinds.",
				class.Name, join(named, " and "), describeInputs(inputs), commitIsOneChange)
		case class.OnMixed == rule.MixedSplit && len(shipped) == 0 && !slices.Contains(class.Changes, rule.ChangeSource):
			c.problems.Warnf(at, "Split cannot happen",
				"Class %q covers only %s, which cannot be deployed without every other pending change. Remove on_mixed.", class.Name, join(class.Changes, " and "))
		case class.OnMixed == rule.MixedSplit && len(inputs) == 1:
			c.problems.Warnf(at, "Split cannot happen",
				"Class %q would go ahead of a held change, and this target has one source with no inline settings. %s Set inspect_commits = true, or remove on_mixed.",
				class.Name, commitIsOneChange)
		}
	}
}

const commitIsOneChange = "To this class a Git commit is one change, whichever files it has."

// ships reports whether a change of the input can be automatic, by the class alone or with others.
func (c *compiler) ships(class rule.RolloutClass, in input) bool {
	claims := func(kind rule.Change) bool { return slices.Contains(class.Changes, kind) }
	isHeld := func(kind rule.Change) bool {
		return policy.NeedOf(c.policy.ClassFor(kind), policy.NoWave) != policy.NeedsNobody
	}
	// Beside a class that inspects, this one gets the files that are left.
	together := in.together && (!in.isCommit || !c.policy.Inspects())
	return slices.ContainsFunc(in.kinds, claims) && (!together || !slices.ContainsFunc(in.kinds, isHeld))
}

// inputs are not known where something other than the template may give the sources.
func (c *compiler) inputs() (inputs []input, known bool) {
	patched := strings.Contains(c.manifest.Text("spec", "templatePatch"), "source")
	overridden := slices.ContainsFunc(generatorTemplates(c.manifest), func(g generatorTemplate) bool { return len(g.template.Sources()) > 0 })
	sources := c.manifest.Template().Sources()
	if patched || overridden || len(sources) == 0 {
		return nil, false
	}
	commits := map[string]int{}
	for _, source := range sources {
		repository, kinds := source.Text("repoURL"), rule.KindsOfRevision(source.Text("repoURL"), source.Text("chart"), source.Text("path"), source.Text("ref"))
		if strings.HasPrefix(repository, "{{") || strings.Contains(source.Text("chart"), "{{") && source.Text("path") != "" {
			return nil, false // It may be a chart for one Application, and Git for the next.
		}
		isChart, branch := kinds[0] == rule.ChangeChartVersion, document.GitRepository(repository)+" "+source.Text("targetRevision")
		if i, found := commits[branch]; found && !isChart {
			inputs[i].kinds = slices.Compact(slices.Sorted(slices.Values(append(inputs[i].kinds, kinds...))))
		} else {
			commits[branch], inputs = len(inputs), append(inputs, input{kinds: kinds, together: true, isCommit: !isChart})
		}
		if isChart || source["helm"] != nil {
			inputs = append(inputs, input{kinds: []rule.Change{rule.ChangeValues, rule.ChangeImage}})
		}
		if source["kustomize"] != nil {
			inputs = append(inputs, input{kinds: []rule.Change{rule.ChangeManifests, rule.ChangeImage}})
		}
	}
	return inputs, true
}

func describeInputs(inputs []input) string {
	var revisions []string
	for _, in := range inputs {
		if text := join(in.kinds, " and "); in.together && !slices.Contains(revisions, text) {
			revisions = append(revisions, text)
		}
	}
	return "a new revision of this target's sources counts as " + strings.Join(revisions, ", or as ")
}
