package snapshot_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// object plays Kubernetes and Argo CD for one object whose content is its data.
type object struct {
	manifest.Object
	serverSide bool
	metadata   map[string]any
	// ignored is a key that Argo CD does not compare.
	ignored string

	// target and live are nil where the object is absent. A Secret's masks are played by the values themselves.
	target, live, applied map[string]any
	editedKeys            []string
	applies, writes       int

	deployment snapshot.Deployment
	stored     *snapshot.Snapshot
}

// deployed returns an object that Argo CD has just applied, and that has no snapshot yet.
func deployed(kind string, serverSide bool) *object {
	o := &object{Object: manifest.Object{Kind: kind, Namespace: "web", Name: "it"}, serverSide: serverSide, target: data("a", "first", "b", "same")}
	o.deployment = snapshot.Deployment{Key: "1", Applied: []manifest.Object{o.Object}, Complete: true, SameInputs: true, Drift: &rule.DriftPolicy{}}
	o.sync()
	return o
}

func data(pairs ...string) map[string]any {
	values := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		values[pair[0]] = pair[1]
	}
	return values
}

func (o *object) sync() {
	o.live, o.applied, o.editedKeys, o.applies, o.writes = maps.Clone(o.target), maps.Clone(o.target), nil, o.applies+1, o.writes+1
}

func (o *object) edit(key, value string) {
	o.live[key], o.editedKeys, o.writes = value, append(o.editedKeys, key), o.writes+1
}

// hold makes a change pending.
func (o *object) hold(target map[string]any) { o.target, o.deployment.SameInputs = target, false }

func (o *object) manifest(values map[string]any) document.Document {
	if values == nil {
		return nil
	}
	metadata := map[string]any{"name": o.Name, "namespace": o.Namespace}
	maps.Copy(metadata, o.metadata)
	return document.Document{"apiVersion": "v1", "kind": o.Kind, "metadata": metadata, "data": values}.Clone()
}

func (o *object) resource() manifest.Resource {
	r := manifest.Resource{Object: o.Object, Live: o.manifest(o.live), Desired: o.manifest(o.target), Modified: !document.Equal(o.live, o.target)}
	r.Predicted = r.Desired.Clone()
	if r.Predicted.Delete("data", o.ignored); r.Live == nil {
		return r
	}
	own, others, operation := document.Document{}, document.Document{}, "Apply"
	for key := range o.live {
		if slices.Contains(o.editedKeys, key) {
			others.Set(map[string]any{}, "f:data", "f:"+key)
		} else {
			own.Set(map[string]any{}, "f:data", "f:"+key)
		}
	}
	if !o.serverSide {
		operation = "Update"
		own.Set(map[string]any{}, "f:metadata", "f:annotations", "f:"+lastApplied)
		r.Live.Set(string(o.manifest(o.applied).JSON()), "metadata", "annotations", lastApplied)
	}
	r.Live.Set(fmt.Sprint(o.writes), "metadata", "resourceVersion")
	r.Live.Set([]any{
		map[string]any{"manager": "argocd-controller", "operation": operation, "time": fmt.Sprint(o.applies), "fieldsV1": own},
		map[string]any{"manager": "kubectl-edit", "operation": "Update", "fieldsV1": others},
	}, "metadata", "managedFields")
	r.Normalized = r.Live
	return r
}

// inspect describes the report.
func (o *object) inspect() string {
	var resources []manifest.Resource
	if o.live != nil || o.target != nil {
		resources = append(resources, o.resource())
	}
	var report snapshot.Report
	o.stored, report = snapshot.Inspect(o.stored, o.deployment, slices.Values(resources))
	var words []string
	for _, d := range report.Drifted {
		for _, field := range d.Fields {
			words = append(words, fmt.Sprintf("%s:%v>%v", field.Pointer, field.From, field.To))
		}
		for word, applies := range map[string]bool{
			"deleted": d.Version == "", "unseen": d.Unseen, "unproven": d.Unproven, "added": d.OnlyAdded,
			"render-same": d.Render == snapshot.Same, "render-seems-same": d.Render == snapshot.SameAsFarAsSeen,
		} {
			if applies {
				words = append(words, word)
			}
		}
	}
	for _, r := range report.Rerendered {
		words = append(words, "rerendered"+strings.Join(r.SecretKeys, ""))
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func TestInspect(t *testing.T) {
	second, masked := data("a", "second", "b", "same"), "/data/a:(masked)>(masked)"
	for name, c := range map[string]struct {
		kind string
		// early happens before the snapshot is taken, and late after.
		early, late func(*object)
		// serverSide is the same as clientSide unless it is given.
		clientSide, serverSide string
	}{
		"nothing":                     {},
		"an edit":                     {late: func(o *object) { o.edit("a", "hand") }, clientSide: "/data/a:first>hand render-same"},
		"an edit behind a change":     {late: func(o *object) { o.hold(second); o.edit("a", "hand") }, clientSide: "/data/a:first>hand rerendered"},
		"an edit to the held value":   {late: func(o *object) { o.hold(second); o.edit("a", "second") }, clientSide: "/data/a:first>second rerendered"},
		"a removed key":               {late: func(o *object) { delete(o.live, "a") }, clientSide: "/data/a:first><nil> render-same"},
		"another render":              {late: func(o *object) { o.target = second }, clientSide: "rerendered"},
		"a render without it":         {late: func(o *object) { o.target = nil }, clientSide: "rerendered"},
		"a deletion":                  {late: func(o *object) { o.live = nil }, clientSide: "deleted render-same"},
		"a deletion behind a removal": {late: func(o *object) { o.hold(nil); o.live = nil }, clientSide: "deleted rerendered unseen"},
		"a split":                     {early: func(o *object) { o.hold(second) }, late: func(o *object) { o.edit("a", "hand") }, clientSide: "/data/a:first>hand rerendered"},
		"a later sync by Argo CD":     {late: func(o *object) { o.hold(second); o.sync() }},
		"an early deletion":           {early: func(o *object) { o.live = nil }, clientSide: "deleted unproven"},
		"an early edit": {
			early: func(o *object) { o.edit("a", "hand") }, clientSide: "/data/a:first>hand render-same", serverSide: "/data/a:first>hand unproven",
		},
		"an early removal": {
			early: func(o *object) { delete(o.live, "a") }, clientSide: "/data/a:first><nil> render-same", serverSide: "/data/a:first><nil> unproven",
		},
		"an early removal, and then a change": {
			early: func(o *object) { delete(o.live, "a") }, late: func(o *object) { o.hold(data("a", "first", "b", "second")) },
			clientSide: "/data/a:first><nil> rerendered", serverSide: "/data/a:first><nil> unproven",
		},
		"a key that a change adds":          {early: func(o *object) { o.hold(data("a", "first", "b", "same", "c", "new")) }, clientSide: "rerendered"},
		"an added key":                      {late: func(o *object) { o.edit("c", "hand") }, clientSide: "/data/c:<nil>>hand added render-same"},
		"a key added before the deployment": {early: func(o *object) { o.edit("c", "hand") }, clientSide: "/data/c:<nil>>hand added render-same"},
		"an added key and an edit": {
			late: func(o *object) { o.edit("c", "hand"); o.edit("a", "hand") }, clientSide: "/data/a:first>hand /data/c:<nil>>hand render-same",
		},
		"a key added to a Secret": {kind: "Secret", late: func(o *object) { o.edit("c", "hand") }, clientSide: "/data/c:<nil>>(masked) added render-same"},
		"an edit right after a repair": {
			late:       func(o *object) { o.sync(); o.edit("a", "hand"); o.deployment.Repaired = o.deployment.Applied },
			clientSide: "/data/a:first>hand render-same",
		},
		"one that waits to be pruned": {early: func(o *object) { o.target, o.deployment.Applied = nil, nil }, late: func(o *object) { o.edit("a", "hand") }},
		"one that a change adds":      {early: func(o *object) { o.live, o.deployment.Applied = nil, nil }, clientSide: "rerendered"},
		"an untracked definition":     {kind: "CustomResourceDefinition", late: func(o *object) { o.hold(nil); o.live = nil }, clientSide: "rerendered"},

		"a leftover of a sync that nobody saw": {
			early: func(o *object) { o.hold(nil); o.deployment.Applied, o.deployment.Complete = nil, false }, late: func(o *object) { o.live = nil },
		},
		"one that Argo CD skips": {early: func(o *object) {
			o.live, o.deployment.Applied, o.metadata = nil, nil, map[string]any{"annotations": data("argocd.argoproj.io/hook", "Skip")}
		}},
		"an early edit to the held value": {
			early: func(o *object) { o.hold(second); o.edit("a", "second") }, late: func(o *object) { o.live = nil },
			clientSide: "deleted rerendered", serverSide: "deleted unproven",
		},

		"a deleted Secret with an ignored key": {kind: "Secret", early: func(o *object) { o.ignored = "a" }, late: func(o *object) { o.live = nil }, clientSide: "deleted"},
		"an edited Secret":                     {kind: "Secret", late: func(o *object) { o.edit("a", "hand") }, clientSide: masked + " render-same", serverSide: masked + " render-seems-same"},
		"a deleted Secret":                     {kind: "Secret", late: func(o *object) { o.live = nil }, clientSide: "deleted render-seems-same"},
		"a random Secret":                      {kind: "Secret", late: func(o *object) { o.target = second }, clientSide: "rerendereda"},
		"a touched Secret":                     {kind: "Secret", late: func(o *object) { o.writes++ }},
		"a random Secret with another key edited": {
			kind: "Secret", late: func(o *object) { o.target = second; o.edit("b", "hand") }, clientSide: "/data/b:(masked)>(masked) rerendereda",
		},
	} {
		for _, serverSide := range []bool{false, true} {
			o, want := deployed(c.kind+map[bool]string{true: "ConfigMap"}[c.kind == ""], serverSide), c.clientSide
			if serverSide && c.serverSide != "" {
				want = c.serverSide
			}
			for _, step := range []func(*object){c.early, func(o *object) { o.inspect() }, c.late} {
				if step != nil {
					step(o)
				}
			}
			if got, again := o.inspect(), o.inspect(); got != want || again != want {
				t.Errorf("%s, server-side %t: got %q and then %q, want %q", name, serverSide, got, again, want)
			}
		}
	}
}

func TestSnapshotHasWhatWasDeployedAndNotWhatIsHeld(t *testing.T) {
	for _, serverSide := range []bool{false, true} {
		o := deployed("ConfigMap", serverSide)
		o.hold(data("a", "held"))
		o.inspect()
		if manifests, _ := o.stored.Manifests(o.deployment.Applied); fmt.Sprint(manifests) != "["+string(o.manifest(o.applied).JSON())+"]" {
			t.Errorf("server-side %t: it has %s", serverSide, manifests)
		}
	}
}

func TestSecretsValuesAreNeverStoredOrRepairedFromTheSnapshot(t *testing.T) {
	for _, serverSide := range []bool{false, true} {
		o := deployed("Secret", serverSide)
		o.inspect()
		if text := string(o.stored.Objects[0].Manifest); strings.Contains(text, "first") || !strings.Contains(text, `"a"`) {
			t.Errorf("it has %s", text)
		}
		if manifests, found := o.stored.Manifests(o.deployment.Applied); found {
			t.Errorf("a repair would apply %s", manifests)
		}
	}
}

func TestManifestsAreKeptOnlyForDriftControl(t *testing.T) {
	o := deployed("ConfigMap", false)
	o.deployment.Drift = nil
	o.inspect()
	o.edit("a", "hand")
	if got := o.inspect(); got != "" || o.stored.Objects[0].Manifest != nil {
		t.Errorf("after an edit, got %q and %+v", got, o.stored)
	}
	o.target = data("a", "second")
	if got := o.inspect(); got != "rerendered" {
		t.Errorf("after another render, got %q", got)
	}
	o.deployment.Drift = &rule.DriftPolicy{}
	if got := o.inspect(); got != "/data/a:first>hand rerendered" {
		t.Errorf("with a drift policy, got %q", got)
	}
}

func TestExemptionsHoldForADeletedObjectToo(t *testing.T) {
	for metadata, exempt := range map[string]bool{
		"labels scratch mine":                                        true,
		"labels scratch yours":                                       false,
		"labels argosync.io/drift-detection disabled":                true,
		"labels argosync.io/drift-detection enabled":                 false,
		"annotations helm.toolkit.fluxcd.io/driftDetection disabled": true,
	} {
		o, words := deployed("Service", false), strings.Fields(metadata)
		o.metadata = map[string]any{words[0]: data(words[1:]...)}
		o.deployment.Drift.Exclude = []rule.Exclusion{{Labels: map[string]string{"scratch": "mine"}}}
		o.inspect()
		o.edit("a", "hand")
		edited := o.inspect()
		o.live = nil
		if deleted := o.inspect(); (edited == "") != exempt || (deleted == "") != exempt {
			t.Errorf("%s: got %q and %q", metadata, edited, deleted)
		}
	}
}

func TestObjectOfAnotherApplicationIsNeitherDriftNorLearnt(t *testing.T) {
	o := deployed("ConfigMap", false)
	tracked := func(by string) map[string]any {
		return map[string]any{"annotations": data("argocd.argoproj.io/tracking-id", by+":/ConfigMap:web/it")}
	}
	o.metadata = tracked("own")
	o.inspect()
	own, before := o.resource(), string(o.stored.Objects[0].Manifest)
	o.metadata, o.target = tracked("other"), data("a", "theirs")
	o.sync()
	taken := o.resource()
	taken.Desired, taken.Modified = own.Desired, true
	stored, report := snapshot.Inspect(o.stored, o.deployment, slices.Values([]manifest.Resource{taken}))
	if len(report.Drifted)+len(report.Rerendered) > 0 || string(stored.Objects[0].Manifest) != before {
		t.Errorf("got %+v and %s", report, stored.Objects[0].Manifest)
	}
}

func TestDifferenceThatArgoCDCallsSyncedIsNoDriftLater(t *testing.T) {
	o := deployed("ConfigMap", false)
	o.edit("b", "the same in other words")
	synced := o.resource()
	synced.Modified = false
	o.stored, _ = snapshot.Inspect(nil, o.deployment, slices.Values([]manifest.Resource{synced}))
	o.hold(data("a", "second", "b", "same"))
	if got := o.inspect(); got != "rerendered" {
		t.Errorf("got %q", got)
	}
	o.edit("b", "hand")
	if got := o.inspect(); got != "/data/b:same>hand rerendered" {
		t.Errorf("after an edit, got %q", got)
	}
}
