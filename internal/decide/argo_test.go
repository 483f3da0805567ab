package decide_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/change"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// release is all that a simulated Application can deploy. Each field counts up from 1.
type release struct {
	// chart and commit come from repositories, and Argo CD resolves them late.
	chart, commit int
	// image and message are inline values, which the set writes late.
	image, message int
}

func (r release) inputs() change.Inputs {
	inline := fmt.Sprintf(`{"helm":{"valuesObject":{"image":%d,"message":%d}}}`, r.image, r.message)
	return change.Inputs{Project: "default", Sources: []change.Source{
		{RepoURL: "charts", Chart: "app", TargetRevision: "*", Revision: strconv.Itoa(r.chart), Inline: inline},
		{RepoURL: "git", Ref: "values", TargetRevision: "main", Revision: strconv.Itoa(r.commit)},
	}}
}

func releaseOf(inputs change.Inputs) release {
	var r release
	r.chart, _ = strconv.Atoi(inputs.Sources[0].Revision)
	r.commit, _ = strconv.Atoi(inputs.Sources[1].Revision)
	_, _ = fmt.Sscanf(inputs.Sources[0].Inline, `{"helm":{"valuesObject":{"image":%d,"message":%d}}}`, &r.image, &r.message)
	return r
}

// argo simulates what matters of Argo CD to the order of events: everything it does comes late, and in steps.
type argo struct {
	now time.Time
	// head is what the repositories and the set's template have.
	head release
	// values has the content of each commit. A commit for someone else repeats the last.
	values []int
	// broken has the charts whose syncs fail, and sick those that turn Degraded.
	broken, sick map[int]bool
	// deaf makes it drop each request to refresh as if it had obeyed, which leaves the agent without evidence.
	deaf bool

	version int
	set     observed.Set
	setPass *setPass
	apps    []*application
	// The watches of sets and of Applications each keep their order, and run behind independently.
	setEvents []observed.Set
	appEvents []observed.Application
}

type setPass struct {
	template release
	left     []*application
}

// application has the object that Kubernetes stores, and the truth behind it.
type application struct {
	observed.Application
	wave int
	spec release
	// compared is what the status is about.
	compared   release
	comparison *comparison

	// live is zero before the first sync, and deployed is the last that succeeded.
	live, deployed release
	health         rule.Health
	// lastFull is the key of the last full sync, and outcome is how that has ended so far.
	lastFull string
	outcome  observed.Phase
	// proven has each chart and image that has been deployed and Healthy here.
	provenCharts, provenImages map[int]bool
}

// comparison is one that has been read and not yet written.
type comparison struct {
	release
	at             time.Time
	synced, absent bool
	health         rule.Health
	requested      bool
}

func newArgo() *argo {
	return &argo{
		now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), head: release{1, 1, 1, 1}, values: []int{0, 1},
		broken: map[int]bool{}, sick: map[int]bool{},
		set: observed.Set{Meta: observed.Meta{Name: observed.Name{Namespace: "argocd", Name: "web"}, UID: "web"}},
	}
}

func (c *argo) add(name string, labels map[string]string) *application {
	a := &application{spec: c.head, health: rule.Missing, provenCharts: map[int]bool{}, provenImages: map[int]bool{}}
	a.Meta = observed.Meta{Name: observed.Name{Namespace: "argocd", Name: name}, UID: name, Labels: maps.Clone(labels)}
	a.MultiSource = true
	c.apps = append(c.apps, a)
	c.store(a)
	return a
}

func (c *argo) commit(matters bool) {
	content := c.values[c.head.commit]
	if matters {
		content++
	}
	c.head.commit, c.values = c.head.commit+1, append(c.values, content)
}

func (c *argo) rendersSame(a, b release) bool {
	a.commit, b.commit = c.values[a.commit], c.values[b.commit]
	return a == b
}

// stamp has the precision of Kubernetes.
func (c *argo) stamp() time.Time { return c.now.Truncate(time.Second) }

func (c *argo) store(a *application) {
	c.version++
	target := release{a.compared.chart, a.compared.commit, a.spec.image, a.spec.message}
	a.ResourceVersion, a.Target, a.Compared = strconv.Itoa(c.version), target.inputs(), target == a.compared
	a.Fingerprint = fmt.Sprint(a.spec.image, a.spec.message)
	c.appEvents = append(c.appEvents, a.Application)
}

func (c *argo) storeSet() {
	c.version++
	c.set.ResourceVersion = strconv.Itoa(c.version)
	c.setEvents = append(c.setEvents, c.set)
}

// stepSet begins a pass, updates one Application, or ends the pass. A pass consumes a request that came after it began.
func (c *argo) stepSet(pick func(int) int) {
	switch {
	case c.deaf && c.set.Refreshing:
		c.set.Refreshing = false
		c.storeSet()
	case c.setPass == nil:
		c.setPass = &setPass{c.head, slices.Clone(c.apps)}
	case len(c.setPass.left) > 0:
		i := pick(len(c.setPass.left))
		if a, template := c.setPass.left[i], c.setPass.template; a.spec.image != template.image || a.spec.message != template.message {
			a.spec = template
			c.store(a)
		}
		c.setPass.left = slices.Delete(c.setPass.left, i, i+1)
	default:
		if c.setPass = nil; c.set.Refreshing {
			c.set.Refreshing = false
			c.storeSet()
		}
	}
}

// stepComparison reads or writes. Without a request or a poll, it keeps the revisions it has.
func (c *argo) stepComparison(a *application, poll bool) {
	if next := a.comparison; next != nil {
		a.compared, a.ComparedAt, a.Synced, a.Absent, a.Health = next.release, next.at, next.synced, next.absent, next.health
		a.Refreshing, a.comparison = a.Refreshing && !next.requested, nil
		c.store(a)
		return
	}
	if c.deaf && a.Refreshing {
		a.Refreshing = false
		c.store(a)
		return
	}
	target := release{a.compared.chart, a.compared.commit, a.spec.image, a.spec.message}
	if poll || a.Refreshing || target.chart == 0 {
		target.chart, target.commit = c.head.chart, c.head.commit
	}
	a.comparison = &comparison{target, c.stamp(), c.rendersSame(a.live, target), a.live == release{}, a.health, a.Refreshing}
}

func (c *argo) request(a *application, op observed.Operation) {
	op.Phase = observed.Requested
	if a.Operation = &op; op.Full() {
		a.lastFull, a.outcome = op.Key, op.Phase
	}
	c.store(a)
}

// syncByHand deploys the newest of everything, as the button does.
func (c *argo) syncByHand(a *application) {
	if !a.Operation.Active() {
		target := release{c.head.chart, c.head.commit, a.spec.image, a.spec.message}
		c.request(a, observed.Operation{Key: document.Digest(c.version), By: "a person", Sources: target.inputs().Sources})
	}
}

func (c *argo) stepOperation(a *application) {
	if !a.Operation.Active() {
		return
	}
	op := *a.Operation
	switch target := releaseOf(change.Inputs{Sources: op.Sources}); {
	case op.Phase == observed.Requested:
		op.Phase, op.StartedAt = observed.Running, c.stamp()
	case op.DryRun:
		op.Phase, op.FinishedAt, op.Results = observed.Succeeded, c.stamp(), []observed.Result{{Applied: true}}
	case op.Phase == observed.Terminating || c.broken[target.chart]:
		a.outcome = op.Phase
		op.Phase, op.FinishedAt, op.Message = observed.Failed, c.stamp(), "the hook failed"
	default:
		if !c.rendersSame(a.live, target) {
			a.health = rule.Progressing
		}
		op.Phase, op.FinishedAt, a.live, a.deployed, a.outcome = observed.Succeeded, c.stamp(), target, target, observed.Succeeded
		entry := observed.Deployment{Number: 1, Sources: op.Sources, Automated: op.Automated, StartedAt: op.StartedAt, FinishedAt: op.FinishedAt}
		if n := len(a.History); n > 0 {
			entry.Number, a.History = a.History[n-1].Number+1, []observed.Deployment{a.History[n-1]}
		}
		a.History = append(a.History, entry)
	}
	a.Operation = &op
	c.store(a)
}

func (c *argo) stepHealth(a *application) {
	if a.health == rule.Progressing {
		if a.health = rule.Healthy; c.sick[a.live.chart] {
			a.health = rule.Degraded
		}
	}
	if a.health == rule.Healthy {
		a.provenCharts[a.live.chart], a.provenImages[a.live.image] = true, true
	}
}
