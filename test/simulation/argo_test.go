package simulation_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// argo simulates what matters of Argo CD to the order of events: everything it does comes late, and in steps.
// It misleads as the real one does: it reports commits that it has not rendered, and keeps renders that are out of date.
type argo struct {
	*transcript
	// told is the head as of the last row of the transcript.
	told release

	now time.Time
	// skew is how far its clock is ahead of the agent's.
	skew time.Duration
	// head is what the repositories and the set's template have.
	head    release
	commits []values
	layout  layout
	// hasWholeVersions calls chart 2 "2.0.0", as an approval rule needs it.
	hasWholeVersions bool
	// pinsChart writes the chart's version into the set's template, so that it reaches an Application as late as inline values do.
	pinsChart bool
	// padding follows the inline values, and changes nothing but their text.
	padding string
	// builds counts how often each chart has been published again.
	builds map[int]int
	// broken has the charts whose syncs fail, and sick those that turn Degraded.
	broken, sick map[int]bool
	// flaws has what is wrong with any part of the content, and highest the greatest number that each kind of part has had.
	flaws   map[part]flaw
	highest map[partKind]int
	// stalls has the charts whose syncs wait for something, and empty those that render nothing.
	stalls map[int]stall
	empty  map[int]bool
	// charts has the claims of each chart, and claims the live ones of each Application. Without charts, Argo CD lists no objects.
	charts map[int]claimSet
	claims map[string]claimSet
	// windows are those of the Applications' project, and globalWindows those of a project that is global for it.
	windows, globalWindows window.Windows
	// deaf makes it drop each request to refresh as if it had obeyed, which leaves the agent without evidence.
	deaf bool
	// saysMissing makes it report health as 3.0 to 3.3 do, and makes each new setting add an object.
	saysMissing bool
	// misreports says whether a comparison that finds a new commit renders the one before it.
	misreports func() bool
	// onSubmit sees each operation as it is requested.
	onSubmit func(*application, observed.Operation)
	// onApply sees the content of each sync just before it is live.
	onApply func(*application, observed.Operation, content)
	// onDelete sees each object that a sync prunes or replaces.
	onDelete func(a *application, object manifest.Object, isPruned bool)

	version   int
	set       observed.Set
	setPass   *setPass
	generator *generator
	// apps are the Applications that exist. known and byName also have those that are gone.
	apps, known []*application
	byName      map[string]*application
	// The watches of sets and of Applications each keep their order, and run behind independently.
	setEvents []observed.Set
	appEvents []observed.Application
}

type setPass struct {
	template release
	left     []*application
	// refuses is true if one of the specs is invalid.
	refuses bool
}

// application has the object that Kubernetes stores, and the truth behind it.
type application struct {
	observed.Application
	tenancy
	wave        int
	spec        release
	settings    change.Settings
	destination change.Destination
	// gone is true while no Application has its name, and invalid while the set generates a spec for it that Argo CD refuses.
	gone, invalid bool
	// chartRange is the range of versions that it follows, if that is not the one of the others.
	chartRange string
	// compared is what the status is about.
	compared   release
	comparison *comparison

	// renders is Argo CD's cache of them, and resources is what its API answers from the last comparison.
	renders   map[release]content
	resources func() []manifest.Resource
	versions  func() map[manifest.Object]string
	// lastSeen is what the last comparison has read.
	lastSeen appearance
	// tree has the objects that existed at the last comparison.
	tree []observed.ObjectHealth

	live cluster
	// deployed is the last full sync that succeeded.
	deployed release
	// ran is the content of that sync.
	ran    content
	sync   syncRequest
	health rule.Health
	// refusesChart is one whose syncs fail here alone.
	refusesChart int
	// refusesParts fails each partial sync, and hangsInParts keeps it running.
	refusesParts, hangsInParts bool
	// crashes keeps it Progressing, as pods do that begin to crash after a rollout.
	crashes bool
	// unwatched stops the comparisons that nobody asks for, as where only a CRD changes on Argo CD 3.1.
	unwatched bool
	// lastFull is the key of the last full sync, and outcome is how that has ended so far.
	lastFull string
	outcome  observed.Phase
	// saidStatus is the last one in the transcript.
	saidStatus string
	// proven has each chart and image that has been deployed and Healthy here.
	provenCharts, provenImages map[int]bool
}

// comparison is one that has been read and not yet written.
type comparison struct {
	release
	at       time.Time
	live     cluster
	claims   claimSet
	rendered content
	// local is true if the last operation had manifests.
	local       bool
	health      rule.Health
	requested   bool
	owner       *application
	lacksFolder bool
}

// appearance has all that makes Argo CD compare an Application by itself once it changes.
type appearance struct {
	spec      release
	writes    int
	health    rule.Health
	operation *observed.Operation
}

func (a *application) appearance() appearance {
	return appearance{a.spec, a.live.writes, a.health, a.Operation}
}

func newArgo() *argo {
	return &argo{
		transcript: &transcript{}, now: beginning, head: release{chart: 1, commit: 1, image: 1, message: 1},
		commits: []values{{}, {setting: 1, password: 1, hook: 1}}, builds: map[int]int{},
		stalls: map[int]stall{}, empty: map[int]bool{}, claims: map[string]claimSet{},
		flaws: map[part]flaw{}, highest: map[partKind]int{},
		broken: map[int]bool{}, sick: map[int]bool{}, byName: map[string]*application{},
		set: observed.Set{Meta: observed.Meta{Name: observed.Name{Namespace: "argocd", Name: "web"}, UID: "web"}},
	}
}

func (c *argo) add(name string, labels map[string]string) *application {
	a := &application{spec: c.head, health: rule.Missing, renders: map[release]content{}, provenCharts: map[int]bool{}, provenImages: map[int]bool{}}
	a.Meta = observed.Meta{Name: observed.Name{Namespace: "argocd", Name: name}, UID: name, Labels: maps.Clone(labels), CreatedAt: c.now}
	a.MultiSource, a.SetUID = true, c.set.UID
	c.apps, c.known, c.byName[name] = append(c.apps, a), append(c.known, a), a
	c.claims[name] = claimSet{}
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
	delete(a.renders, c.resolve(a, c.head))
	c.store(a)
}

// republish gives the newest chart other content, which one Application then renders again.
func (c *argo) republish(a *application) {
	c.say(byPerson, a.Name.Name, "publishes chart %d again with other content, and asks for a hard refresh", c.head.chart)
	c.builds[c.head.chart]++
	c.hardRefresh(a)
}

func (c *argo) setHealth(a *application, health rule.Health) {
	c.say(byCluster, a.Name.Name, "turns %s", health)
	a.health = health
}

func (c *argo) editByHand(a *application) {
	if a.live.applies > 0 {
		c.say(byPerson, a.Name.Name, "edits the ConfigMap")
		a.live.edited, a.live.writes = true, a.live.writes+1
	}
}

// addByHand adds a key to the ConfigMap, or takes it out again.
func (c *argo) addByHand(a *application, added bool) {
	if a.live.applies > 0 {
		c.say(byPerson, a.Name.Name, "%s a key of the ConfigMap", map[bool]string{true: "adds", false: "removes"}[added])
		a.live.added, a.live.writes = added, a.live.writes+1
	}
}

// recreate deletes an Application with its objects, and makes it again as its set would.
func (c *argo) recreate(a *application) {
	c.say(byPerson, a.Name.Name, "deletes the Application, which is made again")
	clear(c.claims[a.Name.Name])
	meta := observed.Meta{Name: a.Name, UID: fmt.Sprint(a.Name.Name, c.version), Labels: a.Labels, CreatedAt: c.now}
	a.Application = observed.Application{
		Meta: meta, MultiSource: true, SetUID: c.set.UID, AutoSync: a.AutoSync, DependsOn: a.DependsOn, SyncOptions: a.SyncOptions, NamespaceMetadata: a.NamespaceMetadata,
	}
	a.live, a.health, a.compared, a.comparison = cluster{content: a.live.content}, rule.Missing, release{}, nil
	c.store(a)
}

// stamp has the precision of Kubernetes.
func (c *argo) stamp() time.Time { return c.now.Add(c.skew).Truncate(time.Second) }

func (c *argo) store(a *application) {
	c.version++
	target := c.resolve(a, a.compared)
	a.ResourceVersion, a.Desired, a.Compared = strconv.Itoa(c.version), c.inputsFor(a, target), target == a.compared && !a.ComparedLocally && a.Error == ""
	a.SpecCompared, a.Desired.Settings, a.Desired.Destination = target == a.compared, a.settings, a.destination
	a.Fingerprint = fmt.Sprint(a.spec.image, a.spec.message, a.settings, a.destination, a.AutoSync, a.DependsOn, a.Labels["env"], c.chartRangeOf(a), c.padding)
	a.Deletion = c.deletionOf(a)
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
	case c.setPass == nil && c.set.Error == generatorError:
	case c.setPass == nil:
		c.beginGeneration()
		isLeftAlone := func(a *application) bool { return a.invalid || !c.generator.has(a.Name.Name) }
		c.setPass = &setPass{c.head, slices.DeleteFunc(slices.Clone(c.apps), isLeftAlone), slices.ContainsFunc(c.apps, isInvalid)}
		if c.setPass.refuses {
			c.reportInvalidSpec(true)
		}
	case len(c.setPass.left) > 0:
		i := pick(len(c.setPass.left))
		if a, template := c.setPass.left[i], c.setPass.template; c.lacksTemplate(a, template) {
			a.spec = template
			c.store(a)
		}
		c.regenerate(c.setPass.left[i])
		c.setPass.left = slices.Delete(c.setPass.left, i, i+1)
	default:
		c.reportInvalidSpec(c.setPass.refuses)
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
		a.compared, a.ComparedAt, a.Absent, a.Health = next.release, next.at, next.live.isAbsent(), next.health
		if a.OutOfSync = next.live.outOfSync(next.rendered); a.Absent {
			a.OutOfSync = []manifest.Object{configMap, secret}
		}
		a.resources = func() []manifest.Resource { return next.live.resources(next.rendered) }
		if c.charts != nil {
			c.listObjects(a, next)
		}
		if c.generator != nil {
			a.reportOwner(next)
		}
		if c.saysMissing && !c.empty[next.rendered.chart] {
			a.hideHealth(next, c.objectsOf(next.rendered.chart))
		}
		a.versions = sync.OnceValue(func() map[manifest.Object]string { return versionsOf(a.resources()) })
		if a.Health != before {
			a.HealthChangedAt = next.at
		}
		a.Synced, a.ComparedLocally = len(a.OutOfSync)+len(a.LeftOver) == 0 && !next.local, next.local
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
	target := c.resolve(a, a.compared)
	if poll || a.Refreshing || a.compared.chart == 0 {
		target = c.resolve(a, c.head)
	}
	rendered := target
	if c.misreports != nil && target.commit > a.compared.commit && a.compared.commit > 0 && c.misreports() {
		rendered.commit-- // The commit has landed between the render and the report.
	}
	local := a.Operation != nil && a.Operation.Local
	a.lastSeen = a.appearance()
	a.comparison = &comparison{target, c.stamp(), a.live, maps.Clone(c.claims[a.Name.Name]), c.cachedRender(a, rendered), local, a.health, a.Refreshing, a.owner, c.lacksFolder(a, poll || a.Refreshing)}
}

// listObjects adds the claims to a comparison, and says which objects are rendered and which are left over.
func (c *argo) listObjects(a *application, next *comparison) {
	chart := next.rendered.chart
	desired := c.charts[chart]
	a.Objects, a.LeftOver = hashesOf(c.objectsOf(chart)...), claimObjects(next.claims.outside(desired))
	for _, name := range desired.outside(nil) {
		if !desired.agreesOn(name, next.claims) {
			a.OutOfSync = append(a.OutOfSync, claim(name))
		}
	}
	if c.empty[chart] {
		a.LeftOver = append(a.LeftOver, next.live.existing()...)
		if a.OutOfSync, a.Absent = nil, false; next.live.isAbsent() {
			a.Health = rule.Healthy
		}
	}
	a.RendersNothing = c.empty[chart] && len(a.LeftOver) > 0
	a.resources = func() []manifest.Resource {
		resources := next.live.resources(next.rendered)
		if c.empty[chart] {
			resources = slices.DeleteFunc(resources, func(r manifest.Resource) bool { return r.Live == nil })
			for i := range resources {
				resources[i].Desired, resources[i].Predicted = nil, nil
			}
		}
		return append(resources, claimResources(next.claims, desired)...)
	}
}

func versionsOf(resources []manifest.Resource) map[manifest.Object]string {
	versions := map[manifest.Object]string{}
	for _, r := range resources {
		if r.Desired != nil {
			versions[r.Object] = r.Live.Text("metadata", "resourceVersion")
		}
	}
	return versions
}

// hideHealth lets one object that does not exist outrank all but Degraded and Unknown.
func (a *application) hideHealth(next *comparison, rendered []manifest.Object) {
	if a.tree = nil; !a.Absent {
		a.tree = []observed.ObjectHealth{{Object: configMap, Status: next.health}}
	}
	if next.rendered.setting != next.live.setting && a.Health != rule.Degraded && a.Health != rule.HealthUnknown {
		a.Health = rule.Missing
	}
	a.Objects, a.MayBePartial = hashesOf(rendered...), a.Health == rule.Missing
	a.Absent = a.MayBePartial && len(a.OutOfSync) == len(rendered)
}

// hashesOf returns the Objects of an Application that renders these.
func hashesOf(objects ...manifest.Object) (hashes []uint32) {
	for _, object := range objects {
		hashes = append(hashes, observed.HashOf(object))
	}
	return hashes
}

func (c *argo) stepHealth(a *application) {
	if a.health == rule.Progressing && !a.crashes {
		if a.health = rule.Healthy; c.sick[a.live.chart] || c.hasFlaw(a, a.live.content, turnsDegraded) {
			a.health = rule.Degraded
		}
		c.say(byCluster, a.Name.Name, "turns %s", a.health)
	}
	if a.health == rule.Healthy {
		a.provenCharts[a.live.chart], a.provenImages[a.live.image] = true, true
	}
}
