package history

import (
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// maxMarks bounds what is remembered of held changes, and of drift. Beyond it, no more are announced.
const maxMarks = 500

// HeldMarks identify a held change in two ways, and it is news only if both are. Applications that come from
// different commits share the first. A commit on top of a held one, which may be unrelated, shares the second.
func HeldMarks(group string, c Claimed) (to, from string) {
	to = document.Digest(group, c.Key)
	switch {
	case c.Key == change.Key{}: // A deletion is news if it reads differently.
		to = document.Digest(group, c.Summary)
	case c.Key.Part == change.Commit:
		return to, document.Digest(group, c.Key.Origin, c.From, strings.Join(c.Files, "\n"))
	}
	return to, to
}

// announceHeld makes one notice for each group that has begun to hold something.
func (a *advance) announceHeld() {
	marks := a.standingHeldMarks()
	news, carriers := map[string][]string{}, map[string]*Member{}
	for i := range a.facts.Members {
		m := &a.facts.Members[i]
		for _, c := range m.Held {
			to, from := HeldMarks(m.Group, c)
			if !m.Known || marks[from] != "" || len(marks) >= maxMarks {
				continue
			}
			if marks[to] == "" {
				marks[to], news[m.Group] = m.Name, append(news[m.Group], c.Summary)
				if carriers[m.Group] == nil {
					carriers[m.Group] = m
				}
			}
			marks[from] = m.Name
		}
	}
	a.HeldTold, a.changed = marks, a.changed || !maps.Equal(marks, a.HeldTold)
	for _, group := range slices.Sorted(maps.Keys(news)) {
		m, command := carriers[group], "release "+a.facts.Target+" --dry-run"
		if m.Reason == status.WaveClosed {
			command = "status " + a.facts.Target
		}
		a.notify(status.EventHeld, m.Name, a.subject(group)+": a change is held for a person", sentences(problem.Enumerate(news[group]), m.HeldBecause), command)
	}
}

// standingHeldMarks keeps a mark while its change is pending anywhere, or while the Application that had it cannot say.
func (a *advance) standingHeldMarks() map[string]string {
	marks := map[string]string{}
	if len(a.HeldTold) == 0 {
		return marks
	}
	unknown := map[string]bool{}
	keep := func(m *Member, c Claimed) {
		to, from := HeldMarks(m.Group, c)
		for _, mark := range []string{to, from} {
			if holder := a.HeldTold[mark]; holder == m.Name || holder != "" && marks[mark] == "" {
				marks[mark] = m.Name
			}
		}
	}
	for i := range a.facts.Members {
		m := &a.facts.Members[i]
		unknown[m.Name] = !m.Known
		for _, c := range slices.Concat(m.Held, m.Pending) {
			keep(m, c)
		}
	}
	for mark, application := range a.HeldTold {
		if unknown[application] {
			marks[mark] = application
		}
	}
	return marks
}
