package cli

import (
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// historyLines writes names as a reader in the namespace home would.
func historyLines(report operate.HistoryReport, home string) []string {
	var lines []string
	width := widthOfKinds(report)
	for _, r := range report.Rollouts {
		lines = append(append(lines, rolloutLines(r, home, width)...), "")
	}
	switch {
	case len(report.Rollouts) == 0:
		lines = append(lines, "No rollout is on record.", "")
	case report.Older > 0:
		lines = append(lines, fmt.Sprintf("%s not shown: pass --limit 0 for all.", countOf(report.Older, "older rollout")), "")
	}
	if len(report.Commands) == 0 {
		return lines[:len(lines)-1]
	}
	lines = append(lines, "Other commands")
	for _, c := range report.Commands {
		if len(c.Applications) == 0 {
			c.Applications = []string{targetText(c.Target, home)}
		}
		lines = append(lines, momentLine(operate.MomentOf(c.Entry), width))
	}
	return lines
}

func targetText(target operate.TargetName, home string) string {
	switch target.Namespace {
	case "":
		return "everything"
	case home:
		return target.Name
	}
	return target.Namespace + "/" + target.Name
}

// widthOfKinds is that of the column which says what has happened.
func widthOfKinds(report operate.HistoryReport) int {
	width := len("WaveStarted")
	for _, r := range report.Rollouts {
		for _, e := range r.Entries {
			width = max(width, len(e.Kind))
		}
	}
	for _, c := range report.Commands {
		width = max(width, len(c.Kind))
	}
	return width
}

func momentLine(m operate.Moment, width int) string {
	return strings.TrimRight(fmt.Sprintf("  %s  %-*s %s", record.FormatTime(m.At), width, m.What, m.Detail), " ")
}

func rolloutLines(r operate.RolloutReport, home string, width int) []string {
	outcome := string(r.Outcome)
	if r.SupersededBy > 0 {
		outcome += fmt.Sprintf(" by #%d", r.SupersededBy)
	}
	lines := []string{fmt.Sprintf("%s #%d  %s  %s", targetText(r.Target, home), r.ID, outcome, strings.Join(r.Changes, "; "))}
	for _, e := range r.Timeline() {
		lines = append(lines, momentLine(e, width))
	}
	for _, part := range r.Parts {
		lines = append(lines, partLine(part))
	}
	if r.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("  Entries that were not kept: %d", r.Omitted))
	}
	if len(r.LeftBehind) > 0 {
		lines = append(lines, "  Left behind: "+problem.Enumerate(r.LeftBehind))
	}
	return lines
}

// partLine reads like "web-prod on prod-eu: Deployed, synced at ..., commit 5d6e7f8, approved by ann".
func partLine(part history.Part) string {
	line := "  " + strings.TrimSuffix(part.Application+" on "+part.Cluster, " on ") + ": " + string(part.Result)
	if part.Result == history.WasRemoved {
		line += " at " + record.FormatTime(part.DeployedAt)
	} else if !part.DeployedAt.IsZero() {
		line += ", synced at " + record.FormatTime(part.DeployedAt)
	}
	for commit := range strings.FieldsSeq(part.Commit) {
		line += ", commit " + change.Short(commit)
	}
	for _, e := range part.AllowedBy {
		line += fmt.Sprintf(", %s by %s", strings.ToLower(string(e.Kind)), e.By)
	}
	return line
}
