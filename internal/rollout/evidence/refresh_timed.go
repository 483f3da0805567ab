package evidence

import "time"

// lastRefresh is the memory of a RefreshNow.
type lastRefresh struct {
	// requestedAt is zero if none is wanted. finishedAt is zero until Argo CD has compared.
	requestedAt PassNumber
	finishedAt  time.Time
	hard        bool
}

// RefreshNow is the need for a refresh that something has to follow straight on. RefreshedAt then says when it ended.
type RefreshNow struct {
	Of   *Facts
	Hard bool
}

func (r RefreshNow) meet(p *Pass) {
	r.Of.memory.lastRefresh = lastRefresh{requestedAt: p.memory.now, hard: r.Hard}
	if r.Hard {
		Render{r.Of}.meet(p)
	} else {
		Compare{r.Of}.meet(p)
	}
}

// ForgetRefresh is the need to spend the last RefreshNow, so that nothing else follows on it.
type ForgetRefresh struct{ Of *Facts }

func (r ForgetRefresh) meet(*Pass) { r.Of.memory.lastRefresh = lastRefresh{} }

// RefreshedAt returns when the last RefreshNow ended. It is zero if that has not ended, or had to be hard and was not.
func (f *Facts) RefreshedAt(hard bool) time.Time {
	if last := f.memory.lastRefresh; last.hard || !hard {
		return last.finishedAt
	}
	return time.Time{}
}

func (o *object) followLastRefresh(now time.Time) {
	last, done := &o.lastRefresh, o.refreshedAt
	if last.hard {
		done = o.renderedAt
	}
	if last.requestedAt > 0 && last.finishedAt.IsZero() && done >= last.requestedAt {
		last.finishedAt = now
	}
}
