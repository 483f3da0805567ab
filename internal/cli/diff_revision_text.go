package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

const terminalLines = 1000

var fates = map[preview.Fate]string{
	preview.NoChange:      "no change",
	preview.Automatic:     "syncs",
	preview.BehindPerson:  "syncs after a person has acted on an earlier wave",
	preview.NeedsApproval: "waits for approval",
	preview.PartlyHeld:    "syncs in part, and the rest waits for a person",
	preview.Held:          "waits for a person",
	preview.Unknown:       "not known",
}

// reviewRow stands for the Applications of one wave that are alike.
type reviewRow struct {
	wave, classes, fate, because string
}

func reviewRows(r preview.Review) (rows []reviewRow, names map[reviewRow][]string) {
	names = map[reviewRow][]string{}
	for _, p := range r.Applications {
		var classes []string
		for _, c := range p.Changes {
			classes = append(classes, c.Classes...)
		}
		slices.Sort(classes)
		row := reviewRow{p.Wave, strings.Join(slices.Compact(classes), ", "), fates[p.Fate], p.Because}
		if names[row] == nil {
			rows = append(rows, row)
		}
		names[row] = append(names[row], p.Name)
	}
	return rows, names
}

func reviewedRevision(r preview.Review) string {
	if r.Commit == "" || strings.HasPrefix(r.Commit, r.Revision) {
		return change.Short(r.Revision)
	}
	return fmt.Sprintf("%s (%s)", r.Revision, change.Short(r.Commit))
}

func reviewLines(r preview.Review) []string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "WAVE\tAPPLICATIONS\tCLASS\tWHAT HAPPENS")
	rows, names := reviewRows(r)
	for _, row := range rows {
		fate := strings.TrimSuffix(row.fate+": "+problem.OneLine(row.because), ": ")
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", cmp.Or(row.wave, "-"), problem.Enumerate(names[row]), cmp.Or(row.classes, "-"), fate)
	}
	_ = table.Flush() // A strings.Builder does not fail.
	lines := append([]string{fmt.Sprintf("%s with %s at %s", r.Name, r.Source, reviewedRevision(r)), ""}, strings.Split(text.String(), "\n")...)
	lines = append(lines, diff.Text(r.Differences, terminalLines)...)
	if len(r.Notes) > 0 {
		lines = slices.Concat(lines, []string{""}, r.Notes)
	}
	return lines
}
