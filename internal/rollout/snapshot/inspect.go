package snapshot

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Report says how the cluster and the newest render differ from a snapshot.
type Report struct {
	// Drifted is empty where nobody looks for drift.
	Drifted []Drifted
	// Rerendered are the objects that the newest render adds, drops or changes.
	Rerendered []Rerendered
	// Watched are the objects whose edit need not show in the Application, since they are OutOfSync already.
	Watched []manifest.Object
	// Versions is the VersionsOf those.
	Versions string
	// RenderedVersions is the VersionsOfRendered.
	RenderedVersions string
	// Incomplete is true if Argo CD has left out the render or the live objects that the Application's status shows, as it
	// does after a comparison that failed. Neither the report nor the snapshot that comes with it is then of any use.
	Incomplete bool
	// HasSecrets is true if a Secret was deployed.
	HasSecrets bool
	// IgnoresSecrets is true if Argo CD leaves a value of one out of its comparison.
	IgnoresSecrets bool
	// Blind is true if a Secret was edited or deleted in a way that hides whether its render has changed.
	Blind bool
	// TooLarge is the snapshot's.
	TooLarge bool
}

// Drifted is a live object that is not as it was deployed.
type Drifted struct {
	manifest.Object
	// Version is the live resourceVersion. It is empty if the object is gone.
	Version string
	// Fields go from the deployed value to the live one. A Secret's are masked.
	Fields []manifest.Field
	// OnlyAdded is true if all the Fields are ones that a person has added. Otherwise those come last.
	OnlyAdded bool
	// Hazard is that of a repair.
	Hazard Hazard
	// Unseen is true if the object is neither rendered nor tracked any more, so that Argo CD says nothing of it.
	Unseen bool
	// Unproven is true if what was deployed is not known.
	Unproven bool
	// Bytes is the size of the manifest in the snapshot.
	Bytes int
	// Render says whether the newest render has the object as it was deployed.
	Render Match
}

// Match is the outcome of comparing a render of an object with what was deployed.
type Match int

// The outcomes.
const (
	Differs Match = iota
	Same
	// SameAsFarAsSeen is for a Secret of which all is the same that can be compared.
	SameAsFarAsSeen
)

// Rerendered is an object that the newest render has otherwise than it was deployed.
type Rerendered struct {
	manifest.Object
	// Digest is that of the render.
	Digest string
	// SecretKeys are the keys of a Secret whose values differ.
	SecretKeys []string
}

// VersionsOf digests the resourceVersions of some objects. One that does not exist has none.
func VersionsOf(objects []manifest.Object, versions map[manifest.Object]string) string {
	list := make([]string, len(objects))
	for i, object := range objects {
		list[i] = versions[object]
	}
	return document.Digest(objects, list)
}

// VersionsOfRendered digests the resourceVersions of the objects that exist and are rendered.
func VersionsOfRendered(versions map[manifest.Object]string, isRendered func(manifest.Object) bool) string {
	objects := slices.DeleteFunc(slices.SortedFunc(maps.Keys(versions), manifest.Object.Compare), func(object manifest.Object) bool {
		return versions[object] == "" || !isRendered(object)
	})
	return VersionsOf(objects, versions)
}

// Inspect compares an Application's objects with the stored snapshot, which may be nil. It returns the snapshot to
// keep: a new one if the stored one is of another deployment, and otherwise that one with what has been learnt.
func Inspect(stored *Snapshot, d Deployment, resources iter.Seq[manifest.Resource]) (*Snapshot, Report) {
	in := inspection{
		Deployment: d, known: map[manifest.Object]Entry{}, versions: map[manifest.Object]string{},
		next: &Snapshot{Version: Version, Deployment: d.Key, Whole: d.Drift != nil, Objects: []Entry{}},
	}
	in.isFirst = stored == nil || stored.Deployment != d.Key || stored.Whole != in.next.Whole
	if !in.isFirst {
		in.next.TooLarge = stored.TooLarge
		for _, entry := range stored.Objects {
			in.known[entry.Object] = entry
		}
	}
	rendered, anyLive := map[manifest.Object]bool{}, false
	for r := range resources {
		if anyLive = anyLive || r.Live != nil; r.Desired != nil {
			rendered[r.Object] = true
		}
		in.versions[r.Object] = resource{r}.version()
		in.inspect(resource{r})
	}
	for object := range in.known {
		in.inspect(resource{manifest.Resource{Object: object}})
	}

	slices.SortFunc(in.next.Objects, func(a, b Entry) int { return a.Compare(b.Object) })
	slices.SortFunc(in.report.Drifted, func(a, b Drifted) int { return a.Compare(b.Object) })
	slices.SortFunc(in.report.Rerendered, func(a, b Rerendered) int { return a.Compare(b.Object) })
	slices.SortFunc(in.report.Watched, manifest.Object.Compare)
	in.report.Versions, in.report.TooLarge = VersionsOf(in.report.Watched, in.versions), in.next.TooLarge
	in.report.RenderedVersions = VersionsOfRendered(in.versions, func(object manifest.Object) bool { return rendered[object] })
	in.report.Incomplete = d.Renders && len(rendered) == 0 || d.Exists && !anyLive
	return in.next, in.report
}

type inspection struct {
	Deployment
	isFirst bool
	// known has the entries of the objects that are yet to be inspected.
	known    map[manifest.Object]Entry
	versions map[manifest.Object]string
	next     *Snapshot
	report   Report
}

func (in *inspection) inspect(r resource) {
	entry, deployed := in.known[r.Object]
	delete(in.known, r.Object)
	rendered := r.canonical(r.Desired)
	if !deployed && (!in.isFirst || !in.includes(r)) {
		if r.Desired != nil && !r.isSynced() && !r.isSkipped() && (r.Live != nil || !expires(r.Object, r.Desired)) {
			in.report.Rerendered = append(in.report.Rerendered, Rerendered{Object: r.Object, Digest: document.Digest(rendered)})
		}
		return
	}

	if r.isAnothers() {
		entry.Object, entry.Unproven = r.Object, entry.Unproven || !deployed
		in.next.Objects = append(in.next.Objects, entry)
		return
	}
	live := manifest.NewLive(r.Live)
	entry, applied := in.update(entry, r, live)
	entry.IgnoresFields = entry.IgnoresFields || r.IgnoresFields()
	drifted, secret := compare(r, live, entry, applied)
	// Argo CD does not track a CustomResourceDefinition, so it loses sight of one that is no longer rendered.
	mayBeGone := entry.Expires || drifted.Unseen && r.IsCRD()
	hasDrifted := len(drifted.Fields) > 0 || r.Live == nil && !mayBeGone
	digest := document.Digest(rendered)
	if !hasDrifted && !entry.Unproven {
		if r.isSynced() { // A render can differ in ways that mean nothing to Kubernetes.
			entry.Digest = digest
		}
		if r.IsSecret() {
			entry.Fingerprint = r.version()
		}
	}
	switch {
	case entry.Unproven:
	case digest != entry.Digest || len(secret.rerendered) > 0:
		in.report.Rerendered = append(in.report.Rerendered, Rerendered{r.Object, digest, secret.rerendered})
	case r.isSynced(): // Argo CD knows more ways than this package in which two values are the same.
		for _, field := range drifted.Fields {
			if digest := document.Digest(field); !slices.Contains(entry.Tolerated, digest) {
				entry.Tolerated = append(slices.Clip(entry.Tolerated), digest)
			}
		}
		hasDrifted = false
	case r.Live == nil && entry.IgnoresFields: // The render would bring them back, and has never been compared in them.
	case secret.blind:
		drifted.Render = SameAsFarAsSeen
	default:
		drifted.Render = Same
	}

	in.next.Objects = append(in.next.Objects, entry)
	in.report.Blind = in.report.Blind || secret.blind
	in.report.HasSecrets = in.report.HasSecrets || r.IsSecret()
	in.report.IgnoresSecrets = in.report.IgnoresSecrets || r.IsSecret() && r.Normalized != nil && len(r.Normalized.Object("data")) < len(r.Live.Object("data"))
	if in.Drift == nil {
		return
	}
	if r.Live != nil && !r.isSynced() || r.Live == nil && hasDrifted {
		in.report.Watched = append(in.report.Watched, r.Object)
	}
	if r.isExempt(applied, in.Drift) {
		return
	}
	if hasDrifted {
		drifted.Hazard = hazardOf(r, applied, drifted.Fields, in.Options)
	} else {
		drifted.Fields, drifted.OnlyAdded = nil, true
	}
	if !entry.Unproven && applied != nil && applied.Text("apiVersion") == r.Live.Text("apiVersion") {
		added := live.Additions(applied, r.Resource, r.ignoredManagers(in.Drift))
		drifted.Fields = append(drifted.Fields, manifest.Mask(r.Object, added)...)
	}
	if hasDrifted || len(drifted.Fields) > 0 {
		in.report.Drifted = append(in.report.Drifted, drifted)
	}
}

// update returns an object's entry with its manifest. What Argo CD has applied since is taken for deployed, as after
// a sync that failed halfway, so that no repair undoes a sync. After a repair, the manifest is known already.
func (in *inspection) update(entry Entry, r resource, live manifest.Live) (Entry, document.Document) {
	isRewritten := r.Live != nil && live.AppliedAt > entry.AppliedAt
	if isRewritten && !in.isFirst && slices.Contains(in.Repaired, r.Object) {
		entry.AppliedAt, isRewritten = live.AppliedAt, false
	}
	if in.isFirst || isRewritten || entry.Unproven && r.Live != nil {
		// A change that comes later does not explain a field that was missing before it.
		mustHaveRender := in.Drift != nil && (in.SameInputs || entry.Unproven && entry.AppliedAt != "" && !isRewritten)
		entry, applied := take(r, live, in.SameInputs, mustHaveRender)
		if in.next.Whole && !in.next.TooLarge && applied != nil {
			entry.Manifest = applied.JSON()
		}
		return entry, applied
	}
	if entry.Manifest == nil {
		_, applied := take(r, live, false, false)
		return entry, applied
	}
	applied, _ := document.FromJSON(entry.Manifest) // It was decoded with the snapshot.
	return entry, applied
}

// compare finds the edits of one deployed object.
func compare(r resource, live manifest.Live, entry Entry, applied document.Document) (Drifted, secretData) {
	drifted := Drifted{Object: r.Object, Version: r.version(), Unseen: r.Live == nil && r.Desired == nil, Unproven: entry.Unproven, Bytes: len(entry.Manifest)}
	var secret secretData
	switch {
	case r.Live == nil:
		secret.blind = r.IsSecret()
	case entry.Unproven:
		drifted.Fields = slices.DeleteFunc(live.TakenOver(r.Desired, r.Resource), func(f manifest.Field) bool { return document.Equal(f.From, f.To) })
		drifted.Fields = append(drifted.Fields, live.Lacks(r.Desired, r.Resource)...)
	case cmp.Or(applied.Text("apiVersion"), r.Live.Text("apiVersion")) != r.Live.Text("apiVersion"):
		// Argo CD shows an object in the version of the newest render, whose fields may be others.
		drifted.Fields = live.Edits(document.Document{"metadata": applied["metadata"]}, r.Resource)
	case r.IsSecret():
		secret = compareSecretData(r, live, entry, applied)
		rest := applied.Clone()
		delete(rest, "data")
		drifted.Fields = slices.Concat(secret.edits, live.Edits(rest, r.Resource))
	default:
		drifted.Fields = live.Edits(applied, r.Resource)
	}
	drifted.Fields = slices.DeleteFunc(manifest.Mask(r.Object, drifted.Fields), func(field manifest.Field) bool {
		// All of a Secret's values look alike here.
		return !r.IsSecret() && slices.Contains(entry.Tolerated, document.Digest(field))
	})
	return drifted, secret
}
