package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// badge shows a state by an icon, a word and a colour. Tone is a class of the style sheet, and the name of the icon.
type badge struct{ Tone, Label string }

// tones has the most pressing first.
var tones = []string{"failed", "held", "rolling", "waiting", "unknown", "settled"}

var toneOfMark = map[status.Mark]string{
	status.MarkFailed: "failed", status.MarkUnhealthy: "failed", status.MarkStalled: "held", status.MarkHeld: "held", status.MarkDrifted: "held",
	status.MarkRolling: "rolling", status.MarkWaiting: "waiting", status.MarkSettled: "settled",
}

func badgeOfMark(mark status.Mark) badge { return badge{toneOfMark[mark], string(mark)} }

// row is an Application in a list.
type row struct {
	operate.Row
	URL string
	// Badge has its reason, in the tone of its state. Marks has whatever else is true of it.
	Badge badge
	Marks []badge
	// Tone is the most pressing of all those, for where there is room for only one.
	Tone string
	// Alike counts the others that it stands for.
	Alike int
}

func rowOf(r operate.Row) row {
	shown := row{Row: r, URL: pathOf(observed.Ref{Name: r.Application}), Badge: badge{toneOfMark[status.Mark(r.State)], words(r.Reason)}}
	if !r.Reported {
		shown.Badge = badge{"unknown", "No report yet"}
	} else if r.Reason == status.ManualChange {
		shown.Badge.Label = "Held"
	}
	shown.Tone = shown.Badge.Tone
	for _, mark := range r.OtherMarks() {
		other := badgeOfMark(mark)
		if mark == status.MarkUnhealthy {
			other.Label = string(r.Health)
		}
		if shown.Marks = append(shown.Marks, other); slices.Index(tones, other.Tone) < slices.Index(tones, shown.Tone) {
			shown.Tone = other.Tone
		}
	}
	if r.LeftBehind {
		shown.Marks = append(shown.Marks, badge{"unknown", "Left behind"})
	}
	return shown
}

func rowsOf(target *operate.TargetOverview, keep func(operate.Row) bool) []row {
	var rows []row
	for _, r := range target.Rows {
		if keep(r) {
			rows = append(rows, rowOf(r))
		}
	}
	return rows
}

// Label has the words of all its badges.
func (r row) Label() string {
	label := r.Badge.Label
	for _, mark := range r.Marks {
		label += ", " + mark.Label
	}
	return label
}

func comparePressing(a, b row) int {
	return cmp.Or(a.Urgency()-b.Urgency(), slices.Index(tones, a.Tone)-slices.Index(tones, b.Tone))
}

func pressingFirst(rows []row) []row {
	sorted := slices.Clone(rows)
	slices.SortStableFunc(sorted, comparePressing)
	return sorted
}

// Note is what a list says of it. A next step that has a command is left to the buttons, and to the Application's own page.
func (r row) Note() string {
	advice := r.Next.Advice
	if r.Next.Command != "" {
		advice = ""
	}
	return arrows(status.Join(r.Detail, r.HealthCause, advice))
}

// DriftNote names its first drifted object, or is empty.
func (r row) DriftNote() string {
	switch len(r.Drift) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("Drift in %s", r.Drift[0].Object)
	}
	return fmt.Sprintf("Drift in %s and %d more", r.Drift[0].Object, len(r.Drift)-1)
}

// Why is the detail of its status, and also has words for the reasons that come with none.
func (r row) Why() string {
	plain := map[status.Reason]string{
		status.AwaitingApproval: "wave " + r.Wave + " needs a person's approval", status.ManualChange: "no automatic class covers what is pending",
	}
	return arrows(cmp.Or(r.Detail, plain[r.Reason]))
}

// bar shows the share of each tone, in hundredths of its width.
type bar struct {
	Parts []barPart
	// Label counts the same Applications by their marks, as the tiles and the filter do. One can have several.
	Label string
}

type barPart struct {
	Tone        string
	Start, Size float64
}

func barOf(rows []row) bar {
	counts := map[string]int{}
	for _, r := range rows {
		counts[r.Tone]++
	}
	b := bar{Label: countMarks(rows)}
	// One failure among hundreds must still show.
	weight := func(n int) float64 { return max(float64(n), float64(len(rows))/25) }
	start, total := 0.0, 0.0
	for _, n := range counts {
		total += weight(n)
	}
	for _, tone := range slices.Backward(tones) {
		if n := counts[tone]; n > 0 {
			size := 100 * weight(n) / total
			b.Parts, start = append(b.Parts, barPart{tone, start, size}), start+size
		}
	}
	return b
}

// countMarks reads like "1 failed · 3 settled".
func countMarks(rows []row) string {
	var labels []string
	add := func(word string, counts func(row) bool) {
		n := 0
		for _, r := range rows {
			if counts(r) {
				n++
			}
		}
		if n > 0 {
			labels = append(labels, fmt.Sprint(n, " ", word))
		}
	}
	for _, mark := range status.Marks {
		add(strings.ToLower(string(mark)), func(r row) bool { return r.Has(mark) })
	}
	add("not reported", func(r row) bool { return !r.Reported })
	return strings.Join(labels, " · ")
}
