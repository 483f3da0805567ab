package change_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Sources are the fields of a YAML mapping, with the resolved revision among them.
const (
	chart     = "repoURL: charts, chart: app, targetRevision: '*', revision: v1"
	values    = "repoURL: git, ref: values, targetRevision: main, revision: aaa"
	manifests = "repoURL: git, path: base, targetRevision: main, revision: aaa"
)

func parse(t *testing.T, fields string) document.Document {
	t.Helper()
	parsed, problems := document.Parse("{" + fields + "}")
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return parsed
}

// inputsOf takes sources separated by semicolons.
func inputsOf(t *testing.T, sources string) change.Inputs {
	t.Helper()
	inputs := change.Inputs{Project: "default", Destination: change.Destination{Name: "east", Namespace: "web"}}
	for fields := range strings.SplitSeq(sources, ";") {
		written := parse(t, fields)
		revision := written.Text("revision")
		delete(written, "revision")
		inputs.Sources = append(inputs.Sources, change.NewSource(written, revision))
	}
	return inputs
}

func describe(changes []change.Change) string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, fmt.Sprint(c.Claims, " ", c.Summary))
	}
	return strings.Join(lines, "; ")
}

func TestDiffTellsEveryKindOfChange(t *testing.T) {
	helm := func(fields string) string { return chart + ", helm: {" + fields + "}" }
	// Each case replaces text in its sources.
	for name, c := range map[string]struct{ sources, from, to, want string }{
		"another range, same version": {chart, "'*'", "v1", ""},
		"empty options":               {manifests, "base", "base, directory: {recurse: false}, helm: {}", ""},
		"chart":                       {chart, "v1", "v2", "[[chart_version]] chart v1 -> v2"},
		"OCI digest": {
			"repoURL: 'oci://charts/app', path: ., revision: 'sha256:" + strings.Repeat("a", 64) + "'", "aaaa", "bbbb",
			"[[chart_version]] chart aaaaaaa -> bbbbbbb",
		},

		"valuesObject":   {helm("valuesObject: {db: {size: 1}}"), "size: 1", "size: 2", "[[values]] values (db.size)"},
		"values text":    {helm("values: 'size: 1'"), "size: 1", "size: 2", "[[values]] values (size)"},
		"invalid values": {helm("values: '[1'"), "[1", "[2", "[[values]] values (helm.values)"},
		"parameter":      {helm("parameters: [{name: size, value: s}]"), "value: s", "value: m", "[[values]] values (size)"},
		"value files":    {helm("valueFiles: [a.yaml]"), "a.yaml", "b.yaml", "[[values]] values (helm.valueFiles)"},
		"a null":         {helm("valuesObject: {size: 1}"), "size: 1", "size: 1, probe: null", "[[values]] values (probe)"},
		"a comment":      {helm("values: 'size: 1'"), "size: 1", "size: 1 # small", "[[values]] values (formatting)"},

		"image tag":       {helm("valuesObject: {api: {image: {tag: old}}}"), "old", "new", "[[image values]] image old -> new"},
		"image parameter": {helm("parameters: [{name: image.tag, value: old}]"), "old", "new", "[[image values]] image old -> new"},
		"not an image":    {helm("valuesObject: {myimage: old}"), "old", "new", "[[values]] values (myimage)"},
		"a dotted key":    {helm("valuesObject: {image.tag: old}"), "old", "new", `[[values]] values (image\.tag)`},
		"image and value": {helm("valuesObject: {image: old, name: old}"), "old", "new", "[[image values] [values]] image old -> new, values (name)"},
		"Kustomize image": {manifests + ", kustomize: {images: ['r:5000/a:old', 'r:5000/b:1']}", "old", "new", "[[image manifests]] image r:5000/a:old -> r:5000/a:new"},

		"commit":           {manifests, "aaa", "bbb", "[[manifests]] manifests aaa -> bbb"},
		"Kustomize option": {manifests + ", kustomize: {namePrefix: old}", "old", "new", "[[manifests]] manifests (kustomize.namePrefix)"},
		"directory option": {manifests, "base", "base, directory: {recurse: true}", "[[manifests]] manifests (directory.recurse)"},

		"path":          {manifests, "base", "prod", "[[source]] source path base -> prod"},
		"repository":    {manifests, "git", "'https://me:secret@git'", "[[source]] source repoURL"},
		"chart name":    {chart, "app", "api", "[[source]] source chart app -> api"},
		"release name":  {helm("releaseName: old"), "old", "new", "[[source]] source settings"},
		"unknown field": {chart, "v1", "v1, future: true", "[[source]] source settings"},
		"added source":  {chart, "v1", "v1;" + values, "[[source]] source list"},

		"values commit":            {chart + ";" + values, "aaa", "bbb", "[[values]] values aaa -> bbb"},
		"one commit, two sources":  {manifests + ";" + values, "aaa", "bbb", "[[manifests] [values]] manifests and values aaa -> bbb"},
		"one source, path and ref": {manifests + ", ref: values", "aaa", "bbb", "[[manifests] [values]] manifests and values aaa -> bbb"},
		"chart and values commit":  {chart + "aaa;" + values, "aaa", "bbb", "[[chart_version]] chart v1aaa -> v1bbb; [[values]] values aaa -> bbb"},
		"a chart from a mirror":    {"repoURL: old/charts, chart: app, revision: vold", "old", "new", "[[source]] source repoURL; [[chart_version]] chart vold -> vnew"},
		"a commit from a mirror":   {"repoURL: old/git, path: base, revision: old", "old", "new", "[[source]] source repoURL; [[manifests]] manifests old -> new"},
		"another repository":       {"repoURL: git/old, path: base, revision: old", "old", "new", "[[source]] source repoURL"},
		"values of a moved source": {helm("valuesObject: {name: app}"), "app", "api", "[[source]] source chart app -> api; [[values]] values (name)"},
	} {
		t.Run(name, func(t *testing.T) {
			baseline, desired := inputsOf(t, c.sources), inputsOf(t, strings.ReplaceAll(c.sources, c.from, c.to))
			if got := describe(change.Diff(baseline, desired, rule.DefaultImageKeys)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestValuesThatStayPinnedAreNoChangeOfValues(t *testing.T) {
	at := func(revision, pinnedAt string) change.Inputs {
		inputs := inputsOf(t, "repoURL: git, path: web, revision: "+revision)
		if pinnedAt != "" {
			inputs.Sources[0].Overlay = change.Overlay{Commits: map[string]string{"web/env.yaml": pinnedAt}, Values: map[string]any{"at": pinnedAt}}.Encode()
		}
		return inputs
	}
	for want, to := range map[string]change.Inputs{
		"manifests ccc -> bbb": at("bbb", "aaa"), "manifests ccc -> aaa": at("aaa", ""),
		"manifests and values ccc -> bbb": at("bbb", ""), "manifests and values ccc -> ddd": at("ddd", "bbb"),
	} {
		if got := change.Diff(at("ccc", "aaa"), to, nil)[0].Summary; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnotherPlaceIsAWholeChange(t *testing.T) {
	baseline := inputsOf(t, chart)
	moved, reassigned := baseline, baseline
	moved.Destination.Name, reassigned.Project = "west", "team"
	for want, changes := range map[string][]change.Change{
		"[[source]] destination east/web -> west/web": change.Diff(baseline, moved, nil),
		"[[source]] project default -> team":          change.Diff(baseline, reassigned, nil),
		"[[create]] create":                           {change.Create(baseline)},
	} {
		if got := describe(changes); got != want || changes[0].Part != change.Whole {
			t.Errorf("got %s, want the whole change %s", got, want)
		}
	}
}

func TestSourceComesTogetherWhole(t *testing.T) {
	for _, fields := range []string{
		"repoURL: charts, chart: app, targetRevision: '*', future: {a: 1}, helm: {releaseName: web, valuesObject: {probe: null, id: 9007199254740993}}",
		"repoURL: git, path: base, ref: values, name: first, kustomize: {images: [a], namePrefix: x}",
		"repoURL: git, path: base, directory: {recurse: true}, plugin: {name: order}",
	} {
		written := parse(t, fields)
		if got := change.NewSource(written, "aaa").Document(); !document.Equal(got, written) {
			t.Errorf("got  %s\nwant %s", got.JSON(), written.JSON())
		}
	}
}

func TestPinLeavesOutExactlyThePinnedChanges(t *testing.T) {
	seeded.Run(t, 500, func(r *rand.Rand) {
		sources := seeded.Shuffled(r, []string{
			"repoURL: charts, chart: app, revision: v?, helm: {valuesObject: {image: i?, size: s?}}",
			"repoURL: git, ref: values, revision: c?",
			"repoURL: git, path: base, revision: c?, kustomize: {images: ['a:?'], namePrefix: p?}",
			"repoURL: other, path: plain, revision: c?, directory: {include: f?}",
		})[:1+r.IntN(4)]
		draw := func() change.Inputs {
			text := strings.Join(sources, ";")
			for strings.Contains(text, "?") {
				text = strings.Replace(text, "?", seeded.Pick(r, "1", "2"), 1)
			}
			return inputsOf(t, text)
		}
		baseline, desired := draw(), draw()
		changes, digest := change.Diff(baseline, desired, rule.DefaultImageKeys), desired.Digest()
		if same := baseline.Equal(desired); same != (len(changes) == 0) || same != (baseline.Digest() == digest) {
			t.Errorf("Equal, Digest and Diff disagree: %s", describe(changes))
		}
		if !change.Pin(desired, changes).Equal(baseline) {
			t.Errorf("pinning all of %s does not give the baseline", describe(changes))
		}

		changes, held := seeded.Shuffled(r, changes), r.IntN(len(changes)+1)
		pinned := change.Pin(desired, changes[:held])
		for i, c := range changes {
			if pinned.Has(c) != (i >= held) || !desired.Has(c) || baseline.Has(c) {
				t.Errorf("with %s pinned, %s is on the wrong side", describe(changes[:held]), c.Summary)
			}
		}
		if left := change.Diff(pinned, desired, rule.DefaultImageKeys); !slices.Equal(idsOf(left), idsOf(changes[:held])) {
			t.Errorf("%s is left, want %s", describe(left), describe(changes[:held]))
		}
		if desired.Digest() != digest {
			t.Error("Pin has edited the target")
		}
	})
}

func idsOf(changes []change.Change) []string {
	var ids []string
	for _, c := range changes {
		ids = append(ids, c.IDs...)
	}
	slices.Sort(ids)
	return ids
}

func TestPinFollowsReorderedSources(t *testing.T) {
	baseline := inputsOf(t, chart+";"+values)
	desired := inputsOf(t, strings.ReplaceAll(values, "aaa", "bbb")+";"+chart)
	pinned := change.Pin(desired, change.Diff(baseline, desired, nil)[1:])
	if got := pinned.Revisions(); !slices.Equal(got, []string{"aaa", "v1"}) {
		t.Errorf("the revisions are %s", got)
	}
}

// Records keep these IDs for rejections and approvals, so a release that computed others would forget a rollback.
func TestIDsStayTheSameAcrossReleases(t *testing.T) {
	const want = "776a27d943c012bee461"
	if got := inputsOf(t, chart+", helm: {releaseName: web, valuesObject: {size: 1}};"+values).Digest(); got != want {
		t.Errorf("the digest is %s, want %s", got, want)
	}
}
