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
	Unskip  Kind = "Unskipped"
	// Recovery is the resume that ends the hold after a loss of the agent's memory.
	Recovery Kind = "Recovered"
	TakeOver Kind = "TakenOver"
	// RollbackRequest is a person's or a class's wish. Only Rollback says that it has come true.
	RollbackRequest Kind = "RollbackRequested"
	// OutsideSync is a sync that a person or a tool has started.
	OutsideSync Kind = "Synced"
	Failure     Kind = "Failed"
	Rollback    Kind = "RolledBack"
	// Halt says that the change has failed or was rolled back in another rollout, and so goes nowhere in this one.
	Halt       Kind = "Halted"
	LeftBehind Kind = "LeftBehind"
	CaughtUp   Kind = "CaughtUp"
	// Dropped and Returned say that the set has stopped generating an Application, and that it generates it again.
	Dropped  Kind = "NoLongerGenerated"
	Returned Kind = "GeneratedAgain"
	// Deletion is the agent's, of an Application.
	Deletion Kind = "Deleted"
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

// Covers reports whether the entry may be about an Application.
func (e *Entry) Covers(application string) bool {
	return len(e.Applications) == 0 || e.More > 0 || slices.Contains(e.Applications, application)
}

// Log is a bounded list of entries, oldest first.
type Log struct {
	Entries []Entry `json:"entries,omitempty"`
	// Omitted counts those that no longer fit.
	Omitted int `json:"omitted,omitempty"`
}

// find returns the entry about the same event, or nil. A person's commands within one second differ only in what they are about.
func (l *Log) find(e Entry) (found *Entry) {
	for i := range l.Entries {
		known := &l.Entries[i]
		if known.Kind != e.Kind || !known.At.Equal(e.At) || known.By != e.By || known.Reason != e.Reason || known.Wave != e.Wave {
			continue
		}
		if slices.ContainsFunc(e.Applications, known.Covers) {
			return known
		}
		if known.Summary == "" || e.Summary == "" || known.Summary == shortened(e.Summary) {
			found = cmp.Or(found, known)
		}
	}
	return found
}

// mayHave reports whether an entry of a kind may be about an Application. That may be one which no longer fits.
func (l *Log) mayHave(kind Kind, application string) bool {
	return l.Omitted > 0 || slices.ContainsFunc(l.Entries, func(e Entry) bool { return e.Kind == kind && e.Covers(application) })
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
	l.insert(e)
}

func (l *Log) insert(e Entry) {
	l.Entries = append(l.Entries, e)
	slices.SortStableFunc(l.Entries, func(a, b Entry) int { return cmp.Or(a.At.Compare(b.At), a.rank()-b.rank()) })
	l.keep(maxEntries)
}

// rank puts a rollback after the failure and the request that have caused it in the same second.
func (e *Entry) rank() int { return slices.Index([]Kind{RollbackRequest, Rollback}, e.Kind) }

func (l Log) clone() Log {
	l.Entries = slices.Clone(l.Entries)
	for i := range l.Entries {
		l.Entries[i].Applications = slices.Clip(l.Entries[i].Applications)
	}
	return l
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
