package snapshot_test

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestHazardsOfARepair(t *testing.T) {
	const (
		job, statefulSet, widget = "batch/v1 Job", "apps/v1 StatefulSet", "example.com/v1 Widget"
		deletesClaims            = ", persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, volumeClaimTemplates: [{metadata: {name: data}}]"
	)
	for name, c := range map[string]struct {
		kind, annotation, options string
		// The rest are specs. live is empty for an object that is gone.
		deployed, live, normalized string
		want                       snapshot.Hazard
	}{
		"an edit":                    {kind: job, deployed: "a: 1", live: "a: 2"},
		"Force and Replace":          {kind: job, annotation: "Force=true,Replace=true", deployed: "a: 1", live: "a: 2", want: snapshot.Recreates},
		"Replace as a sync option":   {kind: widget, annotation: "Force=true", options: "ServerSideApply=true Replace=true", deployed: "a: 1", live: "a: 2", want: snapshot.Recreates},
		"nothing to delete":          {kind: widget, annotation: "Force=true,Replace=true", deployed: "a: 1"},
		"a deleted Job":              {kind: job, deployed: "a: 1", want: snapshot.RunsAgain},
		"a deleted Pod":              {kind: "v1 Pod", deployed: "a: 1", want: snapshot.RunsAgain},
		"a Job that was to be kept":  {kind: job, deployed: "ttlSecondsAfterFinished: 9", live: "a: 1", want: snapshot.Cascades},
		"fewer replicas with claims": {kind: statefulSet, deployed: "replicas: 1" + deletesClaims, live: "replicas: 3" + deletesClaims, want: snapshot.Cascades},
		"more replicas with claims":  {kind: statefulSet, deployed: "replicas: 3" + deletesClaims, live: "replicas: 1" + deletesClaims},
		"a deleted set with claims":  {kind: statefulSet, deployed: "replicas: 1" + deletesClaims, want: snapshot.Cascades},
		"a deleted set":              {kind: statefulSet, deployed: "replicas: 1"},
		"fewer replicas":             {kind: statefulSet, deployed: "replicas: 1", live: "replicas: 3"},
		"a set's generator":          {kind: "argoproj.io/v1alpha1 ApplicationSet", deployed: "generators: [a]", live: "generators: [a, b]", want: snapshot.Cascades},
		"a partly ignored list": {
			kind: widget, deployed: "parts: [{a: 1, size: 1}]", live: "parts: [{a: 2, size: 1}]", normalized: "parts: [{a: 2}]", want: snapshot.KeepsList,
		},
		"beside such a list": {kind: widget, deployed: "a: 1, parts: [{size: 1}]", live: "a: 2, parts: [{size: 1}]", normalized: "a: 2, parts: [{}]"},
	} {
		version, kind, _ := strings.Cut(c.kind, " ")
		state := func(spec string) document.Document {
			if spec == "" {
				return nil
			}
			text, _ := yaml.YAMLToJSON([]byte("{metadata: {name: it}, spec: {" + spec + "}}"))
			object, err := document.FromJSON(text)
			if err != nil {
				t.Fatal(err)
			}
			object["apiVersion"], object["kind"] = version, kind
			object.Set(c.annotation, "metadata", "annotations", "argocd.argoproj.io/sync-options")
			return object
		}
		deployed := state(c.deployed)
		r := manifest.Resource{Object: manifest.ObjectOf(deployed), Desired: deployed, Live: deployed}
		d := snapshot.Deployment{Key: "1", SameInputs: true, Drift: &rule.DriftPolicy{}, Options: strings.Fields(c.options)}
		stored, _ := snapshot.Inspect(nil, d, slices.Values([]manifest.Resource{r}))
		r.Live, r.Normalized, r.Modified = state(c.live), state(c.normalized), true
		if _, report := snapshot.Inspect(stored, d, slices.Values([]manifest.Resource{r})); len(report.Drifted) != 1 || report.Drifted[0].Hazard != c.want {
			t.Errorf("%s: got %+v, want hazard %d", name, report.Drifted, c.want)
		}
	}
}

func TestAnswerWithoutTheObjectsOfTheStatusIsIncomplete(t *testing.T) {
	for name, c := range map[string]struct {
		edit                       func(*manifest.Resource)
		renders, exists, isDoubted bool
	}{
		"a whole one":                 {func(*manifest.Resource) {}, true, true, false},
		"a cluster that has failed":   {func(r *manifest.Resource) { r.Live = nil }, true, true, true},
		"a render that has failed":    {func(r *manifest.Resource) { r.Desired = nil }, true, true, true},
		"objects that are all gone":   {func(r *manifest.Resource) { r.Live = nil }, true, false, false},
		"sources that render nothing": {func(r *manifest.Resource) { r.Desired = nil }, false, true, false},
	} {
		o := deployed("ConfigMap", false)
		r := o.resource()
		c.edit(&r)
		o.deployment.Renders, o.deployment.Exists = c.renders, c.exists
		if _, report := snapshot.Inspect(nil, o.deployment, slices.Values([]manifest.Resource{r})); report.Incomplete != c.isDoubted {
			t.Errorf("%s: got %+v", name, report)
		}
	}
}
