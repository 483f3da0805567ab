package commit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

func TestSplits(t *testing.T) {
	defaults := func(text string) files { return files{"web/values.yaml": text} }
	replicas := files{"web/values-dev.yaml": "{app: {replicas: 2}}"}
	base, tag := files{"base/app.yaml": ""}, files{"overlays/dev/kustomization.yaml": "{resources: [../../base], images: [{name: app, newTag: v2}]}"}
	added := defaults("{app: {message: first, image: {tag: v1}, debug: true}, own: 1}")
	for name, c := range map[string]struct {
		sources string
		commits []files
		// want is the revision that ships with its helm or kustomize block, or else a part of the obstacle.
		want string
	}{
		"values first":       {umbrella, []files{replicas, bump}, `2 {"values":{"app":{"replicas":1}}}`},
		"values last":        {umbrella, []files{bump, replicas}, `2 {"values":{"app":{"replicas":1}}}`},
		"the chart's own":    {umbrella, []files{defaults("{app: {message: second, image: {tag: v1}}, new: 1}"), bump}, `2 {"values":{"app":{"message":"first","replicas":1},"new":null,"own":1}}`},
		"earlier files stay": {"{path: web, helm: {valueFiles: [values-prod.yaml, values-dev.yaml], values: 'a: 1'}}", []files{replicas, bump}, `2 {"valueFiles":["values-prod.yaml"],"values":{"a":1,"app":{"replicas":1}}}`},
		"a new optional file": {
			"{path: web, helm: {valueFiles: [new.yaml], ignoreMissingValueFiles: true}}", []files{{"web/new.yaml": "a: 1"}, bump}, `2 {"ignoreMissingValueFiles":true,"values":{}}`,
		},
		"a ref of the same repo":    {"{path: web, helm: {valueFiles: [$v/web/values-dev.yaml]}}, {ref: v}", []files{replicas, bump}, `2 {"values":{"app":{"replicas":1}}}`},
		"an added key, last":        {umbrella, []files{bump, {"README.md": ""}, added}, `2 {"valueFiles":["values-dev.yaml"]}`},
		"an added key, first":       {umbrella, []files{added, bump}, "it adds app.debug"},
		"a tag has no commits":      {"{path: web, targetRevision: v1.*}", []files{bump, added}, "no earlier commit of the branch"},
		"a bump that was withdrawn": {umbrella, []files{bump, added, {"web/Chart.yaml": monorepo["web/Chart.yaml"], "web/templates/a": ""}}, "it adds app.debug"},
		"a key that only they hide": {"{path: web, helm: {values: 'app: {debug: false}'}}", []files{added, bump}, "it adds app.debug"},
		"a null":                    {umbrella, []files{defaults("{app: {message: null, image: {tag: v1}}, own: 1}"), bump}, "app.message is null"},
		"a file that is elsewhere":  {"{path: web, helm: {valueFiles: [values-dev.yaml, 'https://example.com/v.yaml']}}", []files{replicas, bump}, "comes after a held one"},
		"an override":               {umbrella, []files{{"web/.argocd-source.yaml": "helm: {values: 'a: 1'}"}, bump}, ".argocd-source.yaml cannot be pinned"},
		"too large":                 {"{path: web, helm: {valueFiles: [values-dev.yaml], values: 'a: " + strings.Repeat("x", 100<<10) + "'}}", []files{replicas, bump}, "96 KiB"},
		"images first":              {overlay, []files{tag, base}, `0 {"images":["app=app:v2"]}`},
		"images last":               {overlay, []files{base, tag}, `0 {"images":["app=app:v2"]}`},
		"images of the spec too":    {"{path: overlays/dev, kustomize: {images: [b=c]}}", []files{tag, base}, `1 {"images":["b=c"]}`},
		"an image is dropped":       {overlay, []files{base, {"overlays/dev/kustomization.yaml": "{resources: [../../base]}"}}, "base/app.yaml cannot be pinned"},
	} {
		t.Run(name, func(t *testing.T) {
			h := history{}.then(monorepo).then(c.commits...)
			before, after := inputsAt(t, c.sources, "0"), inputsAt(t, c.sources, h.head())
			v, err := h.judge(policyOf(t, splitting), before, after)
			if must(t, err); v.Split == nil {
				if !strings.Contains(v.Obstacle, c.want) {
					t.Errorf("the obstacle is %q, want %s", v.Obstacle, c.want)
				}
				return
			}
			source := shipped(v, before, after).Sources[0]
			written := source.Document()
			if written.Text("helm", "values") != "" {
				written.Set(change.InlineValues(written), "helm", "values")
			}
			tool := written.Object("helm")
			if tool == nil {
				tool = written.Object("kustomize")
			}
			if got := source.Revision + " " + string(tool.JSON()); got != c.want {
				t.Errorf("it ships %s, want %s", got, c.want)
			}
		})
	}
}

func TestWhatASplitHoldsStaysHeld(t *testing.T) {
	p, h := policyOf(t, splitting), history{}.then(monorepo, files{"web/values-dev.yaml": "{app: {replicas: 2}}"}, bump)
	judge := func(before change.Inputs) (change.Verdict, change.Inputs) {
		after := inputsAt(t, umbrella, h.head())
		v, err := h.judge(p, before, after)
		must(t, err)
		return v, after
	}
	first := inputsAt(t, umbrella, "0")
	v, after := judge(first)
	deployed, id := shipped(v, first, after), v.ID
	if v, _ = judge(deployed); describe(v.Held) != "values web/values-dev.yaml" || v.Automatic.Count > 0 {
		t.Errorf("after the split: %+v", v)
	}

	h = h.then(files{"README.md": "", "web/values-dev.yaml": "{app: {replicas: 3}}"})
	if v, _ = judge(first); v.ID != id {
		t.Error("held and unread files have changed the ID of the automatic ones")
	}
	h = h.then(files{"web/Chart.yaml": fmt.Sprintf(chartYAML, "1.2.0")})
	v, after = judge(deployed)
	if values := change.InlineValues(shipped(v, deployed, after).Sources[0].Document()); fmt.Sprint(values) != "map[app:map[replicas:1]]" || v.ID == id {
		t.Errorf("a second bump ships with %v", values)
	}
	h = h.then(files{"web/values-dev.yaml": monorepo["web/values-dev.yaml"]}, bump)
	if v, _ = judge(deployed); !v.IsEmpty() {
		t.Errorf("with the held edit reverted: %+v", v)
	}
}

func TestAPinnedDefaultOutlastsTheInlineValueThatHidIt(t *testing.T) {
	const hiding = "{path: web, helm: {values: 'app: {message: inline}'}}"
	h := history{}.then(monorepo, files{"web/values.yaml": "{app: {message: held, image: {tag: v1}}, own: 1}"}, bump)
	v, err := h.judge(policyOf(t, splitting), inputsAt(t, hiding, "0"), inputsAt(t, hiding, "2"))
	if must(t, err); !strings.Contains(v.Split[0].Overlay, `"message":"first"`) {
		t.Errorf("the overlay is %s", v.Split[0].Overlay)
	}
}

func TestAClassInAHeldFileHasNoSayInTheSplit(t *testing.T) {
	p := policyOf(t, "{name: charts, changes: [chart_version], inspectCommits: true, onMixed: split}, {name: images, changes: [image], inspectCommits: true}")
	h := history{}.then(monorepo, files{"web/values.yaml": "{app: {message: held, image: {tag: v2}}, own: 1}"}, bump)
	if v, err := h.judge(p, inputsAt(t, umbrella, "0"), inputsAt(t, umbrella, "2")); v.Split == nil {
		t.Errorf("there is no split: %+v, %v", v, err)
	}
}

func TestOnlyAFirstWaveTakesACommitThatLaterOnesImproveOn(t *testing.T) {
	h := history{}.then(monorepo, bump, files{"web/.argocd-source.yaml": "helm: {releaseName: held}"}, files{"web/templates/fix": ""})
	q := commit.Question{Before: inputsAt(t, umbrella, "0"), After: inputsAt(t, umbrella, "3"), Policy: policyOf(t, splitting)}
	verdicts, err := commit.Judge(q, h, never)
	if must(t, err); fmt.Sprint(verdicts[0].Split) != "[{1 }]" || !slices.Contains(verdicts[0].Held.Files, "web/templates/fix") {
		t.Errorf("the first wave gets %+v", verdicts)
	}
	q.InLaterWave = true
	if verdicts, err = commit.Judge(q, h, never); err != nil || verdicts[0].Split != nil {
		t.Errorf("a later wave gets %+v, %v", verdicts, err)
	}
}

func TestCarriedImagesNeverGoBackAndOutlastAComment(t *testing.T) {
	tag := func(tag, more string) files {
		return files{"overlays/dev/kustomization.yaml": "resources: [../../base]\nimages: [{name: app, newTag: " + tag + "}]\n" + more}
	}
	p, h := policyOf(t, splitting), history{}.then(monorepo, tag("v2", ""), files{"base/app.yaml": ""}, tag("v3", ""), tag("v3", "# note"), tag("v4", "namespace: a"))
	first, third := inputsAt(t, overlay, "0"), inputsAt(t, overlay, "3")
	carried, err := h.judge(p, first, third)
	must(t, err)
	if commented, err := h.judge(p, first, inputsAt(t, overlay, "4")); commented.ID != carried.ID {
		t.Errorf("a comment makes a new change: %v", err)
	}
	if v, err := h.judge(p, shipped(carried, first, third), inputsAt(t, overlay, "5")); v.Split != nil || err != nil {
		t.Errorf("it ships %+v, %v", v.Split, err)
	}
}
