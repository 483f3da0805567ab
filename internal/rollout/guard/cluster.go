package guard

import (
	"iter"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Cluster is what Argo CD shows of one Application's objects.
type Cluster struct {
	// Resources are those of its comparison with the desired inputs. They lack the live hooks.
	Resources iter.Seq[manifest.Resource]
	// Tree has the live objects, hooks included, and all that they own.
	Tree []Node
	// Child reads an Application that is in the tree. It gives nil for one that this Argo CD does not show.
	Child func(Node) (*Child, error)
}

// Node is a live object.
type Node struct {
	manifest.Object
	UID string
	// Owners has a StatefulSet for each of its claims, whether or not the claim refers to it.
	Owners []manifest.Object
}

// Child is an Application that another deploys, itself or through a set.
type Child struct {
	Application document.Document
	Cluster
}

// index finds the objects of a Cluster.
type index struct {
	resources map[manifest.Object]manifest.Resource
	nodes     map[manifest.Object]Node
	owned     map[manifest.Object][]manifest.Object
	child     func(Node) (*Child, error)
	// untracked is true of a desired object that lacks the annotation by which this Argo CD knows its own.
	untracked map[manifest.Object]bool
}

func indexOf(cluster Cluster) *index {
	x := &index{map[manifest.Object]manifest.Resource{}, map[manifest.Object]Node{}, map[manifest.Object][]manifest.Object{}, cluster.Child, map[manifest.Object]bool{}}
	for r := range cluster.Resources {
		// Of the other states, only what is asked of them is kept, since they are as large again.
		if r.Predicted = nil; !r.IsStatefulSet() {
			r.Normalized = nil
		}
		if r.Desired != nil {
			x.untracked[r.Object] = r.Desired.Annotation(trackingID) != "" && r.Live.Annotation(trackingID) == ""
			r.Desired = document.Document{}
		}
		x.resources[r.Object] = r
	}
	for _, node := range cluster.Tree {
		x.nodes[node.Object] = node
		for _, owner := range node.Owners {
			owner.Namespace = "" // Some releases give a cluster-scoped owner the namespace of what it owns.
			x.owned[owner] = append(x.owned[owner], node.Object)
		}
	}
	return x
}

func (x *index) ownedBy(owner manifest.Object) []manifest.Object {
	var objects []manifest.Object
	namespace := owner.Namespace
	owner.Namespace = ""
	for _, object := range x.owned[owner] {
		if namespace == "" || object.Namespace == namespace {
			objects = append(objects, object)
		}
	}
	return objects
}

// has reports whether the object is live or desired.
func (x *index) has(object manifest.Object) bool {
	_, isCompared := x.resources[object]
	return isCompared || x.isLive(object)
}

func (x *index) isLive(object manifest.Object) bool {
	_, isInTree := x.nodes[object]
	return isInTree || x.resources[object].Live != nil
}

// isLiveHook is true of an object that the Application has deployed, and that its comparison leaves out.
func (x *index) isLiveHook(object manifest.Object) bool {
	node, isInTree := x.nodes[object]
	_, isCompared := x.resources[object]
	return isInTree && !isCompared && len(node.Owners) == 0
}

// deployed lists the live objects of the Application itself, hooks included.
func (x *index) deployed() []manifest.Object {
	var objects []manifest.Object
	for object, r := range x.resources {
		if r.Live != nil && !isCopy(r) {
			objects = append(objects, object)
		}
	}
	for object := range x.nodes {
		if x.isLiveHook(object) {
			objects = append(objects, object)
		}
	}
	return objects
}

const trackingID = "argocd.argoproj.io/tracking-id"

// isCopy is true of an object that a controller has made with the annotations of one of the Application's. Argo CD never deletes it.
func isCopy(r manifest.Resource) bool {
	_, id, _ := strings.Cut(r.Live.Annotation(trackingID), ":")
	kind, place, isTracked := strings.Cut(id, ":")
	namespace, name, _ := strings.Cut(place, "/")
	isItself := kind == r.Group+"/"+r.Kind && name == r.Name && (r.Namespace == "" || namespace == r.Namespace)
	return r.Desired == nil && isTracked && !isItself
}
