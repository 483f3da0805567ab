package evidence

import (
	"cmp"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Watch asks the caller to look out for edits of objects that are OutOfSync already, since those
// need not change the Application. It lasts for as long as each pass returns it.
type Watch struct {
	Application observed.Name
	Objects     []manifest.Object
	// Versions is the snapshot.VersionsOf the objects as they were last inspected.
	Versions string
}

// Poll asks the caller to read the resourceVersions of all that an Application renders, now and then. A field that
// someone adds leaves its object Synced, so nothing else tells of it. A Poll lasts for as long as each pass returns it.
type Poll struct {
	Application *observed.Application
	// Versions is the snapshot.VersionsOfRendered as of the last inspection. It is empty if there has been none.
	Versions string
}

// Signal is what a Watch or a Poll has found: other versions, that it does not work, or that it works again.
type Signal struct {
	Application observed.Name
	Polled      bool
	Versions    string
	Err         error
}

// watching is the memory of a Watch.
type watching struct {
	Watch
	latest Signal
	// signalledAt is zero until a pass has seen the latest signal.
	signalledAt time.Time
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

// outdates reports whether a poll has found a change that a report may lack.
func (p *polling) outdates(report Receipt) bool {
	return p.changed && (p.changedAt.IsZero() || report.AskedAt.Before(p.changedAt))
}

// AddSignal stores a signal for the next pass.
func (m *Memory) AddSignal(signal Signal) {
	switch o := m.objects[observed.Ref{Name: signal.Application}]; {
	case o == nil:
	case !signal.Polled:
		o.watching.latest, o.watching.signalledAt = signal, time.Time{}
	case signal.Err == nil && signal.Versions != o.polling.versions:
		o.polling = polling{versions: o.polling.versions, changed: true}
	default:
		o.polling.err = signal.Err
	}
}

// PollHasChanged reports whether a poll has found a change that no inspection has seen yet.
func (f *Facts) PollHasChanged() bool { return f.memory.polling.changed }

// watchLag is how far Argo CD's word of an edit may be ahead of its response about the objects. It also spaces out queries.
const watchLag = time.Second

// AskLive returns the report on the live objects, with the need for a newer one once a watch or a poll has outdated it.
func AskLive(f *Facts, subject string, question func() LiveQuestion) (Reply[LiveAnswer], Need) {
	if f.Refreshing { // Argo CD is about to replace what it would answer.
		return Live.Reply(f, subject), nil
	}
	w, p := &f.memory.watching, &f.memory.polling
	w.signalledAt, p.changedAt = cmp.Or(w.signalledAt, f.Now), cmp.Or(p.changedAt, f.Now)
	var maxAge time.Duration
	last := Live.Latest(f)
	isEdited := w.latest.Versions != "" && w.latest.Versions != last.Answer.Versions
	if isEdited && last.AskedAt.Before(w.signalledAt.Add(watchLag)) || p.outdates(last.Receipt) {
		maxAge = watchLag
	}
	return Live.Ask(f, subject, maxAge, question)
}

// KeepWatching renews the Application's Watch and its Poll, with the versions of the report if there is one. Without
// one, the Watch ends if it is needless, and otherwise stays, which spares a new stream after a sync or a repair.
// The error says why one of the two does not work.
func KeepWatching(f *Facts, report *Reply[LiveAnswer], isNeedless bool) (Need, error) {
	w, p := &f.memory.watching, &f.memory.polling
	if report != nil {
		w.Watch = Watch{f.Name, report.Answer.Watched, report.Answer.Versions}
		p.versions, p.changed = report.Answer.RenderedVersions, p.outdates(report.Receipt)
	}
	if isNeedless || len(w.Objects) == 0 {
		*w = watching{}
	}
	return keepWatching{f}, cmp.Or(w.latest.Err, p.err)
}

type keepWatching struct{ of *Facts }

func (k keepWatching) meet(p *Pass) {
	f := k.of
	if watch := f.memory.watching.Watch; len(watch.Objects) > 0 {
		p.requests.Watches = append(p.requests.Watches, watch)
	}
	if !f.Mode.Offline {
		p.requests.Polls = append(p.requests.Polls, Poll{f.Application, f.memory.polling.versions})
	}
}
