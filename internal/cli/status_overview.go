package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// mostRows bounds what one set takes of the overview.
const mostRows = 8

// overview leads with what needs attention, the worst first. Each other rollout gets a line, and all the rest one sentence.
func (v statusView) overview(r operate.StatusReport) string {
	var attention, moving []operate.TargetReport
	var quiet []string
	for _, target := range r.Targets {
		switch {
		case target.Error != "" || slices.ContainsFunc(target.Applications, operate.ApplicationReport.NeedsAttention):
			attention = append(attention, target)
		case target.Counts.RolledOut < target.Counts.Applications || target.Counts.Drifted > 0:
			moving = append(moving, target)
		default:
			quiet = append(quiet, v.nameOf(target))
		}
	}
	slices.SortStableFunc(attention, func(a, b operate.TargetReport) int { return urgencyOfTarget(a) - urgencyOfTarget(b) })

	sections := v.warnings(r)
	if len(r.Targets) == 0 {
		return strings.Join(sections, "\n")
	}
	if len(attention) > 0 {
		sections = append(sections, "Needs attention\n")
	} else if r.AgentRunning {
		sections = append(sections, "Nothing needs attention.\n")
	}
	for _, target := range attention {
		sections = append(sections, v.heading(target)+v.attentionRows(target))
	}
	if len(moving) > 0 {
		sections = append(sections, "Under way\n")
	}
	for _, target := range moving {
		sections = append(sections, v.heading(target))
	}
	total := fmt.Sprintf("In all: %d of %s rolled out%s\n", r.Counts.RolledOut, countOf(r.Counts.Applications, "Application"), otherCounts(r.Counts))
	if len(quiet) > 0 {
		total = "Rolled out: " + problem.Enumerate(quiet) + "\n" + total
	}
	return strings.Join(append(sections, total), "\n")
}

// attentionRows gives the Applications that are alike one row, since a fleet mostly waits for the same thing.
func (v statusView) attentionRows(t operate.TargetReport) string {
	needy := slices.DeleteFunc(slices.Clone(t.Applications), func(a operate.ApplicationReport) bool { return !a.NeedsAttention() })
	if len(needy) == 0 {
		return ""
	}
	slices.SortStableFunc(needy, func(a, b operate.ApplicationReport) int { return a.Urgency() - b.Urgency() })
	var rows []operate.ApplicationReport
	alike := map[[3]string]int{}
	likeness := func(a operate.ApplicationReport) [3]string { return [3]string{a.Wave, pendingCell(a), reasonCell(a)} }
	for _, a := range needy {
		if alike[likeness(a)]++; alike[likeness(a)] == 1 {
			rows = append(rows, a)
		}
	}
	rows, left := rows[:min(len(rows), mostRows)], len(needy)
	for i, row := range rows {
		if left -= alike[likeness(row)]; alike[likeness(row)] > 1 {
			rows[i].Name += fmt.Sprintf(" and %d more", alike[likeness(row)]-1)
		}
	}
	drifted := slices.DeleteFunc(needy, func(a operate.ApplicationReport) bool { return len(a.Drift) == 0 })
	text := v.applicationRows(rows) + driftLines(drifted[:min(len(drifted), mostRows)])
	if left > 0 || len(drifted) > mostRows {
		text += fmt.Sprintf("There is more. To see it all, run: argosync status %s\n", v.nameOf(t))
	}
	return text
}

func urgencyOfTarget(t operate.TargetReport) int {
	if t.Error != "" {
		return 0
	}
	return slices.MinFunc(t.Applications, func(a, b operate.ApplicationReport) int { return a.Urgency() - b.Urgency() }).Urgency()
}
