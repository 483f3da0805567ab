package frozen

import (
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

// AddSignal stores a signal for the next pass.
func (m *Memory) AddSignal(signal Signal) {
	switch s := m.objects[observed.Ref{Name: signal.Application}]; {
	case s == nil:
	case signal.Polled:
		s.polling.take(signal)
	default:
		s.watching.latest, s.watching.signalledAt = signal, time.Time{}
	}
}

// watchLag is how far Argo CD's word of an edit may be ahead of its response about the objects. It also spaces out queries.
const watchLag = time.Second

// reportMaxAge returns how old the report on the live objects may get, or zero if it stays good.
func (a *app) reportMaxAge() time.Duration {
	w, asked := &a.memory.watching, a.memory.queries[Live]
	if asked == nil || asked.response == nil {
		return 0
	}
	edited := w.latest.Versions != "" && w.latest.Versions != asked.response.Report.Versions
	if edited && asked.response.at.Before(w.signalledAt.Add(watchLag)) || a.memory.polling.outdates(asked.response) {
		return watchLag
	}
	return 0
}

// keepWatch renews the Application's Watch. One stays through a sync or a repair, to spare a new stream.
func (u update) keepWatch() {
	w := &u.memory.watching
	switch u.inspection {
	case inspected:
		w.Watch = Watch{u.Name, u.live.Report.Watched, u.live.Report.Versions}
	case notNeeded, unavailable:
		w.Watch = Watch{}
	default:
	}
	if len(w.Objects) == 0 {
		*w = watching{}
		return
	}
	u.pass.out.Watches = append(u.pass.out.Watches, w.Watch)
}
