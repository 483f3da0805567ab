package operate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Moment is a line of a rollout's timeline.
type Moment struct {
	At           time.Time
	What, Detail string
}

// Timeline puts, within one second, the commands that let a wave start before it, and what came of the wave after it.
func (r RolloutReport) Timeline() []Moment {
	events, results := []Moment{{r.StartedAt, "Started", r.about()}}, []Moment{}
	for _, entry := range r.Entries {
		if e := MomentOf(entry); entry.By == "" || entry.Kind == history.RollbackRequest || entry.Kind == history.Rollback {
			results = append(results, e)
		} else {
			events = append(events, e)
		}
	}
	for _, wave := range r.Waves {
		events = append(events, Moment{wave.StartedAt, "WaveStarted", wave.Name})
		if !wave.EndedAt.IsZero() {
			events = append(events, Moment{wave.EndedAt, "WaveEnded", wave.Name})
		}
	}
	if events = append(events, results...); !r.EndedAt.IsZero() {
		events = append(events, Moment{r.EndedAt, "Ended", "after " + r.EndedAt.Sub(r.StartedAt).String()})
	}
	slices.SortStableFunc(events, func(a, b Moment) int { return a.At.Compare(b.At) })
	return events
}

// MomentOf describes an entry.
func MomentOf(e history.Entry) Moment { return Moment{e.At, string(e.Kind), entryText(e)} }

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
	return strings.TrimPrefix(strings.Join(parts, " ")+": "+e.Reason, ": ")
}

func (r RolloutReport) about() string {
	about := []string{fmt.Sprint(r.Applications, " Applications")}
	if r.Applications == 1 {
		about[0] = "1 Application"
	}
	if r.Group != "" {
		about = append(about, "group "+r.Group)
	}
	switch {
	case r.Class != "":
		about = append(about, "class "+strings.TrimSuffix(r.Class, ":"))
	case r.IsRemoval():
		about = append(about, "no automatic class")
	default:
		about = append(about, "a held change, synced outside the waves")
	}
	return strings.Join(about, ", ")
}

// RollbackOf returns who has had an Application roll the change back, and why, even if it was retried afterwards. It is zero if it has not.
func (r RolloutReport) RollbackOf(part history.Part) record.Stamp {
	for _, e := range slices.Backward(r.Entries) {
		isAbout := slices.Contains(e.Applications, part.Application) || part.Result == history.WasRolledBack && e.Covers(part.Application)
		if e.Kind == history.Rollback && isAbout {
			return e.Stamp
		}
	}
	return record.Stamp{}
}
