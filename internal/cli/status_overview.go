package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// mostRows bounds what one set takes of the overview.
const mostRows = 8

// overview leads with what needs attention, the worst first. Each other rollout gets a line, and all the rest one sentence.
func (v statusView) overview(r operate.StatusReport) string {
	var attention, moving []operate.TargetReport
	var quiet []string
	for _, target := range r.Targets {
		switch {
		case target.Error != "" || slices.ContainsFunc(target.Applications, status.Answer.NeedsAttention):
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
	var shown []row
	for _, target := range attention {
		text, rows := v.attentionRows(target)
		sections, shown = append(sections, v.heading(target)+text), append(shown, rows...)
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
	return strings.Join(slices.Concat(sections, []string{total}, pointToDetails(shown)), "\n")
}

// attentionRows gives the Applications whose rows read the same one row, since a fleet mostly waits for the same thing.
func (v statusView) attentionRows(t operate.TargetReport) (text string, rows []row) {
	needy := slices.DeleteFunc(slices.Clone(t.Applications), func(a status.Answer) bool { return !a.NeedsAttention() })
	if len(needy) == 0 {
		return "", nil
	}
	slices.SortStableFunc(needy, byUrgency)
	alike := map[row]int{}
	unnamed := func(r row) row { r.name, r.isAbridged = "", false; return r }
	for _, a := range needy {
		r := rowOf(a)
		if alike[unnamed(r)]++; alike[unnamed(r)] == 1 {
			rows = append(rows, r)
		}
	}
	rows, left := rows[:min(len(rows), mostRows)], len(needy)
	for i, r := range rows {
		if left -= alike[unnamed(r)]; alike[unnamed(r)] > 1 {
			rows[i].name += fmt.Sprintf(" and %d more", alike[unnamed(r)]-1)
		}
	}
	drifted := slices.DeleteFunc(needy, func(a status.Answer) bool { return !a.Has(status.MarkDrifted) })
	text = v.table(rows) + driftLines(drifted[:min(len(drifted), mostRows)])
	if left > 0 || len(drifted) > mostRows {
		text += fmt.Sprintf("There is more. To see it all, run: argosync status %s\n", v.nameOf(t))
	}
	return text, rows
}

func byUrgency(a, b status.Answer) int { return a.Urgency() - b.Urgency() }

func urgencyOfTarget(t operate.TargetReport) int {
	if t.Error != "" {
		return 0
	}
	return slices.MinFunc(t.Applications, byUrgency).Urgency()
}
