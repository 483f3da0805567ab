package simulation_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// This file has the ways in which the Applications of a set come, go and move.

var waveNames = []string{"dev", "staging", "prod"}

// join has the set generate an Application that has no objects. If one of that name is gone, this one has another UID.
func (c *argo) join(name, wave string) {
	c.say(byArgoCD, name, "is generated, in wave %s", wave)
	labels := map[string]string{"env": wave, "name": name}
	a := c.byName[name]
	if a == nil {
		a = c.add(name, labels)
	} else {
		meta := observed.Meta{Name: a.Name, UID: fmt.Sprint(name, "-", c.version), Labels: labels, CreatedAt: c.now}
		a.Application = observed.Application{Meta: meta, MultiSource: true, SetUID: c.set.UID}
		a.spec, a.gone, c.apps = c.head, false, append(c.apps, a)
		c.store(a)
	}
	a.wave = waveNumbers[wave]
}

// beginDeletion leaves the Application and its objects in place, as a finalizer does until they are deleted.
func (c *argo) beginDeletion(a *application) {
	c.say(byPerson, a.Name.Name, "begins to delete the Application")
	a.Deleting = true
	c.store(a)
}

// remove deletes an Application and its objects. Its record stays.
func (c *argo) remove(a *application) {
	c.say(byArgoCD, a.Name.Name, "is gone")
	isIt := func(other *application) bool { return other == a }
	if c.apps = slices.DeleteFunc(slices.Clone(c.apps), isIt); c.setPass != nil {
		c.setPass.left = slices.DeleteFunc(c.setPass.left, isIt)
	}
	clear(c.claims[a.Name.Name])
	a.gone, a.invalid, a.saidStatus = true, false, ""
	a.live, a.health, a.deployed, a.ran = cluster{}, rule.Missing, release{}, content{}
	a.compared, a.comparison = release{}, nil
	c.sendDeletion(a)
}

// disown takes the Applications out of the set and returns them. They stay as they are.
func (c *argo) disown() []*application {
	applications := c.apps
	for _, a := range applications {
		c.sendDeletion(a)
	}
	c.apps = nil
	return applications
}

func (c *argo) sendDeletion(a *application) {
	c.version++
	a.ResourceVersion = strconv.Itoa(c.version)
	c.appEvents = append(c.appEvents, observed.Application{Meta: observed.Meta{Name: a.Name, ResourceVersion: a.ResourceVersion}})
}

// isRemoval reports whether an event of the watch says that the Application is gone.
func isRemoval(event observed.Application) bool { return event.UID == "" }

func (c *argo) moveToWave(a *application, wave string) {
	c.say(byPerson, a.Name.Name, "moves it to wave %s", wave)
	a.Labels = maps.Clone(a.Labels)
	a.Labels["env"], a.wave = wave, waveNumbers[wave]
	c.store(a)
}

// restoreWithNewUIDs puts the set and its Applications back from a backup that has just been made. All but their UIDs is as it was.
func (c *argo) restoreWithNewUIDs() {
	c.say(byPerson, c.set.Name.Name, "restores the set and its Applications, with new UIDs")
	c.set.UID = fmt.Sprint(c.set.Name.Name, "-", c.version)
	c.storeSet()
	for _, a := range c.apps {
		a.UID, a.SetUID = fmt.Sprint(a.Name.Name, "-", c.version), c.set.UID
		c.store(a)
	}
}

const invalidSpec = "application destination spec is invalid"

// setInvalid says whether the spec that the set generates for an Application is refused. The Application then keeps
// the spec that it has. The set reports an error, but updates its other Applications and consumes each request to refresh.
func (c *argo) setInvalid(a *application, invalid bool) {
	c.say(byPerson, a.Name.Name, "makes its generated spec %s", map[bool]string{true: "invalid", false: "valid"}[invalid])
	a.invalid = invalid
}

func isInvalid(a *application) bool { return a.invalid }

func (c *argo) hasOtherError() bool { return c.set.Error != "" && c.set.Error != invalidSpec }

// reportInvalidSpec sets or clears the set's error, unless that has another cause.
func (c *argo) reportInvalidSpec(hasOne bool) {
	if text := map[bool]string{true: invalidSpec}[hasOne]; c.set.Error != text && !c.hasOtherError() {
		c.set.Error = text
		c.storeSet()
	}
}

// lacksTemplate reports whether the set would write another spec for the Application.
func (c *argo) lacksTemplate(a *application, template release) bool {
	return c.resolve(a, template) != template.at(template)
}

// resolve returns the Application's spec with those revisions of another release that the spec leaves open.
func (c *argo) resolve(a *application, revisions release) release {
	resolved := a.spec.at(revisions)
	if c.pinsChart {
		resolved.chart = a.spec.chart
	}
	return resolved
}

// chartRangeOf is empty for an Application that follows every version.
func (c *argo) chartRangeOf(a *application) string {
	if c.pinsChart {
		return c.inputsOf(a.spec).Sources[0].Revision
	}
	return a.chartRange
}
