package dashboard

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
)

const (
	usualLines   = 30
	usualColumns = 25
)

// versionsPage is the grid of add-ons by clusters.
type versionsPage struct {
	Filter  filter
	IsEmpty bool
	// By is what the columns are.
	By                     string
	Columns                []column
	Lines                  []line
	MoreLines, MoreColumns *more
}

// Legend explains the tones of the cells.
func (versionsPage) Legend() []badge {
	return []badge{{"failed", "Failed or unhealthy"}, {"held", "Held, stalled or drifted"}, {"rolling", "Rolling"}, {"waiting", "Waiting"}, {"settled", "Settled"}}
}

type column struct {
	Name, Wave string
	position   int
}

// line is a group of a set, or a whole target.
type line struct {
	Name, Within, URL string
	Unwatched         bool
	// Cells has, for each column, an entry for each version with each tone and marks.
	Cells [][]row

	rows []row
}

func (d *Dashboard) versions(r *request) response {
	page := versionsPage{Filter: filterOf(r, r.Targets...), IsEmpty: len(r.Targets) == 0, By: "cluster"}
	lines := r.lines(page.Filter)
	columnOf := func(a row) string { return a.Cluster }
	if r.hasOneCluster() {
		page.By, columnOf = "wave", func(a row) string { return cmp.Or(a.Wave, "no wave") }
	}
	columns := map[string]column{}
	for _, l := range lines {
		for _, a := range l.rows {
			if _, known := columns[columnOf(a)]; !known {
				columns[columnOf(a)] = column{columnOf(a), a.Wave, slices.Index(page.Filter.Waves, a.Wave)}
			}
		}
	}
	page.Columns, page.MoreColumns = limited(r, "columns", usualColumns, slices.SortedFunc(maps.Values(columns), func(a, b column) int {
		return cmp.Or(a.position-b.position, compareNames(a.Name, b.Name))
	}))
	page.Lines, page.MoreLines = limited(r, "lines", usualLines, lines)
	for i := range page.Lines {
		cells := map[string][]row{}
		for _, a := range pressingFirst(page.Lines[i].rows) {
			cell := cells[columnOf(a)]
			if j := slices.IndexFunc(cell, a.sharesCellWith); j >= 0 {
				cell[j].Alike++
			} else {
				cells[columnOf(a)] = append(cell, a)
			}
		}
		for _, c := range page.Columns {
			page.Lines[i].Cells = append(page.Lines[i].Cells, cells[c.Name])
		}
	}
	return response{template: "versions", Section: "versions", Title: "Versions", Content: page}
}

// sharesCellWith reports whether one entry of the grid can stand for both.
func (r row) sharesCellWith(other row) bool {
	runsTheSame := r.Version == other.Version && r.Partly == other.Partly
	return runsTheSame && r.Tone == other.Tone && slices.Equal(r.Marks, other.Marks)
}

func (r *request) lines(f filter) []line {
	var lines []line
	for i := range r.Targets {
		ref := r.Targets[i].Scope.Ref
		for _, rows := range byGroup(f.rows(&r.Targets[i])) {
			l := line{Name: ref.Name.From(r.home), URL: pathOf(ref), Unwatched: r.AnyAgent && !r.Targets[i].AgentRunning, rows: rows}
			if group := rows[0].Group; group != "" {
				l.Name, l.Within, l.URL = groupName(group), l.Name, l.URL+"?q="+url.QueryEscape(group)
			}
			lines = append(lines, l)
		}
	}
	return lines
}

func (r *request) hasOneCluster() bool {
	only := ""
	for _, target := range r.Targets {
		for _, a := range target.Rows {
			if only = cmp.Or(only, a.Cluster); a.Cluster != only {
				return false
			}
		}
	}
	return true
}

// byGroup divides rows that are in order of group.
func byGroup(rows []row) [][]row {
	var groups [][]row
	for len(rows) > 0 {
		end := slices.IndexFunc(rows, func(r row) bool { return r.Group != rows[0].Group })
		if end < 0 {
			end = len(rows)
		}
		groups, rows = append(groups, rows[:end]), rows[end:]
	}
	return groups
}

// groupName turns "addon=dns" into "dns".
func groupName(group string) string {
	parts := strings.Split(group, ",")
	for i, part := range parts {
		_, parts[i], _ = strings.Cut(part, "=")
	}
	return strings.Join(parts, " / ")
}
