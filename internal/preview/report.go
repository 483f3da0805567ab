package provider

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// report gives the forecast as warnings, which are all that a plan can show of a live system.
// Their summaries name the target, because Terraform prints only the first of those that share one.
func (p proposal) report(forecast []preview.Consequence) problem.List {
	var problems problem.List
	var deleted []string
	name, worthShowing := p.result.Document.Name(), false
	for _, c := range forecast {
		if c.Effect == preview.Deleted {
			deleted = append(deleted, c.Application)
		}
		worthShowing = worthShowing || c.Effect != preview.Unchanged || c.Wave != ""
	}
	if worthShowing {
		problems.Warnf(nil, "Effect on "+name, "%s", table(forecast))
	}
	switch {
	case len(deleted) == 0:
	case p.deletionProtection.ValueBool():
		problems.Errorf(problem.At("deletion_protection"), "Apply would delete Applications",
			"%s would no longer generate %s. Correct the generators or the template's name, or set deletion_protection = false.", name, strings.Join(deleted, ", "))
	default:
		problems.Warnf(p.at, "Applications of "+name+" are deleted", "%s no longer generates %s. %s", name, strings.Join(deleted, ", "), fateOfDeleted(p.result.Document))
	}
	return problems
}

func fateOfDeleted(set document.Document) string {
	switch mode := set.Text("spec", "syncPolicy", "applicationsSync"); {
	case mode == "create-only" || mode == "create-update":
		return fmt.Sprintf("They stay only if the ApplicationSet controller lets applicationsSync: %s override its own policy.", mode)
	case set.Bool("spec", "syncPolicy", "preserveResourcesOnDeletion"):
		return "Argo CD deletes them, and leaves what they deployed."
	}
	return "Argo CD deletes them, with all that they deployed."
}

// table has a row for each Application. In a large fleet, those that are alike share one.
func table(forecast []preview.Consequence) string {
	const mostRows = 20
	var kinds []preview.Consequence
	names := map[preview.Consequence][]string{}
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
	hasWaves := slices.ContainsFunc(forecast, func(c preview.Consequence) bool { return c.Wave != "" })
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

// unforeseeable stands in for the forecast under core, where only the controller can generate Applications.
func (p proposal) unforeseeable(current int) problem.List {
	var problems problem.List
	name := p.result.Document.Name()
	if current > 0 && p.deletionProtection.ValueBool() && compile.MayRename(p.live, p.result.Document) {
		problems.Errorf(problem.At("deletion_protection"), "Apply might delete Applications",
			"This edit can change which Applications %s generates, and with core = true nothing can tell beforehand. "+
				"Use the Argo CD API, or set deletion_protection = false for this apply.", name)
	} else {
		problems.Warnf(nil, "Applications are not previewed",
			"With core = true, plan cannot list the Applications that %s will have, nor check that each is in one wave. Use the Argo CD API to see them.", name)
	}
	return problems
}
