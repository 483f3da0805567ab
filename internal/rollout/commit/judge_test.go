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

const (
	umbrella  = "{path: web, helm: {valueFiles: [values-dev.yaml]}}"
	overlay   = "{path: overlays/dev}"
	withRef   = "{chart: web, helm: {valueFiles: [$values/env/dev.yaml]}}, {ref: values}"
	chartYAML = "{name: web, dependencies: [{name: app, version: %s, repository: 'https://charts.example.com'}]}"
)

var monorepo = files{
	"README.md":           "text",
	"web/Chart.yaml":      fmt.Sprintf(chartYAML, "1.0.0"),
	"web/values.yaml":     "{app: {message: first, image: {tag: v1}}, own: 1}",
	"web/values-dev.yaml": "{app: {replicas: 1}}", "web/values-prod.yaml": "{app: {replicas: 3}}", "web/dashboards/a.json": "{}",
	"env/dev.yaml": "{message: first, image: {tag: v1}}", "env/prod.yaml": "{}",
	"base/kustomization.yaml": "{resources: [app.yaml], configMapGenerator: [{name: c, files: [key=settings.ini], envs: [c.env]}]}",
	"base/app.yaml":           "app", "base/unlisted.yaml": "other",
	"overlays/dev/kustomization.yaml": "{resources: [../../base], images: [{name: app, newTag: v1}]}",
	"plain/a.yaml":                    "a", "plain/sub/b.yaml": "b",
}

var bump = files{"web/Chart.yaml": fmt.Sprintf(chartYAML, "1.1.0")}

// describe reads like "chart_version web/Chart.yaml", with the kinds and then the files.
func describe(p change.Portion) string {
	var words []string
	for _, kind := range (change.Change{Claims: p.Claims}).Kinds() {
		words = append(words, string(kind))
	}
	return strings.Join(append(words, p.Files...), " ")
}

func TestKinds(t *testing.T) {
	const globs = `{{ range $path, $_ := .Files.Glob "dashboards/*.json" }}{{ $.Files.Get $path }}{{ end }}`
	inflating := func(version, values string) files {
		return files{"overlays/dev/kustomization.yaml": "helmCharts: [{name: app, repo: r, version: " + version + ", valuesFile: v.yaml, valuesInline: " + values + "}]"}
	}
	const kustomization = "overlays/dev/kustomization.yaml"
	for name, c := range map[string]struct {
		sources     string
		setup, edit files
		want        string
	}{
		"a dependency":           {umbrella, nil, bump, "chart_version web/Chart.yaml"},
		"a template":             {umbrella, nil, files{"web/templates/a.yaml": "a"}, "chart_version web/templates/a.yaml"},
		"a vendored chart":       {umbrella, nil, files{"web/charts/app/values.yaml": "a: 1"}, "chart_version web/charts/app/values.yaml"},
		"the defaults":           {umbrella, nil, files{"web/values.yaml": "{app: {message: second, image: {tag: v1}}, own: 1}"}, "values web/values.yaml"},
		"a tag":                  {umbrella, nil, files{"web/values.yaml": "{app: {message: first, image: {tag: v2}}, own: 1}"}, "image web/values.yaml"},
		"a tag and a value":      {umbrella, nil, files{"web/values.yaml": "{app: {message: first, image: {tag: v2}}, own: 2}"}, "image values web/values.yaml"},
		"a value file":           {umbrella, nil, files{"web/values-dev.yaml": "{app: {replicas: 2}}"}, "values web/values-dev.yaml"},
		"saved on Windows":       {umbrella, nil, files{"web/values-dev.yaml": "\ufeff# note\r\napp:\r\n  replicas: 1\r\n"}, ""},
		"a second document":      {umbrella, nil, files{"web/values-dev.yaml": "{app: {replicas: 1}}\n---\n{a: 1}"}, "values web/values-dev.yaml"},
		"no longer YAML":         {umbrella, nil, files{"web/values-dev.yaml": "{"}, "values web/values-dev.yaml"},
		"another's values":       {umbrella, nil, files{"web/values-prod.yaml": "{}", "README.md": "", "web/dashboards/a.json": "[]"}, ""},
		"a renamed value file":   {umbrella, nil, files{"web/values-dev.yaml": gittest.Removed, "web/dev.yaml": "{app: {replicas: 1}}"}, "values web/values-dev.yaml"},
		"a renamed template":     {umbrella, files{"web/templates/a": "a"}, files{"web/templates/a": gittest.Removed, "web/templates/b": "a"}, "chart_version web/templates/a web/templates/b"},
		"an embedded file":       {umbrella, files{"web/templates/d": globs}, files{"web/dashboards/a.json": "[]", "web/values-prod.yaml": "{}"}, "manifests web/dashboards/a.json"},
		"a computed name":        {umbrella, files{"web/templates/d": `{{ .Files.Get (print "values-" .Values.env) }}`}, files{"web/values-prod.yaml": "{}"}, "manifests web/values-prod.yaml"},
		"a library's helper":     {umbrella, files{"web/templates/d": `{{ include "lib.all" . }}`}, files{"web/dashboards/a.json": "[]", "web/values-prod.yaml": "{}"}, "manifests web/dashboards/a.json web/values-prod.yaml"},
		"a local dependency":     {umbrella, files{"web/Chart.yaml": "dependencies: [{repository: 'file://../plain'}]"}, files{"plain/a.yaml": ""}, "chart_version plain/a.yaml"},
		"through a link":         {umbrella, files{"web/values-dev.yaml": gittest.Link + "../env/dev.yaml"}, files{"env/dev.yaml": "image: {tag: v1}"}, "values env/dev.yaml"},
		"a link moves":           {umbrella, files{"web/values-dev.yaml": gittest.Link + "../env/dev.yaml"}, files{"web/values-dev.yaml": gittest.Link + "../env/prod.yaml"}, "values web/values-dev.yaml"},
		"a linked folder":        {umbrella, files{"web/templates": gittest.Link + "../plain"}, files{"plain/sub/b.yaml": ""}, "chart_version plain/sub/b.yaml"},
		"from the root":          {"{path: web, helm: {valueFiles: [/env/dev.yaml]}}", nil, files{"env/dev.yaml": "image: {tag: v1}"}, "values env/dev.yaml"},
		"a glob":                 {"{path: web, helm: {valueFiles: ['../env/d*.yaml']}}", nil, files{"env/d2.yaml": "a: 1", "env/prod.yaml": "a: 1"}, "values env/d2.yaml"},
		"a variable":             {"{path: web, helm: {valueFiles: [$ARGOCD_APP_NAME.yaml]}}", nil, files{"web/web-dev.yaml": "a: 1"}, "manifests web/web-dev.yaml"},
		"a file parameter":       {"{path: web, helm: {fileParameters: [{name: a, path: ../README.md}]}}", nil, files{"README.md": ""}, "values README.md"},
		"the revision":           {"{path: web, helm: {parameters: [{name: a, value: $ARGOCD_APP_REVISION}]}}", nil, nil, "manifests the commit's ID"},
		"a ref":                  {withRef, nil, files{"env/dev.yaml": "{message: first, image: {tag: v2}}", "env/prod.yaml": "a: 1"}, "image env/dev.yaml"},
		"a ref of the same repo": {"{path: web, helm: {valueFiles: [$values/env/dev.yaml]}}, {ref: values}", nil, files{"env/dev.yaml": "{}"}, "image values env/dev.yaml"},
		"Image Updater": {umbrella, nil, files{
			"web/.argocd-source-web-dev.yaml": "helm: {parameters: [{name: image.name, value: app}, {name: image.tag, value: v2}]}",
		}, "image web/.argocd-source-web-dev.yaml"},
		"an override drops a parameter": {"{path: web, helm: {parameters: [{name: a, value: b}]}}", nil, files{
			"web/.argocd-source.yaml": "helm: {parameters: [{name: image.tag, value: v2}]}",
		}, "values image web/.argocd-source.yaml"},
		"another's override":       {umbrella, nil, files{"web/.argocd-source-web-prod.yaml": "helm: {values: 'a: 1'}"}, ""},
		"an override's file":       {umbrella, files{"web/.argocd-source.yaml": "helm: {valueFiles: [values-prod.yaml]}"}, files{"web/values-prod.yaml": "{}", "web/values-dev.yaml": "{}"}, "values web/values-prod.yaml"},
		"images":                   {overlay, nil, files{kustomization: "{resources: [../../base], images: [{name: app, newTag: v2}]}"}, "image " + kustomization},
		"images and more":          {overlay, nil, files{kustomization: "{resources: [../../base], namePrefix: a}"}, "image manifests " + kustomization},
		"a base":                   {overlay, nil, files{"base/app.yaml": "", "base/unlisted.yaml": ""}, "manifests base/app.yaml"},
		"a generator's files":      {overlay, nil, files{"base/settings.ini": "", "base/c.env": ""}, "manifests base/c.env base/settings.ini"},
		"a spec's component":       {"{path: overlays/dev, kustomize: {components: [../c]}}", files{"overlays/c/Kustomization": "patches: [{path: p}]"}, files{"overlays/c/p": ""}, "manifests overlays/c/p"},
		"an inflated chart":        {overlay, inflating("1.0.0", "{a: 1}"), inflating("1.1.0", "{a: 1}"), "chart_version " + kustomization},
		"its inline values":        {overlay, inflating("1.0.0", "{a: 1}"), inflating("1.0.0", "{a: 2}"), "values " + kustomization},
		"its value file":           {overlay, inflating("1.0.0", "{}"), files{"overlays/dev/v.yaml": "a: 1"}, "values overlays/dev/v.yaml"},
		"a chart beside it":        {"{path: web}", files{"web/kustomization.yaml": "{helmGlobals: {chartHome: ..}, helmCharts: [{name: web}]}"}, files{"web/templates/a": "a"}, "chart_version web/templates/a"},
		"a local chart's values":   {overlay, inflating("1.0.0", "{}"), files{"overlays/dev/charts/app/values.yaml": "a: 1"}, "values overlays/dev/charts/app/values.yaml"},
		"a choice of folders":      {umbrella, files{"web/templates/d": `{{ .Files.Glob "{dashboards,alerts}/**" }}`}, files{"web/dashboards/a.json": "[]"}, "manifests web/dashboards/a.json"},
		"an undeclared library":    {umbrella, files{"web/Chart.yaml": "name: web", "web/charts/lib.tgz": "", "web/templates/d": `{{ include "lib.all" . }}`}, files{"web/dashboards/a.json": "[]"}, "manifests web/dashboards/a.json"},
		"a newer directory option": {"{path: plain, directory: {disableExtensionFilter: true}}", nil, files{"plain/notes.txt": ""}, "manifests plain/notes.txt"},
		"a Kustomize plugin":       {overlay, files{kustomization: "generators: [secrets.yaml]"}, files{"README.md": ""}, "manifests README.md"},
		"an unknown field":         {overlay, files{kustomization: "newField: a"}, files{"README.md": ""}, "manifests README.md"},
		"a directory":              {"{path: plain}", nil, files{"plain/a.yaml": "", "plain/sub/b.yaml": "", "plain/notes.txt": ""}, "manifests plain/a.yaml"},
		"a recursive directory":    {"{path: plain, directory: {recurse: true, exclude: 'a.*'}}", nil, files{"plain/a.yaml": "", "plain/sub/b.yaml": ""}, "manifests plain/sub/b.yaml"},
		"Jsonnet":                  {"{path: plain}", files{"plain/a.jsonnet": ""}, files{"README.md": ""}, "manifests README.md"},
		"a plugin":                 {"{path: web, plugin: {name: own}}", nil, bump, "manifests web/Chart.yaml"},
		"another tool":             {"{path: plain}", nil, files{"plain/Chart.yaml": "name: a", "plain/a.yaml": gittest.Removed}, "manifests chart_version plain/Chart.yaml plain/a.yaml"},
		"another's submodule":      {umbrella, files{"vendor": gittest.Submodule + "1"}, files{"vendor": gittest.Submodule + "2"}, ""},

		"a submodule":           {umbrella, files{"web/charts/app": gittest.Submodule + "1"}, files{"web/charts/app": gittest.Submodule + "2"}, "the submodule web/charts/app has changed, and the agent does not look inside one"},
		"a link leaves":         {umbrella, nil, files{"web/values-dev.yaml": gittest.Link + "../../secret"}, "the link web/values-dev.yaml leaves the repository"},
		"an absolute link":      {umbrella, nil, files{"web/notes": gittest.Link + "/secret"}, "the link web/notes leaves the repository"},
		"a value file leaves":   {"{path: web, helm: {valueFiles: [../../secret]}}", nil, nil, "the path ../secret leaves the repository"},
		"a base leaves":         {overlay, nil, files{kustomization: "resources: [../../../secret]"}, "the path ../secret leaves the repository"},
		"a dependency leaves":   {umbrella, nil, files{"web/Chart.yaml": "dependencies: [{repository: 'file:///secret'}]"}, "the path /secret leaves the repository"},
		"links in a circle":     {umbrella, nil, files{"web/a": gittest.Link + "b", "web/b": gittest.Link + "a"}, "the links on the way to web/a form a circle"},
		"a link to its own way": {umbrella, nil, files{"web/a/up": gittest.Link + ".."}, "the link web/a/up leads back to its own folder, or through over 8 others"},
	} {
		t.Run(name, func(t *testing.T) {
			h := history{}.then(monorepo, c.setup, c.edit)
			v, err := h.judge(policyOf(t, "{name: all, changes: [any], inspectCommits: true}"), inputsAt(t, c.sources, "1"), inputsAt(t, c.sources, "2"))
			got := describe(v.Automatic)
			if err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWhichClassGetsAFile(t *testing.T) {
	h := history{}.then(monorepo, files{"web/templates/d": `{{ .Files.Glob "dashboards/*" }}`}, bump, files{"web/values-dev.yaml": "{}", "web/dashboards/a.json": "[]"})
	const chart, dashboard, values = " web/Chart.yaml", " web/dashboards/a.json", " web/values-dev.yaml"
	for classes, want := range map[string]string{
		"{name: a, changes: [chart_version], inspectCommits: true}":                                   chart,
		"{name: a, paths: ['**/dashboards/*.json']}":                                                  dashboard,
		"{name: a, paths: ['dashboards/*.json']}":                                                     "",
		"{name: a, paths: ['web/**']}, {name: b, paths: ['**/*.json'], sync: manual}":                 chart + values,
		"{name: a, changes: [manifests], inspectCommits: true}":                                       dashboard,
		"{name: a, changes: [chart_version], inspectCommits: true}, {name: b, changes: [values]}":     chart,
		"{name: a, changes: [values], inspectCommits: true, sync: manual}, {name: b, changes: [any]}": chart + dashboard,
		"{name: a, paths: ['**/*.json'], sync: manual}, {name: b, changes: [manifests]}":              chart + values,
	} {
		v, err := h.judge(policyOf(t, classes), inputsAt(t, umbrella, "1"), inputsAt(t, umbrella, "3"))
		if got := strings.Join(v.Automatic.Files, " "); got != strings.TrimSpace(want) || err != nil {
			t.Errorf("under %s, automatic are %q, %v; want %q", classes, got, err, want)
		}
	}
}

func TestTheRenderAndADiscoveredPluginHaveTheirSay(t *testing.T) {
	h := history{}.then(monorepo, files{"base/app.yaml": ""}, bump)
	q := commit.Question{Before: inputsAt(t, overlay, "0"), After: inputsAt(t, overlay, "1"), Policy: policyOf(t, splitting)}
	verdicts, err := commit.Judge(q, h, func(before, after []string) (bool, error) { return before[0] == "0" && after[0] == "1", nil })
	if must(t, err); describe(verdicts[0].Automatic) != "image base/app.yaml" {
		t.Errorf("a render that differs only in images gives %+v", verdicts)
	}
	down := errors.New("no answer")
	if verdicts, err := commit.Judge(q, h, func(_, _ []string) (bool, error) { return false, down }); !errors.Is(err, down) {
		t.Errorf("a render that fails gives %+v and %v", verdicts, err)
	}
	q.Before, q.After, q.Tools = inputsAt(t, umbrella, "1"), inputsAt(t, umbrella, "2"), []string{"Plugin"}
	verdicts, err = commit.Judge(q, h, never)
	if must(t, err); !strings.Contains(describe(verdicts[0].Held), "manifests web/Chart.yaml") {
		t.Errorf("a plugin gives %+v", verdicts)
	}
}

func TestTheRenderIsNotAskedWhereItWouldMislead(t *testing.T) {
	h := history{}.then(monorepo, files{"web/values-dev.yaml": "{app: {replicas: 9}}"}, bump)
	const apart = "{name: charts, changes: [chart_version], inspectCommits: true}, {name: images, changes: [image], inspectCommits: true}"
	for name, q := range map[string]commit.Question{
		"other settings may hide the edit": {
			Before: inputsAt(t, umbrella, "0"), After: inputsAt(t, "{path: web, helm: {valueFiles: [values-dev.yaml], values: 'app: {replicas: 5}'}}", "1"),
			Policy: policyOf(t, splitting),
		},
		"it would leave its class's waves": {Before: inputsAt(t, umbrella, "1"), After: inputsAt(t, umbrella, "2"), Policy: policyOf(t, apart)},
	} {
		verdicts, err := commit.Judge(q, h, func(_, _ []string) (bool, error) { return true, nil })
		if must(t, err); strings.Contains(describe(verdicts[0].Automatic), "image") {
			t.Errorf("%s: %+v", name, verdicts)
		}
	}
}
