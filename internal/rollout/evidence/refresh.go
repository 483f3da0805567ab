package evidence

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Refresh asks Argo CD to look at an object again. The caller writes an Application's with ResourceVersion as the
// precondition, reports success to Memory.AddRefresh, and never shows a later pass an older object.
type Refresh struct {
	observed.Ref
	ResourceVersion string
	// Hard makes Argo CD render again, without its caches.
	Hard bool

	at, proves PassNumber
	// after is the key of the operation that had ended when the refresh was requested.
	after string
}

// AddRefresh notes a refresh that was written.
func (m *Memory) AddRefresh(refresh Refresh) {
	if o := m.objects[refresh.Ref]; o != nil {
		o.requested = &refresh
	}
}

func (o *object) finishRefresh() {
	done := o.requested
	proves := done.proves
	if done.IsSet {
		// A pass of the set controller that began too early can consume one request.
		// So a request is known to be obeyed only when the next is consumed too.
		proves = o.refreshedAt
	}
	o.provenAt, o.refreshedAt, o.requested = max(o.provenAt, proves), done.at, nil
	if done.Hard {
		o.renderedAt = done.at
	}
	o.reflects = cmp.Or(done.after, o.reflects)
}

// request waits for a refresh that is under way, since that one may have begun too early.
func (p *Pass) request(meta *observed.Meta, refresh Refresh) {
	if p.readOnly || meta.Refreshing || p.refreshing[refresh.Ref] {
		return
	}
	refresh.ResourceVersion, refresh.at = meta.ResourceVersion, p.memory.now
	p.requests.Refreshes, p.refreshing[refresh.Ref] = append(p.requests.Refreshes, refresh), true
}

// Compare is the need for Argo CD to compare an Application again.
type Compare struct{ Of *Facts }

func (c Compare) meet(p *Pass) {
	f := c.Of
	refresh := Refresh{Ref: observed.Ref{Name: f.Name}, proves: f.setProvenAt}
	if f.hasEndedOperation() && !p.now.Before(f.effectiveAt().Add(SettleTime)) {
		refresh.after = f.Operation.Key
	}
	p.request(&f.Meta, refresh)
}

// AwaitComparisonOf returns nil once any other Application has been compared on a request made in a pass, or later.
// It has to be called in every pass. The comparison proves nothing of that Application's spec.
func (f *Facts) AwaitComparisonOf(other *observed.Application, since PassNumber) Need {
	if f.pass.memory.of(observed.Ref{Name: other.Name}, &other.Meta).refreshedAt >= since {
		return nil
	}
	return compareOther{other}
}

type compareOther struct{ of *observed.Application }

func (c compareOther) meet(p *Pass) {
	p.request(&c.of.Meta, Refresh{Ref: observed.Ref{Name: c.of.Name}})
}

// Render is the need for Argo CD to render an Application without its caches.
type Render struct{ Of *Facts }

func (r Render) meet(p *Pass) {
	p.request(&r.Of.Meta, Refresh{Ref: observed.Ref{Name: r.Of.Name}, Hard: true})
}

// Generate is the need for Argo CD to refresh the set of an Application.
type Generate struct{ Of *Facts }

func (g Generate) meet(p *Pass) { p.request(&g.Of.set.Meta, Refresh{Ref: g.Of.Target}) }

// Prove is the need for a status that reflects everything that was seen up to a pass. It takes a refresh of the set,
// which may rewrite its Applications, and after that one of the Application.
type Prove struct {
	Of    *Facts
	Since PassNumber
}

func (n Prove) meet(p *Pass) {
	switch f := n.Of; {
	case f.memory.provenAt >= n.Since:
	case f.setProvenAt < n.Since:
		Generate{f}.meet(p)
	default:
		Compare{f}.meet(p)
	}
}

// ConfirmRunning returns nil once the status is known to be newer than the running sync, which has these inputs.
// Auto-sync can be ahead of the status, as after a retry that has refreshed.
func ConfirmRunning(f *Facts, inputs change.Inputs) Need {
	digest := inputs.Digest()
	if running := f.memory.running; running.Value == digest && f.memory.refreshedAt >= running.At {
		return nil
	}
	return confirmRunning{f, digest}
}

type confirmRunning struct {
	of     *Facts
	inputs string
}

func (c confirmRunning) meet(p *Pass) {
	c.of.memory.running = c.of.memory.running.See(c.inputs, p.memory.now)
	Compare{c.of}.meet(p)
}
