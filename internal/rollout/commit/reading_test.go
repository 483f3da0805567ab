package commit_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

const anyClass = "{name: all, changes: [any], inspectCommits: true}"

func TestFilesAreFoundWhereArgoCDFindsThem(t *testing.T) {
	helm := func(settings string) string { return "{path: web, helm: {" + settings + "}}" }
	dev := files{"env/dev.yaml": "{message: second, image: {tag: v1}}"}
	for name, c := range map[string]struct {
		sources, tool string
		setup, edit   files
		want          string
	}{
		"a ref of a single source":   {helm("valueFiles: [$values/env/dev.yaml]"), "", nil, dev, "values env/dev.yaml"},
		"one in braces":              {helm("valueFiles: ['${values}/env/dev.yaml']"), "", nil, dev, "values env/dev.yaml"},
		"one as a file parameter":    {helm("fileParameters: [{name: a, path: $values/README.md}]"), "", nil, files{"README.md": ""}, "values README.md"},
		"a variable in a name":       {helm("valueFiles: [$prefix-dev.yaml]"), "", nil, files{"web/-dev.yaml": "a: 1"}, "manifests web/-dev.yaml"},
		"a plugin's scheme":          {helm("valueFiles: ['secrets:x.yaml']"), "", nil, files{"web/x.yaml": "a: 1"}, "manifests web/x.yaml"},
		"a single source's own ref":  {"{ref: values}", "", nil, files{"a.yaml": "a"}, "manifests a.yaml"},
		"a parameter is no glob":     {helm("fileParameters: [{name: a, path: 'a[1]'}]"), "", nil, files{"web/a[1]": "# note"}, "values web/a[1]"},
		"a glob may be a name":       {helm("valueFiles: ['a[1].yaml']"), "", nil, files{"web/a[1].yaml": "a: 1"}, "values web/a[1].yaml"},
		"up from a linked folder":    {"{path: apps/web, helm: {valueFiles: [../v.yaml]}}", "", files{"apps/web": gittest.Link + "../web"}, files{"apps/v.yaml": "a: 1", "v.yaml": "a: 1"}, "values apps/v.yaml"},
		"up from a link in the path": {helm("valueFiles: [/apps/l/../v.yaml]"), "", files{"apps/l": gittest.Link + "../web"}, files{"apps/v.yaml": "a: 1"}, "values apps/v.yaml"},
		"a link in a linked folder": {
			helm("valueFiles: [l/up.yaml]"), "", files{"web/l": gittest.Link + "../env", "env/up.yaml": gittest.Link + "../x.yaml"}, files{"web/x.yaml": "a: 1"}, "values web/x.yaml",
		},
		"an override's null": {umbrella, "", files{"web/.argocd-source.yaml": "helm: {valueFiles: null}"}, files{"web/values-dev.yaml": "{}"}, "values web/values-dev.yaml"},
		"an override's case": {umbrella, "", files{"web/.argocd-source.yaml": "helm: {valuefiles: [x.yaml]}"}, files{"web/x.yaml": "a: 1"}, "manifests web/x.yaml"},
		"a manifest with an override's name": {
			"{path: plain}", "", nil, files{"plain/.argocd-source-notes.yaml": "{apiVersion: v1, kind: ConfigMap}"}, "manifests plain/.argocd-source-notes.yaml",
		},
		"Kustomize is off":         {overlay, "Directory", nil, files{"overlays/dev/unlisted.yaml": "a", "base/app.yaml": ""}, "manifests overlays/dev/unlisted.yaml"},
		"Helm takes its place":     {"{path: web}", "Helm", files{"web/kustomization.yaml": "{}"}, bump, "chart_version web/Chart.yaml"},
		"Helm is off":              {umbrella, "Directory", nil, files{"web/other.yaml": "a"}, "manifests web/other.yaml"},
		"a tool that has no files": {"{path: plain}", "Helm", nil, files{"README.md": ""}, "manifests README.md"},
		"a kustomization goes":     {"{path: plain}", "Directory", files{"plain/Kustomization": "{}"}, files{"plain/Kustomization": gittest.Removed}, "manifests plain/Kustomization"},
		"a base by its own URL": {
			overlay, "", files{"overlays/dev/kustomization.yaml": "resources: ['git@git.example.com:Org/Web.git//base?ref=main']"}, files{"base/app.yaml": ""}, "manifests base/app.yaml",
		},
		"one at a release": {overlay, "", files{"overlays/dev/kustomization.yaml": "resources: ['https://git.example.com/org/web//base?ref=v1.2.0']"}, files{"base/app.yaml": ""}, ""},
		"another's base":   {overlay, "", files{"overlays/dev/kustomization.yaml": "resources: ['https://git.example.com/org/web-2//base']"}, files{"base/app.yaml": ""}, ""},
		"values by its own URL": {
			helm("valueFiles: ['https://raw.example.com/org/web/main/env/dev.yaml']"), "", nil, dev, "manifests env/dev.yaml",
		},
		"embedded from a submodule": {
			umbrella, "",
			files{"web/templates/a": `{{ .Files.Get "conf/a" }}`, "web/conf": gittest.Submodule + "1"},
			files{"web/conf": gittest.Submodule + "2"},
			"the submodule web/conf has changed, and the agent does not look inside one",
		},
		"values from a submodule": {
			helm("valueFiles: ['../env/**/*.yaml']"), "",
			files{"env/more": gittest.Submodule + "1"},
			files{"env/more": gittest.Submodule + "2"},
			"the submodule env/more has changed, and the agent does not look inside one",
		},
	} {
		t.Run(name, func(t *testing.T) {
			q := commit.Question{Application: "web-dev", Before: inputsAt(t, c.sources, "1"), After: inputsAt(t, c.sources, "2"), Policy: policyOf(t, anyClass), Tools: []string{c.tool}}
			q.Before.Sources[0].RepoURL, q.After.Sources[0].RepoURL = "https://git.example.com/org/web.git", "https://git.example.com/org/web.git"
			verdicts, err := commit.Judge(q, history{}.then(monorepo, c.setup, c.edit), never)
			got := fmt.Sprint(err)
			if err == nil {
				got = describe(verdicts[0].Automatic)
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// repositories has a history for each URL.
type repositories map[string]history

func (r repositories) Trees(url string, revisions ...string) (map[string]commit.Entry, error) {
	if r[url] == nil {
		return nil, fmt.Errorf("%s is down", url)
	}
	return r[url].Trees(url, revisions...)
}

func (r repositories) Between(url, branch, earlier, later string) ([]string, error) {
	return r[url].Between(url, branch, earlier, later)
}

func TestARefIsReadThroughTheOverridesOfAChartInAnotherRepository(t *testing.T) {
	const sources = "{path: web, helm: {valueFiles: [$values/env/dev.yaml]}}, {ref: values}"
	q := commit.Question{Before: inputsAt(t, sources, "0"), After: inputsAt(t, sources, "1"), Policy: policyOf(t, anyClass)}
	q.Before.Sources[0].RepoURL = "other"
	q.After.Sources[0] = q.Before.Sources[0]
	git := repositories{
		"git":   history{}.then(monorepo, files{"env/prod.yaml": "a: 1", "README.md": ""}),
		"other": history{}.then(with(monorepo, files{"web/.argocd-source.yaml": "helm: {valueFiles: [$values/env/dev.yaml, $values/env/prod.yaml]}"})),
	}
	verdicts, err := commit.Judge(q, git, never)
	if must(t, err); describe(verdicts[0].Automatic) != "values env/prod.yaml" {
		t.Errorf("the verdict is %+v", verdicts[0])
	}
	delete(git, "other")
	if verdicts, err := commit.Judge(q, git, never); err == nil {
		t.Errorf("without the chart, the verdict is %+v", verdicts)
	}
}

func TestASplitMergesValueFilesAsArgoCDAndHelmDo(t *testing.T) {
	setup := files{"web/a.yaml": "x: a", "web/b.yaml": "x: b", "web/link.yaml": gittest.Link + "a.yaml", "web/map.yaml": "x: {a: 1}", "web/other.yaml": "z: 1"}
	skips, reads := func() (bool, error) { return true, nil }, func() (bool, error) { return false, nil }
	down := func() (bool, error) { return false, errors.New("no answer") }
	for _, c := range []struct {
		valueFiles string
		repeats    func() (bool, error)
		// want is the inline values, or else the start of the obstacle.
		want string
	}{
		{"a.yaml, b.yaml, a.yaml", skips, "map[x:b]"},
		{"a.yaml, b.yaml, link.yaml", skips, "map[x:b]"},
		{"b.yaml, a.yaml, ./b.yaml", skips, "map[x:a]"},
		{"a.yaml, b.yaml, a.yaml", reads, "map[x:a]"},
		{"a.yaml, b.yaml, a.yaml", nil, "a value file is listed twice"},
		{"a.yaml, b.yaml, a.yaml", down, "error: no answer"},
		{"b.yaml, other.yaml, b.yaml", down, "map[x:b z:1]"},
		{"b.yaml, map.yaml", nil, "map[x:map[a:1]]"},
		{"other.yaml, b.yaml, map.yaml", nil, "x is a map in one value file and not in an earlier one"},
	} {
		sources, h := "{path: web, helm: {valueFiles: ["+c.valueFiles+"]}}", history{}.then(with(monorepo, setup), files{"web/b.yaml": "x: held"}, bump)
		q := commit.Question{Before: inputsAt(t, sources, "0"), After: inputsAt(t, sources, "2"), Policy: policyOf(t, splitting), SkipsRepeats: c.repeats}
		verdicts, err := commit.Judge(q, h, never)
		var got string
		if err != nil {
			got = "error: " + err.Error()
		} else if got = verdicts[0].Obstacle; verdicts[0].Split != nil {
			got = fmt.Sprint(change.InlineValues(shipped(verdicts[0], q.Before, q.After).Sources[0].Document()))
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s gives %s, want %s", c.valueFiles, got, c.want)
		}
	}
}

func TestFilesWithoutLinks(t *testing.T) {
	for name, c := range map[string]struct {
		sources string
		tree    files
		want    string
	}{
		"a chart": {
			"{path: web, helm: {valueFiles: [$values/web/a.yaml]}}",
			files{"web/Chart.yaml": "{}", "web/a.yaml": gittest.Link + "../v", "v": "v", "web/templates": gittest.Link + "../t", "t/a": gittest.Link + "b", "t/b": "b", "t/c": gittest.Link + "gone"},
			"t/a=b t/b=b v=v web/Chart.yaml={} web/a.yaml=v web/templates/a=b web/templates/b=b",
		},
		"a base that leads out of its link": {
			"{path: a/dev}",
			files{"a/dev/kustomization.yaml": "resources: [l]", "a/dev/l": gittest.Link + "../../b", "b/kustomization.yaml": "resources: [../c]", "c/kustomization.yaml": "{}"},
			"the kustomization in the linked folder a/dev/l names a path outside it",
		},
	} {
		linked, err := commit.FilesOf("web", inputsAt(t, c.sources, "0").Sources[0], history{}.then(c.tree))
		must(t, err)
		plain, err := commit.WithoutLinks(linked)
		var got []string
		for _, file := range plain {
			got = append(got, file.Name+"="+string(file.Data))
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s gives %s", name, got)
		}
	}
}
