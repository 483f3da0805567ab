package frozen

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Poll asks the caller to read the resourceVersions of all that an Application renders, now and then. A field that
// someone adds leaves its object Synced, so nothing else tells of it. A Poll lasts for as long as each pass returns it.
type Poll struct {
	Application *observed.Application
	// Versions is the snapshot.VersionsOfRendered as of the last inspection. It is empty if there has been none.
	Versions string
}

// polling is the memory of a Poll.
type polling struct {
	versions string
	err      error
	// changed is true from a signal of other versions until an inspection that was asked for after it.
	changed bool
	// changedAt is zero until a pass has seen that signal.
	changedAt time.Time
}

func (p *polling) take(signal Signal) {
	if p.err = signal.Err; signal.Err == nil && signal.Versions != p.versions {
		p.changed, p.changedAt = true, time.Time{}
	}
}

// outdates reports whether a poll has found a change that a report may lack.
func (p *polling) outdates(report *Response) bool {
	return p.changed && (p.changedAt.IsZero() || report.at.Before(p.changedAt))
}

// keepPoll renews the Application's Poll.
func (u update) keepPoll() {
	p := &u.memory.polling
	if u.inspection == inspected {
		p.versions, p.changed = u.live.Report.RenderedVersions, p.outdates(u.live)
	}
	if !u.pass.Offline {
		u.pass.out.Polls = append(u.pass.out.Polls, Poll{u.Application, p.versions})
	}
}
