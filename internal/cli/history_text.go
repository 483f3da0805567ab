package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// historyLines writes names as a reader in the namespace home would.
func historyLines(report operate.HistoryReport, home string) []string {
	var lines []string
	for _, r := range report.Rollouts {
		lines = append(append(lines, rolloutLines(r, home)...), "")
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
		lines = append(lines, event{c.At, string(c.Kind), entryText(c.Entry)}.String())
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

// event is a line of a rollout's timeline.
type event struct {
	at           time.Time
	what, detail string
}

func (e event) String() string {
	return strings.TrimRight(fmt.Sprintf("  %s  %-11s %s", record.FormatTime(e.at), e.what, e.detail), " ")
}

func rolloutLines(r operate.RolloutReport, home string) []string {
	outcome := string(r.Outcome)
	if r.SupersededBy > 0 {
		outcome += fmt.Sprintf(" by #%d", r.SupersededBy)
	}
	about := []string{countOf(r.Applications, "Application")}
	if r.Group != "" {
		about = append(about, "group "+r.Group)
	}
	if r.Class == "" {
		about = append(about, "a held change, synced outside the waves")
	} else {
		about = append(about, "class "+strings.TrimSuffix(r.Class, ":"))
	}

	lines := []string{fmt.Sprintf("%s #%d  %s  %s", targetText(r.Target, home), r.ID, outcome, strings.Join(r.Changes, "; "))}
	for _, e := range timelineOf(r, strings.Join(about, ", ")) {
		lines = append(lines, e.String())
	}
	if r.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("  Entries that were not kept: %d", r.Omitted))
	}
	if len(r.LeftBehind) > 0 {
		lines = append(lines, "  Left behind: "+problem.Enumerate(r.LeftBehind))
	}
	return lines
}

// timelineOf puts, within one second, the commands that let a wave start before it, and what came of the wave after it.
func timelineOf(r operate.RolloutReport, about string) []event {
	events, results := []event{{r.StartedAt, "Started", about}}, []event{}
	for _, entry := range r.Entries {
		if e := (event{entry.At, string(entry.Kind), entryText(entry)}); entry.By == "" || entry.Kind == history.Rollback {
			results = append(results, e)
		} else {
			events = append(events, e)
		}
	}
	for _, wave := range r.Waves {
		events = append(events, event{wave.StartedAt, "WaveStarted", wave.Name})
		if !wave.EndedAt.IsZero() {
			events = append(events, event{wave.EndedAt, "WaveEnded", wave.Name})
		}
	}
	if events = append(events, results...); !r.EndedAt.IsZero() {
		events = append(events, event{r.EndedAt, "Ended", "after " + r.EndedAt.Sub(r.StartedAt).String()})
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	return events
}

func entryText(e history.Entry) string {
	var parts []string
	switch {
	case e.Wave != "":
		parts = append(parts, "wave "+e.Wave)
	case e.More > 0:
		parts = append(parts, fmt.Sprintf("%s and %d more", strings.Join(e.Applications, ", "), e.More))
	case len(e.Applications) > 0:
		parts = append(parts, strings.Join(e.Applications, ", "))
	}
	if e.Summary != "" {
		parts = append(parts, "("+e.Summary+")")
	}
	if e.By != "" {
		parts = append(parts, "by "+e.By)
	}
	if !e.Until.IsZero() {
		parts = append(parts, "until "+record.FormatTime(e.Until))
	}
	if e.Reason == "" {
		return strings.Join(parts, " ")
	}
	return strings.Join(parts, " ") + ": " + e.Reason
}
