package diff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
)

// The limits of what is shown. JSON has none.
const (
	maxFields     = 20
	maxFieldLines = 20
	maxLineRunes  = 200
	// maxTextBytes keeps the search for changed lines quick.
	maxTextBytes = 256 << 10
)

var signs = map[Effect]string{Removed: "-", Added: "+", Changed: "~"}

// Heading names the Applications and their changes.
func (d Difference) Heading() string {
	return problem.Enumerate(d.Applications) + ": " + problem.Enumerate(d.Changes)
}

// Remarks are the sentences that go with the objects.
func (d Difference) Remarks() []string {
	var remarks []string
	if d.Guarded != "" {
		remarks = append(remarks, "Waits for a person: "+d.Guarded+".")
	}
	if d.RenderedFor != "" && len(d.Objects) == 0 {
		remarks = append(remarks, "No object differs.")
	}
	if d.Inferred > 0 {
		remarks = append(remarks, fmt.Sprintf("Rendered for %d of the %d. The others have the same sources and values.", len(d.Applications)-d.Inferred, len(d.Applications)))
	}
	if len(d.Applications) > 1 && len(d.Objects) > 0 {
		remarks = append(remarks, "The names are those in "+d.RenderedFor+".")
	}
	if d.HasSecrets {
		remarks = append(remarks, "The values of Secrets are not compared.")
	}
	return append(remarks, d.Notes...)
}

// Lines lists the objects in at most limit lines and one more, which counts the rest. Every
// object is named before any field is. Each line starts with a sign or a space, and is printable.
func (d Difference) Lines(limit int) []string {
	shown := d.Objects[:min(len(d.Objects), limit)]
	room, withoutFields := limit-len(shown), 0
	var lines []string
	for _, o := range shown {
		heading := clipped(signs[o.Change] + " " + o.String())
		if o.Hook {
			heading += " (a hook, which is not deleted)"
		}
		lines = append(lines, heading)
		if fields := fieldLines(o.Fields); len(fields) <= room {
			lines, room = append(lines, fields...), room-len(fields)
		} else {
			withoutFields++
		}
	}
	switch hidden := len(d.Objects) - len(shown); {
	case hidden > 0:
		lines = append(lines, fmt.Sprintf("  ... and %d more objects", hidden))
	case withoutFields > 0:
		lines = append(lines, fmt.Sprintf("  ... the fields of %d objects are left out", withoutFields))
	}
	return lines
}

// Share divides a number of lines among the first differences, so that each gets enough to be of use. It returns the others' Applications.
func Share(differences []Difference, lines int) (shown []Difference, each int, others []string) {
	const fewestLines = 15
	shown = differences[:min(len(differences), lines/fewestLines)]
	for _, d := range differences[len(shown):] {
		others = append(others, d.Applications...)
	}
	return shown, lines / max(1, len(shown)), others
}

// Text writes differences for a terminal or a plan, with about that many lines of objects.
func Text(differences []Difference, limit int) []string {
	shown, each, others := Share(differences, limit)
	var lines []string
	for _, d := range shown {
		lines = append(lines, "", problem.OneLine(d.Heading()))
		for _, line := range append(d.Lines(each), d.Remarks()...) {
			lines = append(lines, "  "+problem.OneLine(line))
		}
	}
	if len(others) > 0 {
		lines = append(lines, "", "Not shown: "+problem.Enumerate(others))
	}
	return lines[min(1, len(lines)):]
}

func fieldLines(fields []manifest.Field) []string {
	var lines []string
	for _, field := range fields[:min(len(fields), maxFields)] {
		if looksSame(field) || !isBlock(field.From) && !isBlock(field.To) {
			lines = append(lines, clipped("    "+field.Pointer)+": "+arrow(field, clipped))
			continue
		}
		lines = append(append(lines, clipped("    "+field.Pointer)+":"), changedLines(block(field.From), block(field.To))...)
	}
	if len(fields) > maxFields {
		lines = append(lines, fmt.Sprintf("    ... and %d more fields", len(fields)-maxFields))
	}
	return lines
}

// Arrow writes both sides of a field on one line.
func Arrow(field manifest.Field) string { return arrow(field, problem.OneLine) }

func arrow(field manifest.Field, fit func(string) string) string {
	if looksSame(field) {
		return "changed " + conceal.Hidden
	}
	return fit(oneSide(field.From)) + " -> " + fit(oneSide(field.To))
}

// looksSame is true of a field that differs only in what is hidden.
func looksSame(field manifest.Field) bool {
	return field.From != manifest.Masked && document.Equal(field.From, field.To)
}

func oneSide(value any) string {
	switch value {
	case nil:
		return "(absent)"
	case manifest.Masked, conceal.Hidden:
		return fmt.Sprint(value)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return strings.TrimSuffix(text.String(), "\n")
}

// isBlock is true of a file, a list or an object, of which only the lines that differ are shown.
func isBlock(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(strings.TrimSuffix(value, "\n"), "\n")
	case []any, map[string]any:
		return true
	}
	return false
}

func block(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	text, _ := yaml.Marshal(value) // It was decoded from JSON.
	return string(text)
}

func changedLines(from, to string) []string {
	if len(from)+len(to) > maxTextBytes {
		return []string{"      (too long to show)"}
	}
	var lines []string
	unified, _ := udiff.ToUnifiedDiff("", "", from, udiff.Lines(from, to), 0) // The edits are those of this text.
	for _, hunk := range unified.Hunks {
		for _, line := range hunk.Lines {
			if sign := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+"}[line.Kind]; sign != "" {
				lines = append(lines, clipped(sign+"     "+strings.TrimSuffix(line.Content, "\n")))
			}
		}
	}
	if len(lines) > maxFieldLines {
		return append(lines[:maxFieldLines], fmt.Sprintf("      ... and %d more lines", len(lines)-maxFieldLines))
	}
	return lines
}

func clipped(text string) string {
	runes := []rune(problem.OneLine(text))
	if len(runes) <= maxLineRunes {
		return string(runes)
	}
	return string(runes[:maxLineRunes]) + "..."
}
