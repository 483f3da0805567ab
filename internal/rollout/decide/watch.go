package decide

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

// Signal is what a Watch has found: other versions, that it does not work, or that it works again.
type Signal struct {
	Application observed.Name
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
	if s := m.objects[observed.Ref{Name: signal.Application}]; s != nil {
		s.watching.latest, s.watching.signalledAt = signal, time.Time{}
	}
}

// watchLag is how far Argo CD's word of an edit may be ahead of its answer about the objects. It also spaces out questions.
const watchLag = time.Second

// watchWants returns how old the report may get, or zero if it stays good.
func (p *pass) watchWants(a *app) time.Duration {
	w, asked := &a.memory.watching, a.memory.queries[Live]
	if w.signalledAt.IsZero() {
		w.signalledAt = p.Now
	}
	if asked == nil || asked.response == nil || w.latest.Versions == "" || w.latest.Versions == asked.response.Report.Versions {
		return 0
	}
	if asked.response.at.Before(w.signalledAt.Add(watchLag)) {
		return watchLag
	}
	return 0
}

// keepWatch renews the Application's Watch. One stays through a sync or a repair, to spare a new stream.
func (p *pass) keepWatch(a *app) {
	w := &a.memory.watching
	switch a.inspection {
	case inspected:
		w.Watch = Watch{a.Name, a.live.Report.Watched, a.live.Report.Versions}
	case notNeeded, unavailable:
		w.Watch = Watch{}
	default:
	}
	if len(w.Objects) == 0 {
		*w = watching{}
		return
	}
	p.out.Watches = append(p.out.Watches, w.Watch)
}
