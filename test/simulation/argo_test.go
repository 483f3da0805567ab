package simulation_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// argo simulates what matters of Argo CD to the order of events: everything it does comes late, and in steps.
// It misleads as the real one does: it reports commits that it has not rendered, and keeps renders that are out of date.
type argo struct {
	now time.Time
	// skew is how far its clock is ahead of the agent's.
	skew time.Duration
	// head is what the repositories and the set's template have.
	head    release
	commits []values
	// builds counts how often each chart has been published again.
	builds map[int]int
	// broken has the charts whose syncs fail, and sick those that turn Degraded.
	broken, sick map[int]bool
	// deaf makes it drop each request to refresh as if it had obeyed, which leaves the agent without evidence.
	deaf bool
	// saysMissing makes it report health as 3.0 to 3.3 do, and makes each new setting add an object.
	saysMissing bool
	// misreports says whether a comparison that finds a new commit renders the one before it.
	misreports func() bool
	// onApply sees the content of each sync just before it is live.
	onApply func(*application, observed.Operation, content)

	version int
	set     observed.Set
	setPass *setPass
	apps    []*application
	byName  map[string]*application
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
	wave     int
	spec     release
	settings change.Settings
	// compared is what the status is about.
	compared   release
	comparison *comparison

	// renders is Argo CD's cache of them, and resources is what its API answers from the last comparison.
	renders   map[release]content
	resources func() []manifest.Resource
	// tree has the objects that existed at the last comparison.
	tree []observed.ObjectHealth

	live cluster
	// deployed is the last full sync that succeeded.
	deployed release
	// manifests are those of the last operation, if it came with any.
	manifests []string
	health    rule.Health
	// refusesChart is one whose syncs fail here alone.
	refusesChart int
	// crashes keeps it Progressing, as pods do that begin to crash after a rollout.
	crashes bool
	// unwatched stops the comparisons that nobody asks for, as where only a CRD changes on Argo CD 3.1.
	unwatched bool
	// lastFull is the key of the last full sync, and outcome is how that has ended so far.
	lastFull string
	outcome  observed.Phase
	// proven has each chart and image that has been deployed and Healthy here.
	provenCharts, provenImages map[int]bool
}

// comparison is one that has been read and not yet written.
type comparison struct {
	release
	at       time.Time
	live     cluster
	rendered content
	// local is true if the last operation had manifests.
	local     bool
	health    rule.Health
	requested bool
}

func newArgo() *argo {
	return &argo{
		now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), head: release{1, 1, 1, 1}, commits: []values{{}, {1, 1, 1, 0}}, builds: map[int]int{},
		broken: map[int]bool{}, sick: map[int]bool{}, byName: map[string]*application{},
		set: observed.Set{Meta: observed.Meta{Name: observed.Name{Namespace: "argocd", Name: "web"}, UID: "web"}},
	}
}

func (c *argo) add(name string, labels map[string]string) *application {
	a := &application{spec: c.head, health: rule.Missing, renders: map[release]content{}, provenCharts: map[int]bool{}, provenImages: map[int]bool{}}
	a.Meta = observed.Meta{Name: observed.Name{Namespace: "argocd", Name: name}, UID: name, Labels: maps.Clone(labels)}
	a.MultiSource, a.SetUID = true, c.set.UID
	c.apps, c.byName[name] = append(c.apps, a), a
	c.store(a)
	return a
}

func (c *argo) commit(matters bool) {
	c.commitValues(func(v *values) {
		if matters {
			v.setting++
		}
	})
}

func (c *argo) commitValues(edit func(*values)) {
	next := c.commits[c.head.commit]
	edit(&next)
	c.head.commit, c.commits = c.head.commit+1, append(c.commits, next)
}

// hardRefresh drops the render of the target, and leaves those of other revisions.
func (c *argo) hardRefresh(a *application) {
	a.Refreshing, a.HardRefresh, a.comparison = true, strconv.Itoa(c.version+1), nil
	delete(a.renders, release{c.head.chart, c.head.commit, a.spec.image, a.spec.message})
	c.store(a)
}

func (c *argo) editByHand(a *application) {
	if a.live.applies > 0 {
		a.live.edited, a.live.writes = true, a.live.writes+1
	}
}

// addByHand adds a key to the ConfigMap, or takes it out again.
func (c *argo) addByHand(a *application, added bool) {
	if a.live.applies > 0 {
		a.live.added, a.live.writes = added, a.live.writes+1
	}
}

// recreate deletes an Application with its objects, and makes it again as its set would.
func (c *argo) recreate(a *application) {
	meta := observed.Meta{Name: a.Name, UID: fmt.Sprint(a.Name.Name, c.version), Labels: a.Labels}
	a.Application = observed.Application{Meta: meta, MultiSource: true, SetUID: c.set.UID}
	a.live, a.health, a.compared, a.comparison, a.manifests = cluster{content: a.live.content}, rule.Missing, release{}, nil, nil
	c.store(a)
}

// stamp has the precision of Kubernetes.
func (c *argo) stamp() time.Time { return c.now.Add(c.skew).Truncate(time.Second) }

func (c *argo) store(a *application) {
	c.version++
	target := release{a.compared.chart, a.compared.commit, a.spec.image, a.spec.message}
	a.ResourceVersion, a.Desired, a.Compared = strconv.Itoa(c.version), target.inputs(), target == a.compared && !a.ComparedLocally
	a.Desired.Settings, a.Fingerprint = a.settings, fmt.Sprint(a.spec.image, a.spec.message, a.settings)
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
		before := a.Health
		a.compared, a.ComparedAt, a.Absent, a.Health = next.release, next.at, next.live.applies == 0, next.health
		if a.OutOfSync = next.live.outOfSync(next.rendered); a.Absent {
			a.OutOfSync = []manifest.Object{configMap, secret}
		}
		if c.saysMissing {
			a.hideHealth(next)
		}
		if a.Health != before {
			a.HealthChangedAt = next.at
		}
		a.Synced, a.ComparedLocally = len(a.OutOfSync) == 0 && !next.local, next.local
		a.resources = func() []manifest.Resource { return next.live.resources(next.rendered) }
		a.Refreshing, a.comparison = a.Refreshing && !next.requested, nil
		c.store(a)
		return
	}
	if a.unwatched && !poll && !a.Refreshing {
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
	rendered := target
	if c.misreports != nil && target.commit > a.compared.commit && a.compared.commit > 0 && c.misreports() {
		rendered.commit-- // The commit has landed between the render and the report.
	}
	local := a.Operation != nil && a.Operation.Local
	a.comparison = &comparison{target, c.stamp(), a.live, c.cachedRender(a, rendered), local, a.health, a.Refreshing}
}

// hideHealth lets one object that does not exist outrank all but Degraded and Unknown.
func (a *application) hideHealth(next *comparison) {
	if a.tree = nil; !a.Absent {
		a.tree = []observed.ObjectHealth{{Object: configMap, Status: next.health}}
	}
	if next.rendered.setting != next.live.setting && a.Health != rule.Degraded && a.Health != rule.HealthUnknown {
		a.Health = rule.Missing
	}
	a.Objects, a.MayBePartial = renderedObjects, a.Health == rule.Missing
	a.Absent = a.MayBePartial && len(a.OutOfSync) == len(renderedObjects)
}

var renderedObjects = hashesOf(configMap, secret)

// hashesOf returns the Objects of an Application that renders these.
func hashesOf(objects ...manifest.Object) []uint32 {
	var resources []any
	for _, o := range objects {
		resources = append(resources, map[string]any{"kind": o.Kind, "namespace": o.Namespace, "name": o.Name})
	}
	return observed.ApplicationOf(document.Document{"status": map[string]any{"resources": resources}}).Objects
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
	var target release
	if !op.Local {
		target = releaseOf(change.Inputs{Sources: op.Sources})
	}
	switch {
	case op.Phase == observed.Requested:
		op.Phase, op.StartedAt = observed.Running, c.stamp()
	case op.Partial:
		op.Phase, op.FinishedAt = observed.Succeeded, c.stamp()
		applied, _ := document.FromJSON([]byte(strings.Join(a.manifests, "")))
		if !op.Local {
			applied = c.cachedRender(a, target).configMap()
		}
		c.apply(a, op, a.live.withConfigMap(applied))
	case op.Phase == observed.Terminating || c.broken[target.chart] || a.refusesChart == target.chart:
		a.outcome = op.Phase
		op.Phase, op.FinishedAt, op.Message = observed.Failed, c.stamp(), "the hook failed"
	default:
		rendered := c.cachedRender(a, target)
		if a.live.objects() != rendered.objects() || a.live.applies == 0 {
			a.health = rule.Progressing
		}
		c.apply(a, op, rendered)
		op.Phase, op.FinishedAt, a.deployed, a.outcome = observed.Succeeded, c.stamp(), target, observed.Succeeded
		op.Results = []observed.Result{{Object: configMap, Applied: true}, {Object: secret, Applied: true}}
		entry := observed.HistoryEntry{Number: 1, Sources: op.Sources, Automated: op.Automated, StartedAt: op.StartedAt, FinishedAt: op.FinishedAt}
		if n := len(a.History); n > 0 {
			entry.Number, a.History = a.History[n-1].Number+1, []observed.HistoryEntry{a.History[n-1]}
		}
		a.History = append(a.History, entry)
	}
	a.Operation = &op
	c.store(a)
}

func (c *argo) apply(a *application, op observed.Operation, applied content) {
	if c.onApply != nil {
		c.onApply(a, op, applied)
	}
	a.live.apply(applied)
}

func (c *argo) stepHealth(a *application) {
	if a.health == rule.Progressing && !a.crashes {
		if a.health = rule.Healthy; c.sick[a.live.chart] {
			a.health = rule.Degraded
		}
	}
	if a.health == rule.Healthy {
		a.provenCharts[a.live.chart], a.provenImages[a.live.image] = true, true
	}
}
