package commit_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
)

// loose are the files of the chart's folder that only .Files could read.
var loose = []string{"a.txt", "b.txt", "conf/c.txt", "README.md", "values-prod.yaml"}

// A chartCase is a chart whose one ConfigMap shows what a template gives.
type chartCase struct {
	template string
	more     files
	helm     string
	// read are the loose files that count. all is for a chart of which no more is known.
	read string
	// needsArgoCD is true of one that Helm alone cannot render.
	needsArgoCD bool
}

const (
	all         = "a.txt b.txt conf/c.txt README.md values-prod.yaml"
	getA        = `{{ .Files.Get "a.txt" }}`
	remoteChart = "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0, repository: 'https://charts.example.com'}]}"
)

func helper(body string) files {
	return files{"web/templates/_helpers.tpl": `{{ define "helper" }}` + body + `{{ end }}`}
}

func library(folder, body string) files {
	return files{
		folder + "/Chart.yaml":         "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
		folder + "/templates/_lib.tpl": `{{ define "lib.all" }}` + body + `{{ end }}{{ define "lib.unused" }}{{ .Files.Get .Values.x }}{{ end }}`,
	}
}

func with(first files, more files) files {
	first = maps.Clone(first)
	maps.Copy(first, more)
	return first
}

var chartCases = map[string]chartCase{
	"no files":           {template: `{{ with .Values.image }}{{ toYaml . }}{{ end }}{{/* .Files */}}`, more: files{"web/values.yaml": "image: {a: b} # see .Files"}},
	"a name":             {template: getA, read: "a.txt"},
	"a raw name":         {template: "{{ $.Files.Lines `conf/c.txt` }}", read: "conf/c.txt"},
	"a glob":             {template: `{{ (.Files.Glob "*.txt").AsConfig }}`, read: "a.txt b.txt"},
	"a deep glob":        {template: `{{ (.Files.Glob "conf**").AsSecrets }}`, read: "conf/c.txt"},
	"a glob with a set":  {template: `{{ (.Files.Glob "[^a].txt").AsConfig }}`, read: all},
	"a loop":             {template: `{{ range $f, $_ := .Files.Glob "conf/*" }}{{ $.Files.Get $f }}{{ end }}`, read: "conf/c.txt"},
	"a loop's name":      {template: `{{ range $f, $_ := .Files.Glob "conf/*" }}{{ end }}{{ range $_, $f := list "b.txt" }}{{ $.Files.Get $f }}{{ end }}`, read: all},
	"a renamed match":    {template: `{{ range $f, $_ := .Files.Glob "conf/*" }}{{ $f = "b.txt" }}{{ $.Files.Get $f }}{{ end }}`, read: all},
	"a piped name":       {template: `{{ "b.txt" | .Files.Get }}`, read: all},
	"an alias":           {template: `{{ $f := .Files }}{{ $f.Get "b.txt" }}`, read: all},
	"with":               {template: `{{ with .Files }}{{ .Get "b.txt" }}{{ end }}`, read: all},
	"an alias of root":   {template: `{{ $root := . }}{{ range list 1 }}{{ $root.Files.Get "b.txt" }}{{ end }}`, read: "b.txt"},
	"a late alias":       {template: `{{ $x := 1 }}{{ range list 1 2 }}{{ toJson $x }}{{ $x = $ }}{{ end }}`, read: all},
	"an index":           {template: "{{ (index . `Files`).Get `b.txt` }}", read: all},
	"a computed key":     {template: `{{ (get . (title "files")).Get "b.txt" }}`, read: all},
	"a checksum of all":  {template: `{{ toJson . | sha256sum }}`, read: all},
	"a loop over all":    {template: `{{ range . }}{{ toJson . }}{{ end }}`, read: all},
	"all in a helper":    {template: `{{ include "helper" (dict "ctx" $) }}`, more: helper(`{{ toJson .ctx }}`), read: all},
	"a value in one":     {template: `{{ include "helper" (dict "ctx" $ "v" .Values) }}`, more: helper(`{{ toJson .v }}{{ .ctx.Files.Get "a.txt" }}`), read: "a.txt"},
	"a list of contexts": {template: `{{ template "helper" (list $ 1) }}`, more: helper(`{{ (index . 0).Files.Get "a.txt" }}`), read: "a.txt"},
	"a merged context":   {template: `{{ include "helper" (merge (dict "a" 1) .) }}`, more: helper(getA), read: "a.txt"},
	"a stored context":   {template: `{{ $d := dict }}{{ $_ := set $d "root" $ }}{{ $d.root.Files.Get "b.txt" }}`, read: all},
	"a computed helper":  {template: `{{ include (print "hel" "per") . }}`, more: helper(getA), read: "a.txt"},

	"tpl of a file":        {template: `{{ tpl (.Files.Get "t") . }}`, more: files{"web/t": `{{ .Files.Get "b.txt" }}`}, read: all},
	"tpl of a linked file": {template: `{{ tpl (.Files.Get "t") . }}`, more: files{"web/t": gittest.Link + "../t", "t": `{{ .Files.Get "b.txt" }}`}, read: all},
	"tpl of a plain file":  {template: `{{ tpl (.Files.Get "t") . }}` + getA, more: files{"web/t": `{{ .Release.Name }}`}, read: "a.txt"},
	"tpl calls a helper":   {template: `{{ tpl (.Files.Get "t") . }}`, more: with(helper(getA), files{"web/t": `{{ include "helper" . }}`}), read: "a.txt"},
	"tpl of a value":       {template: `{{ tpl .Values.t . }}`, more: files{"web/values.yaml": `t: "{{ .\x46iles.Get \"b.txt\" }}"`}, read: all},
	"tpl of a plain value": {template: `{{ tpl .Values.t . }}`, more: files{"web/values.yaml": `t: "{{ .Release.Name }}"`}},
	"tpl of a glob's value": {
		template: `{{ tpl .Values.t . }}`, more: files{"env/a.yaml": "t: '" + getA + "'"}, helm: "valueFiles: ['../env/*.yaml']", read: all, needsArgoCD: true,
	},
	"tpl of a parameter": {template: `{{ tpl .Values.t . }}`, more: files{"t": getA}, helm: "fileParameters: [{name: t, path: ../t}]", read: all, needsArgoCD: true},
	"tpl of a URL's":     {template: `{{ tpl .Values.t . }}`, helm: "valueFiles: ['https://example.com/v.yaml']", read: all, needsArgoCD: true},
	"tpl of an inline":   {template: `{{ tpl .Values.t . }}`, helm: "values: \"t: '{{ toJson . }}'\"", read: all},
	"tpl of a format":    {template: `{{ tpl (printf "{{ .%s.Get %q }}" (title "files") "b.txt") . }}`, read: all},
	"tpl of base64":      {template: `{{ tpl (b64dec "e3sgLkZpbGVzLkdldCAiYi50eHQiIH19") . }}`, read: all},

	"a vendored library": {template: `{{ include "lib.all" . }}`, more: library("web/charts/lib", `{{ .Files.Get "values-prod.yaml" }}`), read: "values-prod.yaml"},
	"a local library": {
		template: `{{ include "lib.all" . }}`, read: "a.txt", needsArgoCD: true,
		more: with(library("lib", getA), files{"web/Chart.yaml": "dependencies: [{name: lib, repository: 'file://../lib'}]"}),
	},
	"a remote library":     {template: `{{ include "lib.all" . }}`, more: files{"web/Chart.yaml": remoteChart}, read: all, needsArgoCD: true},
	"one by a raw name":    {template: "{{ include `lib.all` . }}", more: files{"web/Chart.yaml": remoteChart}, read: all, needsArgoCD: true},
	"one given a value":    {template: `{{ include "lib.all" .Values }}`, more: files{"web/Chart.yaml": remoteChart}, needsArgoCD: true},
	"another template":     {template: `{{ include (print $.Template.BasePath "/b.yaml") . }}`, more: files{"web/Chart.yaml": remoteChart}, needsArgoCD: true},
	"ignored files":        {template: `{{ toJson . }}`, more: files{"web/.helmignore": "# note\n*.md\r\n/values-*.yaml\nconf/\na.txt/\n/c.txt"}, read: "a.txt b.txt"},
	"an ignored path":      {template: `{{ toJson . }}`, more: files{"web/.helmignore": "conf/*.txt\n[ab].txt"}, read: "README.md values-prod.yaml"},
	"an exception ignored": {template: `{{ toJson . }}`, more: files{"web/.helmignore": "!*"}, read: all},
}

func (c chartCase) tree() files {
	tree := files{
		"web/Chart.yaml":       "{apiVersion: v2, name: web, version: 1.0.0}",
		"web/templates/a.yaml": `{{ define "shown" }}` + c.template + `{{ end }}{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: x{{ include "shown" . | sha256sum }} }}`,
	}
	for _, file := range loose {
		tree["web/"+file] = "a: 1"
	}
	return with(tree, c.more)
}

func (c chartCase) sources() string { return "{path: web, helm: {" + c.helm + "}}" }

func TestWhichFilesAChartEmbeds(t *testing.T) {
	p := policyOf(t, "{name: all, changes: [any], inspectCommits: true}")
	for name, c := range chartCases {
		var read []string
		for _, file := range loose {
			h := history{}.then(c.tree(), files{"web/" + file: "a: 2"})
			v, err := h.judge(p, inputsAt(t, c.sources(), "0"), inputsAt(t, c.sources(), "1"))
			if must(t, err); !v.IsEmpty() {
				read = append(read, file)
			}
		}
		if got := strings.Join(read, " "); got != c.read {
			t.Errorf("%s: it reads %q, want %q", name, got, c.read)
		}
	}
}

func TestHelmEmbedsNoFileThatCountsAsUnread(t *testing.T) {
	r := newRenderer(t)
	for name, c := range chartCases {
		if c.needsArgoCD || c.read == all {
			continue
		}
		edited := c.tree()
		for _, file := range loose {
			if !slices.Contains(strings.Fields(c.read), file) {
				edited["web/"+file] = "a: 2"
			}
		}
		source := inputsAt(t, c.sources(), "0").Sources[0]
		if r.render(t, c.tree(), source).Digest() != r.render(t, edited, source).Digest() {
			t.Errorf("%s: a file other than %q changes the render", name, c.read)
		}
	}
}
