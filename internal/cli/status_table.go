package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/argosync/terraform-provider-argosync/internal/problem"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const progressWidth = 20

// statusView writes a report for people.
type statusView struct {
	cluster  kube.Options
	colours  palette
	filtered bool
}

// tables has a row for each Application.
func (v statusView) tables(r operate.StatusReport) string {
	sections := v.warnings(r)
	var shown []row
	for _, target := range r.Targets {
		var rows []row
		for _, a := range target.Applications {
			rows = append(rows, rowOf(a))
		}
		sections, shown = append(sections, v.heading(target)+v.table(rows)+driftLines(target.Applications)), append(shown, rows...)
	}
	return strings.Join(append(sections, pointToDetails(shown)...), "\n")
}

// details has all that is known of each Application, for a report on just one.
func (v statusView) details(r operate.StatusReport) string {
	sections := v.warnings(r)
	for _, target := range r.Targets {
		text := v.heading(target)
		for _, a := range target.Applications {
			text += detailLines(a)
		}
		sections = append(sections, text+driftLines(target.Applications))
	}
	return strings.Join(sections, "\n")
}

// pointToDetails returns a last section if a row has left something out.
func pointToDetails(rows []row) []string {
	if !slices.ContainsFunc(rows, func(r row) bool { return r.isAbridged }) {
		return nil
	}
	return []string{"For all that is known of an Application, run: argosync status APP\n"}
}

// warnings come first, since they say how far the rest can be trusted.
func (v statusView) warnings(r operate.StatusReport) []string {
	var sections, unattended []string
	for _, target := range r.Targets {
		if !target.AgentRunning {
			unattended = append(unattended, v.nameOf(target))
		}
	}
	if len(unattended) > 0 {
		sections = append(sections, fmt.Sprintf("No agent runs in namespace %s for %s, so nothing moves there and this may be out of date.\n",
			v.cluster.Namespace, problem.Enumerate(unattended)))
	}
	switch {
	case len(r.Targets) > 0:
	case v.filtered:
		sections = append(sections, "No Application matches.\n")
	case r.AgentRunning:
		sections = append(sections, "No set or Application has a rule that needs the agent.\n")
	default:
		sections = append(sections, fmt.Sprintf("No agent runs in namespace %s. No set or Application has a rule that needs the agent.\n", v.cluster.Namespace))
	}
	return sections
}

func (v statusView) nameOf(t operate.TargetReport) string {
	return observed.Name{Namespace: t.Namespace, Name: t.Name}.From(v.cluster.ArgoCDNamespace)
}

func (v statusView) heading(t operate.TargetReport) string {
	// While an automatic change is on its way, the bar follows that. Otherwise a held change is not rolled out.
	c, done, except := t.Counts, t.Counts.RolledOut, ""
	if c.Automatic > 0 && c.RolledOutButHeld > 0 {
		done, except = done+c.RolledOutButHeld, " except for held changes"
	}
	filled := progressWidth * done / max(1, c.Applications)
	text := fmt.Sprintf("%s %s  [%s%s] %d of %d rolled out%s%s\n", t.Kind, v.nameOf(t),
		strings.Repeat("#", filled), strings.Repeat("-", progressWidth-filled), done, c.Applications, except, otherCounts(c))
	if t.Error != "" {
		text += "Argo CD cannot generate it, so its Applications may be out of date: " + printable(t.Error) + "\n"
	}
	if t.Elsewhere != "" {
		text += "Its pause and its approvals are not known here, because " + printable(t.Elsewhere) + "\n"
	}
	if t.Pause != nil {
		text += "It is " + printable(t.Pause.String()) + "\n"
	}
	return text
}

// otherCounts reads like "; 1 failed, 3 held", or is empty.
func otherCounts(c operate.Counts) string {
	var parts []string
	for _, part := range []struct {
		count int
		word  string
	}{
		{c.Failed, "failed"},
		{c.LeftBehind, "left behind"},
		{c.Leaving, "no longer generated"},
		{c.Held, "held"},
		{c.Paused, "paused"},
		{c.Unhealthy, "not Healthy"},
		{c.Drifted, "drifted"},
		{c.Unreported, "not reported"},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.count, part.word))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "; " + strings.Join(parts, ", ")
}

// table pads by hand, since text/tabwriter counts colour codes as width.
func (v statusView) table(rows []row) string {
	const stateColumn = 2
	rows = slices.Concat([]row{{wave: "WAVE", name: "APPLICATION", state: "STATE", pending: "PENDING", reason: "REASON"}}, rows)
	lines, widths := make([][5]string, len(rows)), [5]int{}
	for n, r := range rows {
		for i, cell := range [5]string{r.wave, r.name, cmp.Or(string(r.state), "-") + r.marks, r.pending, r.reason} {
			lines[n][i] = printable(cell)
			widths[i] = max(widths[i], utf8.RuneCountInString(lines[n][i]))
		}
	}
	hasWaves := slices.ContainsFunc(rows[1:], func(r row) bool { return r.wave != "-" })
	var text strings.Builder
	for n, line := range lines {
		var cells []string
		for i, cell := range line {
			padded := fmt.Sprintf("%-*s", widths[i], cell)
			if i == stateColumn {
				padded = v.colours.paint(rows[n].state, padded)
			}
			if i > 0 || hasWaves {
				cells = append(cells, padded)
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return text.String()
}

func driftLines(applications []status.Answer) string {
	var text strings.Builder
	for _, a := range applications {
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
