package history

import (
	"slices"
	"strings"
)

const (
	// MaxBytes bounds the stored form.
	MaxBytes = 512 << 10
	// maxEnded and maxOpen count rollouts. A change that finds no room is recorded once there is some.
	maxEnded = 100
	maxOpen  = 500
	// These are for each rollout, and for each entry.
	maxEntries   = 50
	maxSummaries = 5
	maxNames     = 10
	maxTextBytes = 500
)

func shortened(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes-len("...")], "") + "..."
}

// trim drops the oldest rollouts, and the Applications that are gone and in none of the others.
func (h *History) trim(members []*Member) {
	h.keepEnded(maxEnded)
	needed := make([]bool, len(members))
	for position, m := range members {
		needed[position] = m != nil || slices.ContainsFunc(h.Rollouts, func(r *Rollout) bool { return r.Stages.at(position) != absent })
	}
	if !slices.Contains(needed, false) {
		return
	}
	h.Applications = only(needed, h.Applications)
	for _, r := range h.Rollouts {
		r.Stages = only(needed, r.Stages)
	}
}

func only[List ~[]T, T any](needed []bool, list List) List {
	kept := list[:0]
	for position, item := range list {
		if needed[position] {
			kept = append(kept, item)
		}
	}
	return kept
}

// keepEnded drops the rollouts that ended first, so that one which has taken long is not lost the moment that it ends.
func (h *History) keepEnded(limit int) {
	ended := slices.DeleteFunc(slices.Clone(h.Rollouts), (*Rollout).isOpen)
	if len(ended) <= limit {
		return
	}
	slices.SortStableFunc(ended, func(a, b *Rollout) int { return a.EndedAt.Compare(b.EndedAt) })
	h.Rollouts = slices.DeleteFunc(h.Rollouts, func(r *Rollout) bool { return slices.Contains(ended[:len(ended)-limit], r) })
}

// shrink gives up a quarter of the ended rollouts, or else half of the entries. It reports false if there are neither.
func (h *History) shrink() bool {
	ended, entries := 0, 0
	for _, r := range h.Rollouts {
		if entries = max(entries, len(r.Entries)); !r.isOpen() {
			ended++
		}
	}
	if ended > 0 {
		h.keepEnded(ended * 3 / 4)
		return true
	}
	for _, r := range h.Rollouts {
		r.keep(entries / 2)
	}
	return entries > 0
}
