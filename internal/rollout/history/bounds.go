package history

import (
	"slices"
	"strings"
)

const (
	// MaxBytes bounds the stored form, at less than half of what a ConfigMap can hold.
	MaxBytes = 480 << 10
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

// trim drops the oldest rollouts, and the Applications that are in none of the others and do not exist.
func (h *History) trim(exists func(position int) bool) {
	h.keepEnded(maxEnded)
	var kept []Application
	positions := make([]int, len(h.Applications))
	for position, application := range h.Applications {
		positions[position] = len(kept)
		if exists(position) || slices.ContainsFunc(h.Rollouts, func(r *Rollout) bool { return r.Stages.at(position) != absent }) {
			kept = append(kept, application)
		}
	}
	if len(kept) == len(h.Applications) {
		return
	}
	for i, r := range h.Rollouts {
		h.Rollouts[i] = r.renumbered(func(position int) int { return positions[position] })
	}
	h.Applications = kept
}

// renumbered returns a copy whose Applications have other positions.
func (r *Rollout) renumbered(positionOf func(int) int) *Rollout {
	moved := *r
	moved.Stages, moved.Syncs = nil, syncs{Base: r.Syncs.Base}
	for position, s := range r.Stages {
		if s == absent {
			continue
		}
		to := positionOf(position)
		moved.Stages.set(to, s)
		if at, with, found := r.Syncs.get(position); found {
			moved.Syncs.set(to, at, with)
		}
	}
	return &moved
}

// keepEnded drops the rollouts that ended first, so that one which has taken long is not lost the moment that it ends.
func (h *History) keepEnded(limit int) {
	ended := slices.DeleteFunc(slices.Clone(h.Rollouts), (*Rollout).IsOpen)
	if len(ended) <= limit {
		return
	}
	slices.SortStableFunc(ended, func(a, b *Rollout) int { return a.EndedAt.Compare(b.EndedAt) })
	h.Rollouts = slices.DeleteFunc(h.Rollouts, func(r *Rollout) bool { return slices.Contains(ended[:len(ended)-limit], r) })
}

// Shrink gives up a quarter of the ended rollouts, or else half of the entries. It reports false if there are neither.
func (h *History) Shrink() bool {
	ended, entries := 0, 0
	for _, r := range h.Rollouts {
		if entries = max(entries, len(r.Entries)); !r.IsOpen() {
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
