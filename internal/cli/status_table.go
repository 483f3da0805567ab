package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const progressWidth = 20

func statusTable(r operate.StatusReport, cluster kube.Options, colours palette) string {
	var sections []string
	if !r.AgentRunning {
		sections = append(sections, fmt.Sprintf("No agent runs in namespace %s, so nothing moves and this may be out of date.\n", cluster.Namespace))
	}
	if len(r.Targets) == 0 {
		sections = append(sections, "No set or Application has a rule that needs the agent.\n")
	}
	for _, target := range r.Targets {
		sections = append(sections, heading(target, cluster.ArgoCDNamespace)+applicationRows(target, colours)+driftLines(target))
	}
	return strings.Join(sections, "\n")
}

func heading(t operate.TargetReport, argoNamespace string) string {
	done := 0
	for _, a := range t.Applications {
		if a.Reason.IsRolledOut() {
			done++
		}
	}
	filled := progressWidth * done / max(1, len(t.Applications))
	text := fmt.Sprintf("%s %s  [%s%s] %d of %d rolled out\n", t.Kind, observed.Name{Namespace: t.Namespace, Name: t.Name}.From(argoNamespace),
		strings.Repeat("#", filled), strings.Repeat("-", progressWidth-filled), done, len(t.Applications))
	if t.Pause != nil {
		text += "It is " + printable(t.Pause.String()) + "\n"
	}
	return text
}

// applicationRows pads by hand, since text/tabwriter counts colour codes as width.
func applicationRows(t operate.TargetReport, colours palette) string {
	const stateColumn = 2
	rows := [][]string{{"WAVE", "APPLICATION", "STATE", "PENDING", "REASON"}}
	for _, a := range t.Applications {
		rows = append(rows, []string{cmp.Or(a.Wave, "-"), a.Name, cmp.Or(string(a.State), "-"), pendingCell(a), reasonCell(a)})
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	hasWaves := slices.ContainsFunc(t.Applications, func(a operate.ApplicationReport) bool { return a.Wave != "" })
	var text strings.Builder
	for _, row := range rows {
		var cells []string
		for i, cell := range row {
			padded := fmt.Sprintf("%-*s", widths[i], cell)
			if i == stateColumn {
				padded = colours.paint(status.State(cell), padded)
			}
			if i > 0 || hasWaves {
				cells = append(cells, padded)
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return text.String()
}

func pendingCell(a operate.ApplicationReport) string {
	var changes []string
	for _, change := range a.Pending {
		if change.Held {
			change.Summary += " (held)"
		}
		changes = append(changes, change.Summary)
	}
	return cmp.Or(strings.Join(changes, ", "), "-")
}

func reasonCell(a operate.ApplicationReport) string {
	if !a.Reported {
		return "the agent has not reported yet"
	}
	return strings.TrimSuffix(string(a.Reason)+": "+a.Message, ": ")
}

func driftLines(t operate.TargetReport) string {
	var text strings.Builder
	for _, a := range t.Applications {
		if a.DriftUnchecked {
			text.WriteString("Drift in " + a.Name + " cannot be checked at present\n")
		}
		for _, drifted := range a.Drift {
			text.WriteString(printable(fmt.Sprintf("Drift in %s: %s", a.Name, describeDrift(drifted))) + "\n")
		}
	}
	return text.String()
}

func describeDrift(drifted status.DriftedObject) string {
	text := fmt.Sprintf("%s (%s)", drifted.Object, drifted.Action)
	if drifted.Deleted {
		text += " is deleted"
	} else if len(drifted.Fields) > 0 {
		text += " differs in " + strings.Join(drifted.Fields, ", ")
	}
	if drifted.Message != "" {
		text += "; not repaired: " + drifted.Message
	}
	return text
}
