package preview

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/argosync/terraform-provider-argosync/internal/compile"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Report gives the forecast as warnings, which are all that a plan can show of a live system.
// Their summaries name the target, because Terraform prints only the first of those that share one.
func (p Proposal) Report(current, expected []document.Document) problem.List {
	forecast := Forecast(p.Result, p.Live, current, expected)
	var problems problem.List
	name, worthShowing := p.Result.Document.Name(), false
	for _, c := range forecast {
		worthShowing = worthShowing || c.Effect != Unchanged || c.Wave != ""
	}
	if worthShowing {
		problems.Warnf(nil, "Effect on "+name, "%s%s%s%s", table(forecast), p.existingObjects(forecast), p.freezesOf(forecast), p.orderOfSets(forecast))
	}
	problems = append(problems, p.checkSizes(expected)...)
	rules := p.Result.Rules
	problems = append(problems, approvalsOf(rules.Approvals, rules.Waves(), expected, current).Check(rules.PathOf)...)
	return append(problems, p.reportRemovals(forecast, current)...)
}

// existingObjects qualifies a forecast, which cannot see the objects of an Application that does not exist yet.
func (p Proposal) existingObjects(forecast []Consequence) string {
	maySync := func(c Consequence) bool { return c.Effect == Created && c.Outlook != WaitsForPerson }
	if p.Result.Starter != policy.StarterAgent || !slices.ContainsFunc(forecast, maySync) {
		return ""
	}
	return "\n\nA new Application waits for a person if its objects exist already, and differ."
}

// orderOfSets is a reminder for an edit that is about to sync. A provider cannot see depends_on.
func (p Proposal) orderOfSets(forecast []Consequence) string {
	var required []string
	for _, dependency := range p.Result.Rules.Dependencies {
		for _, requirement := range dependency.Requires {
			if !requirement.IsLocal() && !slices.Contains(required, requirement.String()) {
				required = append(required, requirement.String())
			}
		}
	}
	maySync := func(c Consequence) bool { return c.Effect == Changed && c.Outlook != WaitsForPerson }
	if len(required) == 0 || !slices.ContainsFunc(forecast, maySync) {
		return ""
	}
	return fmt.Sprintf("\n\nThese require %s, and wait only for changes that Argo CD already has. "+
		"If this apply changes that too, make sure that this resource has it in depends_on, or these may go first.", problem.Enumerate(required))
}

// checkSizes finds the values that a generator fills in. The compiler has seen those of the template.
func (p Proposal) checkSizes(expected []document.Document) problem.List {
	var problems problem.List
	if len(compile.CheckSize(p.Result.Document.Template())) > 0 {
		return nil
	}
	for _, application := range expected {
		if found := compile.CheckSize(application); len(found) > 0 {
			problems.Warnf(p.At, found[0].Summary, "In %s: %s", application.Name(), found[0].Detail)
			break
		}
	}
	return problems
}

// CheckDestroy names the Applications that go with a set, as it was last applied, and refuses that if it is protected.
func CheckDestroy(name string, set document.Document, applications []document.Document, protected bool) problem.List {
	names := document.Names(applications)
	var problems problem.List
	switch {
	case len(names) == 0:
	case protected:
		problems.Errorf(nil, "Destroy would delete Applications",
			"%s has deletion_protection, and destroying it deletes %s. Apply deletion_protection = false first, or use a removed block to forget the set and keep it.",
			name, problem.Enumerate(names))
	default:
		problems.Warnf(nil, "Applications of "+name+" are deleted", "Destroying %s removes %s. %s", name, problem.Enumerate(names), fateOfDeleted(set))
	}
	return problems
}

func fateOfDeleted(set document.Document) string {
	switch mode := set.Text("spec", "syncPolicy", "applicationsSync"); {
	case (mode == "create-only" || mode == policy.CreateAndUpdate) && !policy.OrphansOnDeletion(set):
		return fmt.Sprintf("They stay only if the ApplicationSet controller lets applicationsSync: %s override its own policy.", mode)
	case set.Bool("spec", "syncPolicy", "preserveResourcesOnDeletion"):
		return "Argo CD deletes them, and leaves what they deployed."
	}
	return "Argo CD deletes them, with all that they deployed."
}

// table has a row for each Application. In a large fleet, those that are alike share one.
func table(forecast []Consequence) string {
	const mostRows = 20
	var kinds []Consequence
	names := map[Consequence][]string{}
	for _, c := range forecast {
		name := c.Application
		if len(forecast) > mostRows {
			c.Application = ""
		}
		if names[c] == nil {
			kinds = append(kinds, c)
		}
		names[c] = append(names[c], name)
	}
	hasWaves := slices.ContainsFunc(forecast, func(c Consequence) bool { return c.Wave != "" })
	var text strings.Builder
	rows := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, c := range kinds {
		wave, effect := "", string(c.Effect)
		if c.Wave != "" {
			wave = "wave " + c.Wave + "\t"
		} else if hasWaves {
			wave = "\t"
		}
		if c.Outlook != "" {
			effect += ", " + string(c.Outlook)
		}
		// Terraform does not wrap a line that is indented.
		_, _ = fmt.Fprintf(rows, "  %s%s\t%s\n", wave, effect, problem.Enumerate(names[c]))
	}
	_ = rows.Flush() // A strings.Builder does not fail.
	return strings.TrimSuffix(text.String(), "\n")
}

// ReportWithoutForecast stands in for Report under core, where only the controller can generate Applications.
func (p Proposal) ReportWithoutForecast(current int) problem.List {
	var problems problem.List
	name := p.Result.Document.Name()
	if current > 0 && p.DeletionProtection && MayRename(p.Live, p.Result.Document) {
		problems.Errorf(problem.At("deletion_protection"), "Apply might delete Applications",
			"This edit can change which Applications %s generates, and with core = true nothing can tell beforehand. "+
				"Use the Argo CD API, or set deletion_protection = false for this apply.", name)
	} else {
		problems.Warnf(nil, "Applications are not previewed",
			"With core = true, plan cannot list the Applications that %s will have, nor check that each is in one wave. Use the Argo CD API to see them.", name)
	}
	return problems
}
