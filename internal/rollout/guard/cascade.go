package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// readChildren bounds the calls to Argo CD for one sync. Further children may have any object.
const readChildren = 20

// cascade collects deletions, and what Kubernetes and Argo CD delete along with each.
type cascade struct {
	effects  []effect
	children int
	err      error
}

// deletion is one object that a sync deletes or scales down, on its way through the objects of one Application.
type deletion struct {
	*cascade
	*index
	root manifest.Object
	way  way
	// orphans is true if the objects that a deleted one owns are left.
	orphans bool
	// within is the child Application that the index is of, if any.
	within manifest.Object
	seen   map[manifest.Object]bool
}

func (c *cascade) from(x *index, root manifest.Object, way way, options []string) deletion {
	// kubectl does the deleting for Force, and it has no such option.
	orphans := slices.Contains(options, "PrunePropagationPolicy=orphan") && (way == pruned || way == asHook)
	return deletion{cascade: c, index: x, root: root, way: way, orphans: orphans, seen: map[manifest.Object]bool{}}
}

func (d deletion) note(object, container manifest.Object) {
	d.effects = append(d.effects, effect{action: rule.ActionDelete, object: object, root: d.root, way: d.way, within: d.within, container: container})
}

// delete notes the object and all that goes with it.
func (d deletion) delete(object manifest.Object) {
	if d.seen[object] {
		return
	}
	d.seen[object] = true
	d.note(object, manifest.Object{})

	live := d.resources[object].Live
	switch {
	case object.IsNamespace():
		d.deleteContents(object)
	case object.IsCRD():
		d.deleteInstances(object, live)
	case object.IsClaim():
		d.deleteVolume(object, live)
	case object.Group == argoGroup && object.Kind == document.KindApplication:
		d.deleteChild(object, live)
	}
	if !d.orphans {
		d.deleteOwned(object, live)
	}
}

func (d deletion) deleteAll(objects []manifest.Object) {
	for _, object := range objects {
		d.delete(object)
	}
}

// deleteWhere takes the live objects that pass a test. Kubernetes orphans nothing when it empties a Namespace or a CRD.
func (d deletion) deleteWhere(test func(manifest.Object) bool) {
	d.orphans = false
	d.deleteAll(slices.DeleteFunc(d.deployed(), func(object manifest.Object) bool { return !test(object) }))
}

func (d deletion) deleteContents(namespace manifest.Object) {
	d.deleteWhere(func(object manifest.Object) bool { return object.Namespace == namespace.Name })
	d.note(manifest.Object{Namespace: namespace.Name}, namespace)
	d.note(anyVolume, namespace)
}

// deleteInstances assumes anything, since others may have objects of the CRD, and those may own any.
func (d deletion) deleteInstances(crd manifest.Object, live document.Document) {
	d.deleteWhere(func(object manifest.Object) bool {
		return object.Group == live.Text("spec", "group") && object.Kind == live.Text("spec", "names", "kind")
	})
	d.note(anything, crd)
}

// deleteVolume assumes the reclaim policy Delete, unless the Application has the volume and it says otherwise.
func (d deletion) deleteVolume(claim manifest.Object, live document.Document) {
	volume := anyVolume
	volume.Name = live.Text("spec", "volumeName")
	switch known := d.resources[volume].Live; {
	case live == nil:
		d.note(anyVolume, claim)
	case volume.Name != "" && known.Text("spec", "persistentVolumeReclaimPolicy") != "Retain":
		d.delete(volume)
	}
}

// deleteOwned is Kubernetes' garbage collection.
func (d deletion) deleteOwned(owner manifest.Object, live document.Document) {
	owned := d.ownedBy(owner)
	switch {
	case owner.IsStatefulSet() && manifest.DeletesClaims(live, "whenDeleted"):
		owned = append(owned, manifest.ClaimsOf(live)...)
	case owner.IsStatefulSet() && live != nil:
		owned = slices.DeleteFunc(owned, manifest.Object.IsClaim)
	case owner.Group == argoGroup && owner.Kind == document.KindApplicationSet && len(owned) == 0 && len(live.List("status", "resources")) > 0:
		d.note(anything, owner) // The project keeps its Applications out of the tree.
	case owner.Namespace == "" && !owner.IsBuiltIn():
		d.note(anything, owner) // The tree may lack what a cluster-scoped object owns in namespaces.
	}
	d.deleteAll(owned)
}

// deleteChild is Argo CD's deletion of an Application's objects, which it does only for a finalizer.
func (d deletion) deleteChild(object manifest.Object, live document.Document) {
	if live != nil && !deletesItsObjects(live) {
		return
	}
	var child *Child
	if node, isInTree := d.nodes[object]; isInTree && d.children < readChildren {
		var err error
		child, err = d.child(node)
		d.children, d.err = d.children+1, cmp.Or(d.err, err)
	}
	if child == nil {
		d.note(anything, object)
		return
	}
	if !deletesItsObjects(child.Application) {
		return
	}
	d.index, d.within, d.seen = indexOf(child.Cluster), object, map[manifest.Object]bool{object: true}
	d.deleteWhere(d.goesWithApplication)
}

// goesWithApplication reports whether Argo CD deletes an object when it deletes the Application.
func (x *index) goesWithApplication(object manifest.Object) bool {
	live := x.resources[object].Live
	return !object.IsCRD() && !x.untracked[object] && !manifest.HasSyncOption(live, "Delete=false") && live.Annotation("helm.sh/resource-policy") != "keep"
}

func deletesItsObjects(application document.Document) bool {
	return slices.ContainsFunc(application.Texts("metadata", "finalizers"), func(finalizer string) bool {
		return strings.HasPrefix(finalizer, "resources-finalizer.argocd.argoproj.io")
	})
}

const argoGroup = "argoproj.io"

// These stand for objects that Argo CD does not show, as rule.ChangeGuard.Holds reads them.
var (
	anything  = manifest.Object{}
	anyVolume = manifest.Object{Kind: "PersistentVolume"}
)
