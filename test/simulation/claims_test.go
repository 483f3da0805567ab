package simulation_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// claimSet has the names of some claims, and for each whether it has Force and Replace.
type claimSet map[string]bool

func claim(name string) manifest.Object {
	return manifest.Object{Kind: "PersistentVolumeClaim", Namespace: "web", Name: name}
}

func (c claimSet) manifestOf(name string) document.Document {
	isReplaced, exists := c[name]
	if !exists {
		return nil
	}
	m := manifestOf(claim(name), nil)
	if isReplaced {
		m.Set("Force=true,Replace=true", "metadata", "annotations", "argocd.argoproj.io/sync-options")
	}
	return m
}

func (c claimSet) outside(other claimSet) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if _, isThere := other[name]; !isThere {
			names = append(names, name)
		}
	}
	return names
}

func (c claimSet) describe() string {
	names := c.outside(nil)
	for i, name := range names {
		if c[name] {
			names[i] += " (forced)"
		}
	}
	return strings.Join(names, ", ")
}

func claimObjects(names []string) (objects []manifest.Object) {
	for _, name := range names {
		objects = append(objects, claim(name))
	}
	return objects
}

// objectsOf lists what a chart renders.
func (c *argo) objectsOf(chart int) []manifest.Object {
	if c.empty[chart] {
		return nil
	}
	return append([]manifest.Object{configMap, secret}, claimObjects(c.charts[chart].outside(nil))...)
}

// claimResources answers as the Argo CD API does.
func claimResources(live, desired claimSet) (resources []manifest.Resource) {
	for _, name := range slices.Concat(live.outside(nil), desired.outside(live)) {
		r := manifest.Resource{Object: claim(name), Desired: desired.manifestOf(name)}
		if applied := live.manifestOf(name); applied != nil {
			r.Live = cluster{applies: 1, writes: 1}.liveObject(applied, false)
		}
		r.Normalized, r.Predicted, r.Modified = r.Live, r.Desired, !live.agreesOn(name, desired)
		resources = append(resources, r)
	}
	return resources
}

func (c claimSet) agreesOn(name string, other claimSet) bool {
	isReplaced, exists := c[name]
	otherIsReplaced, otherExists := other[name]
	return exists == otherExists && isReplaced == otherIsReplaced
}

// guardsData holds the deletion of every claim but the one named "scratch".
const guardsData = `guards: [{name: data, hold: [{kind: PersistentVolumeClaim, name: "data*", actions: [delete]}]}]`

// deletionWatch finds a violation when an operation of the agent's deletes a guarded claim that no release has covered.
type deletionWatch struct {
	w *world
	// shown has, for each Application, all that a person was told before a release.
	shown map[string]string
	// unjudged has the rollouts, and the rollbacks and undos, that a person has released in the face of an error.
	unjudged map[string]bool
	// agreed has the keys of the operations that were started under such a release. That never covers a prune.
	agreed map[string]bool
}

func watchDeletions(w *world) *deletionWatch {
	return &deletionWatch{w, map[string]string{}, map[string]bool{}, map[string]bool{}}
}

// noteShown is for an offer that a person releases.
func (d *deletionWatch) noteShown(name string) {
	offer := d.w.records[name].Releasable
	if offer == nil {
		return
	}
	if d.shown[name] += fmt.Sprint(offer.Guarded, offer.Deletion); strings.Contains(offer.Guarded, "cannot") {
		d.unjudged[fmt.Sprint(name, " chart ", chartOf(offer.Revisions[0]))] = true
	}
	if offer.Deletion != nil && strings.Contains(offer.Deletion.Objection, "cannot") {
		d.unjudged[name+" after "+d.w.records[name].Attempt.Key] = true
	}
}

// noteObjections ends a release in the face of an error once a guard has objected.
func (d *deletionWatch) noteObjections() {
	for name, stored := range d.w.records {
		if offer := stored.Releasable; offer != nil && offer.Guarded != "" && !offer.Unjudged {
			delete(d.unjudged, fmt.Sprint(name, " chart ", chartOf(offer.Revisions[0])))
		}
	}
}

func (d *deletionWatch) noteStart(a *application, intent record.Intent) {
	name := a.Name.Name
	d.agreed[intent.ID] = d.unjudged[name+" after "+d.w.records[name].Attempt.Key] ||
		intent.Purpose == record.Rollout && d.unjudged[fmt.Sprint(name, " chart ", releaseOf(intent.Inputs).chart)]
}

func (d *deletionWatch) checkDeletion(a *application, object manifest.Object, isPruned bool) {
	op, shown := a.Operation, d.shown[a.Name.Name]
	if op.Purpose == "" || !strings.HasPrefix(object.Name, "data") {
		return
	}
	if isAgreed := d.agreed[op.Key] && !isPruned; !isAgreed && !strings.Contains(shown, "web/"+object.Name) {
		d.w.violate("a %s to %v deletes %s of %s, and people have only released %q", op.Purpose, targetOf(op), object.Name, a.Name.Name, shown)
	}
	d.w.reach("a guarded object is deleted after a release")
}
