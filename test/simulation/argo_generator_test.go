package simulation_test

import (
	"errors"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// This file has a set's generator, the probes that its controller wipes, and Applications that share their objects.

const (
	deletesObjects = "resources-finalizer.argocd.argoproj.io"
	runsHooks      = "post-delete-finalizer.argocd.argoproj.io"
	generatorError = "the generator cannot read its repository"
)

// generator is that of a set which has one. In any other, scenarios add and remove the Applications themselves.
type generator struct {
	// entries are what it gives, in order.
	entries []entry
	// createsOnly is applicationsSync: create-update. Without it the controller deletes.
	createsOnly bool
	// readsFolders makes it a Git directory generator: an Application that it has lost cannot be compared.
	readsFolders bool
	// finalizers are those of each Application that it generates.
	finalizers []string
	// isDue is true while the controller has a cause for a pass.
	isDue bool
	// onRemove sees each Application just before its deletion begins, and onCascade just before its objects go.
	onRemove  func(a *application, by string)
	onCascade func(*application)
}

// entry generates one Application. Those with the same cluster render the same objects.
type entry struct{ name, wave, cluster string }

// tenancy is what an Application has of a generator.
type tenancy struct {
	// leftAt is when the generator lost it. It is zero again once the controller has generated it.
	leftAt     time.Time
	finalizers []string
	// pinnedTo is what the agent has written over its sources, if anything.
	pinnedTo *release
	// owner is the Application that Argo CD tracks its objects for, if that is another.
	owner *application
	// listed are the objects of its last comparison, and changes are those that differed in more than their owner.
	listed, changes []manifest.Object
}

// useGenerator gives the set one that has each of its Applications, on a cluster of its own.
func (c *argo) useGenerator() {
	c.generator = &generator{createsOnly: true, finalizers: []string{deletesObjects}, onRemove: func(*application, string) {}, onCascade: func(*application) {}}
	for _, a := range c.apps {
		c.generator.entries = append(c.generator.entries, entry{a.Name.Name, a.Labels["env"], a.Name.Name})
		a.Set, a.destination.Name, a.destination.Namespace, a.finalizers = c.set.Name.Name, a.Name.Name, configMap.Namespace, c.generator.finalizers
	}
	c.set.Naming, c.set.ListEvery = "a Git generator", time.Minute
	c.storeSet()
}

func (g *generator) has(name string) bool {
	return g == nil || slices.ContainsFunc(g.entries, func(e entry) bool { return e.name == name })
}

// generate replaces the entries. The controller finds out at its next pass.
func (c *argo) generate(entries []entry) {
	c.say(byPerson, c.set.Name.Name, "has the generator give %v", entries)
	c.generator.entries = entries
	for _, a := range c.apps {
		if a.leftAt.IsZero() && !c.generator.has(a.Name.Name) {
			a.leftAt = c.now
		}
	}
}

func (c *argo) setGeneratorFails(fails bool) {
	c.say(byCluster, c.set.Name.Name, "its generator %s", map[bool]string{true: "fails", false: "works"}[fails])
	c.set.Error, c.generator.isDue = map[bool]string{true: generatorError}[fails], true
	c.storeSet()
}

func (c *argo) list() (names map[string]bool, _ error) {
	if c.set.Error == generatorError {
		return nil, errors.New(generatorError)
	}
	names = map[string]bool{}
	for _, e := range c.generator.entries {
		names[e.name] = true
	}
	return names, nil
}

// beginGeneration makes the Applications that are new, as a pass of the controller begins.
func (c *argo) beginGeneration() {
	g := c.generator
	if g == nil {
		return
	}
	g.isDue = false
	for _, e := range g.entries {
		if a := c.byName[e.name]; a == nil || a.gone {
			c.create(e)
		}
	}
	for _, a := range c.apps {
		if !g.createsOnly && !g.has(a.Name.Name) && !a.Deleting {
			c.requestDeletion(a, byArgoCD)
		}
	}
}

func (c *argo) create(e entry) {
	events := len(c.appEvents)
	c.join(e.name, e.wave)
	a := c.byName[e.name]
	a.Set, a.destination.Name, a.destination.Namespace, a.tenancy = c.set.Name.Name, e.cluster, configMap.Namespace, tenancy{finalizers: c.generator.finalizers}
	for _, other := range c.sharersOf(a) {
		if !other.live.isAbsent() {
			a.live, a.health, a.owner = other.live, other.health, other.tracker()
		}
	}
	c.appEvents = c.appEvents[:events]
	c.store(a)
}

// regenerate is the controller's update of an Application that it generates.
func (c *argo) regenerate(a *application) {
	if c.generator == nil || a.Deleting {
		return
	}
	if c.generator.has(a.Name.Name) {
		a.leftAt = time.Time{}
	}
	if a.Probe != "" || len(a.finalizers) == 0 {
		a.Probe, a.finalizers, a.pinnedTo = "", c.generator.finalizers, nil
		c.store(a)
	}
}

func (c *argo) sharersOf(a *application) []*application {
	return slices.DeleteFunc(slices.Clone(c.apps), func(other *application) bool {
		return c.generator == nil || other == a || other.destination != a.destination
	})
}

func (a *application) tracker() *application {
	if a.owner != nil {
		return a.owner
	}
	return a
}

// takeObjects follows a sync.
func (c *argo) takeObjects(a *application) {
	a.owner = nil
	for _, other := range c.sharersOf(a) {
		other.live, other.owner, other.health = a.live, a, a.health
	}
}

// lacksFolder says so for a comparison that begins. One that nobody has asked for keeps the commit of the last.
func (c *argo) lacksFolder(a *application, resolves bool) bool {
	if c.generator == nil || !resolves {
		return c.generator != nil && a.Error != ""
	}
	return c.generator.readsFolders && !c.generator.has(a.Name.Name)
}

// reportOwner adds to a comparison what Argo CD says of objects that it tracks for another Application.
func (a *application) reportOwner(next *comparison) {
	a.Objects, a.Shared, a.Error, a.listed = hashesOf(configMap, secret), nil, "", []manifest.Object{configMap, secret}
	a.changes = a.OutOfSync
	switch owner := next.owner; {
	case next.lacksFolder:
		if a.Objects, a.OutOfSync, a.Error = nil, nil, "app path does not exist"; owner != nil || next.live.isAbsent() {
			a.listed, a.resources = nil, func() []manifest.Resource { return nil }
		}
	case owner != nil:
		a.OutOfSync = []manifest.Object{configMap, secret}
		for _, object := range a.OutOfSync {
			a.Shared = append(a.Shared, observed.SharedObject{Kind: object.Kind, Name: object.Name, Owner: owner.Name.Name})
		}
	}
}

// deletionOf is nil unless the agent's cache would have it.
func (c *argo) deletionOf(a *application) *observed.Deletion {
	if c.generator == nil || a.Probe == "" && !a.Deleting {
		return nil
	}
	return &observed.Deletion{Finalizers: a.finalizers, Objects: a.listed}
}

func (c *argo) requestDeletion(a *application, by string) {
	c.say(by, a.Name.Name, "deletes the Application, with the finalizers %v", a.finalizers)
	c.generator.onRemove(a, by)
	a.Deleting = true
	c.store(a)
}

// stepDeletion ends a deletion once no operation runs. Only the objects that are tracked for the Application go with it.
func (c *argo) stepDeletion(a *application) {
	if c.generator == nil || !a.Deleting || len(a.finalizers) > 0 && a.Operation.Active() {
		return
	}
	if a.takesObjectsAlong() {
		c.generator.onCascade(a)
		for _, other := range c.sharersOf(a) {
			other.live, other.owner, other.health = cluster{writes: other.live.writes + 1}, nil, rule.Missing
		}
	}
	c.generator.isDue = true
	c.remove(a)
}

func (a *application) takesObjectsAlong() bool {
	return len(a.finalizers) > 0 && a.owner == nil && !a.live.isAbsent()
}

// addDeleteHook has the chart of each Application bring one.
func (c *argo) addDeleteHook() {
	c.generator.finalizers = []string{deletesObjects, runsHooks}
	for _, a := range c.apps {
		a.finalizers = c.generator.finalizers
	}
}
