package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Kind says what an Entry is about.
type Kind string

// The kinds.
const (
	Approval Kind = "Approved"
	Pause    Kind = "Paused"
	// Resume is the end of a pause, and Retry is a resume of what has failed or was rolled back.
	Resume  Kind = "Resumed"
	Retry   Kind = "Retried"
	Release Kind = "Released"
	Skip    Kind = "Skipped"
	// OutsideSync is a sync that a person or a tool has started.
	OutsideSync Kind = "Synced"
	Failure     Kind = "Failed"
	Rollback    Kind = "RolledBack"
	LeftBehind  Kind = "LeftBehind"
	CaughtUp    Kind = "CaughtUp"
)

// Entry is one thing that has happened. By is empty where nobody did it, and the Reason of a failure is its message.
type Entry struct {
	Kind Kind `json:"kind"`
	record.Stamp
	// Applications has the first few that it is about, and More counts the others. None means all.
	Applications []string `json:"applications,omitempty"`
	More         int      `json:"more,omitempty"`
	// Summary says what was approved or released.
	Summary string `json:"summary,omitempty"`
	// Wave is that of an approval, and Until the end of a pause.
	Wave  string    `json:"wave,omitempty"`
	Until time.Time `json:"until,omitzero"`
}

// Log is a bounded list of entries, oldest first.
type Log struct {
	Entries []Entry `json:"entries,omitempty"`
	// Omitted counts those that no longer fit.
	Omitted int `json:"omitted,omitempty"`
}

// find returns the entry about the same event, or nil.
func (l *Log) find(e Entry) *Entry {
	for i := range l.Entries {
		if known := &l.Entries[i]; known.Kind == e.Kind && known.At.Equal(e.At) && known.By == e.By && known.Reason == e.Reason && known.Wave == e.Wave {
			return known
		}
	}
	return nil
}

// add makes one entry of an event that several Applications report.
func (l *Log) add(e Entry) {
	e.Reason, e.Summary = shortened(e.Reason), shortened(e.Summary)
	names := e.Applications
	if known := l.find(e); known != nil {
		known.name(names)
		return
	}
	e.Applications = nil
	e.name(names)
	l.Entries = append(l.Entries, e)
	slices.SortStableFunc(l.Entries, func(a, b Entry) int { return cmp.Or(a.At.Compare(b.At), a.rank()-b.rank()) })
	l.keep(maxEntries)
}

// rank puts a rollback after the failure that has caused it in the same second.
func (e *Entry) rank() int {
	if e.Kind == Rollback {
		return 1
	}
	return 0
}

func (e *Entry) name(applications []string) {
	for _, name := range applications {
		switch {
		case slices.Contains(e.Applications, name):
		case len(e.Applications) < maxNames:
			e.Applications = append(e.Applications, name)
		default:
			e.More++
		}
	}
}

// keep drops the oldest entries of the most frequent kind, so that a flood of failures pushes out no approval.
// The first of that kind stays, since it is often the cause of the others.
func (l *Log) keep(limit int) {
	for len(l.Entries) > limit {
		positions, most := map[Kind][]int{}, l.Entries[0].Kind
		for i, e := range l.Entries {
			if positions[e.Kind] = append(positions[e.Kind], i); len(positions[e.Kind]) > len(positions[most]) {
				most = e.Kind
			}
		}
		i := positions[most][min(1, len(positions[most])-1)]
		l.Entries, l.Omitted = slices.Delete(l.Entries, i, i+1), l.Omitted+1
	}
}
