package history

import (
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// lateness is how long a set may take to write an edit into its last Application. Later, the same key is another edit.
const lateness = 5 * time.Minute

func (f *follower) seriesFor(c Claimed) seriesID {
	return newSeriesID(f.Group, c.Class, c.Key.Part, c.Claim)
}

// latest returns the newest rollout of the change in which the Application has one of the stages, or any if none is given.
func (f *follower) latest(c Claimed, among ...stage) *Rollout {
	for _, r := range slices.Backward(f.series[f.seriesFor(c)]) {
		if r.Key == c.Key && (len(among) == 0 || slices.Contains(among, f.stageIn(r))) {
			return r
		}
	}
	return nil
}

// join returns the rollout in which the Application takes a change, and opens one if need be. It is nil if none may be opened.
func (f *follower) join(c Claimed) *Rollout {
	r := f.latest(c)
	if r == nil || !f.mayJoin(r, c) {
		if f.LeftBehind && c.Class != "" || len(f.open) >= maxOpen {
			return nil
		}
		f.LastID++
		r = &Rollout{Account: Account{ID: f.LastID, Group: f.Group, Class: c.Class, Key: c.Key, StartedAt: f.now}, Claim: c.Claim}
		id := f.seriesFor(c)
		f.Rollouts, f.series[id] = append(f.Rollouts, r), append(f.series[id], r)
	}
	if f.stageIn(r) == absent {
		f.introduce(r, c)
	}
	return r
}

func (f *follower) mayJoin(r *Rollout, c Claimed) bool {
	series := f.series[f.seriesOf(r)]
	isNewest := series[len(series)-1] == r
	switch s := f.stageIn(r); {
	case r.IsOpen() && c.Key == change.CreateKey: // It was deleted, and is made again.
		return true
	case s == done, s == applied, s == failing && f.Sync.Phase == Deployed && slices.Contains(f.accounted, r):
		return false // It has had that change, so this is another with the same key.
	case r.IsOpen(), s == leftBehind:
		return true
	case s == rolledBack:
		return isNewest
	case c.Key == change.CreateKey: // Argo CD may take its time to compare one that was there.
		return isNewest && f.CreatedAt.Before(r.EndedAt)
	}
	return isNewest && (c.Key.Revision != "" || f.now.Sub(r.EndedAt) <= lateness)
}

// introduce adds what an Application brings to a rollout: its summary, and the commands from before the start.
func (f *follower) introduce(r *Rollout, c Claimed) {
	if summary := shortened(c.Summary); len(r.Changes) < maxSummaries && !slices.Contains(r.Changes, summary) {
		r.Changes = append(r.Changes, summary)
	}
	if f.Release != nil && strings.HasPrefix(c.Class, releasePrefix) {
		r.add(Entry{Kind: Release, Stamp: *f.Release})
	}
	if f.Pause != nil && c.Class != "" {
		entry := Entry{Kind: Pause, Stamp: f.Pause.Stamp, Until: f.Pause.Until}
		if f.Pause.OfOne {
			entry.Applications = []string{f.Name}
		}
		r.add(entry)
	}
}
