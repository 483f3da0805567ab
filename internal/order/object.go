package order

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
)

// Object is what ordering needs to know of a manifest.
type Object struct {
	manifest.Object
	// These are its annotations, as written.
	Dependencies, WrittenSyncWave, Hook, HelmHook, HelmWeight string
	// definesClusterKind is set on the definition of a cluster-scoped custom resource.
	definesClusterKind groupKind
}

// ObjectOf reads a manifest.
func ObjectOf(m manifest.Fields) Object {
	annotation := func(key string) string { return m.Text("metadata", "annotations", key) }
	o := Object{
		Object:       manifest.ObjectOf(m),
		Dependencies: annotation(DependenciesAnnotation), WrittenSyncWave: annotation(SyncWaveAnnotation),
		Hook: annotation("argocd.argoproj.io/hook"), HelmHook: annotation("helm.sh/hook"), HelmWeight: annotation("helm.sh/hook-weight"),
	}
	if o.IsCRD() && m.Text("spec", "scope") == "Cluster" {
		o.definesClusterKind = groupKind{m.Text("spec", "group"), m.Text("spec", "names", "kind")}
	}
	return o
}

// SyncWave returns the wave that Argo CD gives the object as it stands.
func (o Object) SyncWave() int {
	wave, _ := strconv.ParseInt(cmp.Or(o.WrittenSyncWave, o.HelmWeight, "0"), 10, 32)
	return int(wave)
}

// SharesPhaseWith reports whether both run in the same part of a sync, where their waves order them.
func (o Object) SharesPhaseWith(other Object) bool { return o.phase() == other.phase() }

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
