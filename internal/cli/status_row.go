package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// row is an Application in a table. It has the object at fault and the next step, and leaves the rest to detailLines.
type row struct {
	wave, name string
	state      status.State
	// marks has what is true of it beside its state, as in ", Degraded, drifted".
	marks, pending, reason string
	// isAbridged is true if reason lacks a part of the message.
	isAbridged bool
}

func rowOf(a status.Answer) row {
	r := row{wave: cmp.Or(a.Wave, "-"), name: a.Name, state: a.State, marks: marksOf(a), pending: pendingCell(a)}
	if !a.Reported {
		r.reason = "the agent has not reported yet"
		return r
	}
	next := a.Next.String()
	if a.Reason == status.RolloutHalted && (a.Blocker == nil || a.Blocker.Application != "") { // The row of the Application that has halted it has the same step.
		next = ""
	}
	short := status.Join(abridge(a.Detail), abridge(a.HealthCause), next)
	if r.reason, r.isAbridged = string(a.Reason), short != a.Message; short != "" {
		r.reason += ": " + short
	}
	return r
}

// abridge takes the middle words out of a long text, whose start names the object and whose end has the cause.
func abridge(text string) string {
	const start, end, gap = 80, 110, " ... "
	runes := []rune(text)
	if len(runes) <= start+len(gap)+end {
		return text
	}
	head, tail := string(runes[:start]), string(runes[len(runes)-end:])
	if i := strings.LastIndexByte(head, ' '); i > 0 {
		head = head[:i]
	}
	return head + gap + tail[strings.IndexByte(tail, ' ')+1:]
}

func marksOf(a status.Answer) string {
	words := []string{""}
	for _, mark := range a.OtherMarks() {
		if mark == status.MarkUnhealthy {
			words = append(words, string(a.Health))
		} else {
			words = append(words, strings.ToLower(string(mark)))
		}
	}
	if a.Paused && a.Reason != status.Paused {
		words = append(words, "paused")
	}
	if a.LeftBehind {
		words = append(words, "left behind")
	}
	return strings.Join(words, ", ")
}

func pendingCell(a status.Answer) string {
	var changes []string
	for _, change := range a.Pending {
		if change.Held {
			change.Summary += " (held)"
		}
		changes = append(changes, change.Summary)
	}
	return cmp.Or(strings.Join(changes, ", "), "-")
}

// detailLines has the whole status of one Application, with a line for each part.
func detailLines(a status.Answer) string {
	var text strings.Builder
	add := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&text, "%-12s %s\n", label+":", printable(value))
		}
	}
	r := rowOf(a)
	add("Application", a.Name)
	add("Group", a.Group)
	add("Wave", a.Wave)
	add("State", cmp.Or(string(a.State), "not reported yet")+r.marks)
	if len(a.Pending) > 0 {
		add("Pending", r.pending)
	}
	add("Reason", string(a.Reason))
	add("Detail", a.Detail)
	if removal := a.Removal; removal != nil {
		for _, object := range removal.Objects {
			add("Deletes", object.String())
		}
		if removal.More > 0 {
			add("Deletes", fmt.Sprintf("%d more", removal.More))
		}
	}
	add("Health", cmp.Or(a.HealthCause, string(a.Health)))
	for _, note := range a.Notes {
		add("Note", note)
	}
	add("Next", a.Next.String())
	if holder := a.Holder; holder != nil {
		add("Waits for", holder.Name+": "+rowOf(*holder).reason)
	}
	return text.String()
}
