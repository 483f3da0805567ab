package order

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Object is what ordering needs to know of a manifest.
type Object struct {
	rule.Object
	// These are its annotations, as written.
	Dependencies, WrittenSyncWave, Hook, HelmHook, HelmWeight string
	// definesClusterKind is set on the definition of a cluster-scoped custom resource.
	definesClusterKind groupKind
}

// Manifest is a Kubernetes object, decoded or still in its file.
type Manifest interface {
	Text(keys ...string) string
}

// ObjectOf reads a manifest. A hook without a name goes by its generateName.
func ObjectOf(m Manifest) Object {
	annotation := func(key string) string { return m.Text("metadata", "annotations", key) }
	o := Object{
		Object: rule.Object{
			Kind: m.Text("kind"), Namespace: m.Text("metadata", "namespace"),
			Name: cmp.Or(m.Text("metadata", "name"), m.Text("metadata", "generateName")),
		},
		Dependencies: annotation(DependenciesAnnotation), WrittenSyncWave: annotation(SyncWaveAnnotation),
		Hook: annotation("argocd.argoproj.io/hook"), HelmHook: annotation("helm.sh/hook"), HelmWeight: annotation("helm.sh/hook-weight"),
	}
	if group, _, isGrouped := strings.Cut(m.Text("apiVersion"), "/"); isGrouped {
		o.Group = group
	}
	if o.Kind == "CustomResourceDefinition" && m.Text("spec", "scope") == "Cluster" {
		o.definesClusterKind = groupKind{m.Text("spec", "group"), m.Text("spec", "names", "kind")}
	}
	return o
}

// SyncWave returns the wave that Argo CD gives the object as it stands.
func (o Object) SyncWave() int {
	wave, _ := strconv.ParseInt(cmp.Or(o.WrittenSyncWave, o.HelmWeight, "0"), 10, 32)
	return int(wave)
}

// phase is the part of a sync in which an object first runs, or the hook that keeps it out of one.
type phase string

var syncPhases = []phase{"PreSync", "Sync", "PostSync"}

var helmPhases = map[string]phase{"pre-install": "PreSync", "pre-upgrade": "PreSync", "post-install": "PostSync", "post-upgrade": "PostSync"}

func (o Object) phase() phase {
	if o.Hook == "" && (o.HelmHook == "" || o.HelmHook == "crd-install") {
		return "Sync"
	}
	var phases []phase
	for hook := range strings.SplitSeq(cmp.Or(o.Hook, o.HelmHook), ",") {
		hook = strings.TrimSpace(hook)
		phases = append(phases, cmp.Or(helmPhases[hook], phase(hook)))
	}
	return slices.MinFunc(phases, func(a, b phase) int { return cmp.Compare(a.rank(), b.rank()) })
}

func (p phase) rank() int {
	if i := slices.Index(syncPhases, p); i >= 0 {
		return i
	}
	return len(syncPhases)
}

func (p phase) canFollow(other phase) bool { return p == other || other.rank() < p.rank() }
