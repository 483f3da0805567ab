package history

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

var kindOfVerb = map[record.Verb]Kind{
	record.Approve: Approval, record.BeginPause: Pause, record.EndPause: Resume, record.Resume: Retry,
	record.Retry: Retry, record.Ship: Release, record.Skip: Skip, record.Unskip: Unskip, record.RollBack: RollbackRequest,
	record.EndLoss: Recovery, record.HandOver: TakeOver,
}

// LogOf turns a journal into entries.
func LogOf(journal record.Journal) Log {
	var log Log
	for _, command := range journal {
		log.add(entryOf(command))
	}
	return log
}

func entryOf(c record.Command) Entry {
	kind, known := kindOfVerb[c.Verb]
	if !known { // It is from a later release.
		kind = Kind(c.Verb)
	}
	return Entry{Kind: kind, Stamp: c.Stamp, Applications: c.Applications, Summary: c.Summary, Wave: c.Wave, Until: c.Until}
}

func (a *advance) readJournals() {
	for _, command := range a.facts.Journal.After(a.LastCommand) {
		if entry := entryOf(command); !a.file(entry, command) {
			a.Commands.add(entry)
		}
		a.LastCommand, a.changed = command.ID, true
	}
	// A command to all changes only the histories of targets that are rolling out.
	for _, command := range a.facts.JournalOfAll.After(a.LastCommandToAll) {
		for _, r := range a.open {
			if (r.Class != "" || r.IsRemoval()) && !command.At.Before(r.StartedAt) && (r.IsOpen() || !command.At.After(r.EndedAt)) {
				r.add(entryOf(command))
				a.LastCommandToAll, a.changed = command.ID, true
			}
		}
	}
}

// file adds a command to the rollouts that it concerns, and reports whether there are any.
func (a *advance) file(command Entry, given record.Command) (filed bool) {
	for _, r := range a.open {
		known := r.find(command)
		switch {
		case len(given.Keys) > 0 && !slices.Contains(given.Keys, r.Key), given.OnlyHeld && !strings.HasPrefix(r.Class, releasePrefix) && !r.IsRemoval():
			continue
		case known != nil && command.Kind == RollbackRequest:
		case known != nil:
			known.Summary = shortened(command.Summary)
			known.name(command.Applications)
		// The stages say which rollout a rollback is to undo.
		case command.Kind == RollbackRequest || r.ID >= a.firstNewID || !a.concerns(command, r):
			continue
		default:
			r.add(command)
		}
		filed = true
	}
	return filed
}

func (a *advance) concerns(command Entry, r *Rollout) bool {
	return len(command.Applications) == 0 || slices.ContainsFunc(command.Applications, func(name string) bool {
		position, listed := a.positions[name]
		if !listed {
			return false
		}
		s := r.Stages.at(position)
		return s.isActive() || a.moved[r][position] || s != absent && command.Kind != Approval && command.Kind != Release
	})
}
