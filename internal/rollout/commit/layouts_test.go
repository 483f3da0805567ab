package commit_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

func oneOf[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

// drawValues has few keys, so that files override each other. Its scalars are those that YAML is known to mistake.
func drawValues(t *rapid.T, depth int) map[string]any {
	values := map[string]any{}
	for _, key := range []string{"a", "b", "list"} {
		switch {
		case rapid.IntRange(0, 7).Draw(t, "absent") == 7:
		case key == "list":
			values[key] = oneOf(t, []any{1}, []any{map[string]any{"a": 1}, 2}, []any{})
		case key == "b" && depth > 0 && rapid.IntRange(0, 9).Draw(t, "scalar") < 9:
			values[key] = drawValues(t, depth-1)
		default:
			values[key] = oneOf[any](t, 1, 2, "yes", "1e3", "010", 1.5, 12345678901, true, "", "two\nlines\n", "{{ x }}", "é<&>", nil)
		}
	}
	return values
}

func drawValueFile(t *rapid.T) string {
	values := drawValues(t, 1)
	values["app"], values["global"] = drawValues(t, 1), drawValues(t, 0)
	text, err := yaml.Marshal(values)
	must(t, err)
	return string(text)
}

// drawUmbrella has a chart that renders all its values, and those of its dependency.
func drawUmbrella(t *rapid.T) layout {
	const dump = "{kind: ConfigMap, apiVersion: v1, metadata: {name: %s}, data: {chart: '{{ .Chart.Version }}', more: %s, values: {{ omit .Values `image` | toJson | quote }} }}"
	const pod = "{kind: Pod, apiVersion: v1, metadata: {name: web}, spec: {containers: [{image: 'app:{{ .Values.image.tag }}'}]}}"
	dependency := func(t *rapid.T, version int) files {
		return files{
			"web/Chart.yaml":             fmt.Sprintf("{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: app, version: 1.%d.0}]}", version),
			"web/charts/app/Chart.yaml":  fmt.Sprintf("{apiVersion: v2, name: app, version: 1.%d.0}", version),
			"web/charts/app/values.yaml": string(document.Document(drawValues(t, 1)).JSON()),
		}
	}
	embeds := oneOf(t, "none", `'{{ .Files.Get "notes.txt" }}'`, `'{{ range $f, $_ := .Files.Glob "*.txt" }}{{ $.Files.Get $f }}{{ end }}'`, `'{{ .Files.Get (print "notes" ".txt") }}'`)
	first := files{
		"web/templates/own.yaml": fmt.Sprintf(dump, "own", embeds), "web/templates/pod.yaml": pod,
		"web/charts/app/templates/app.yaml": fmt.Sprintf(dump, "app", "none"),
		"web/values.yaml":                   drawValueFile(t), "web/notes.txt": "first", "web/prod.yaml": "{}", "README.md": "",
		"env/dev.yaml": drawValueFile(t), "web/linked.yaml": gittest.Link + "../env/dev.yaml", "web/tag.yaml": "image: {tag: v0}",
	}
	maps.Copy(first, dependency(t, 0))
	valueFiles := oneOf(t, "tag.yaml", "../env/dev.yaml, tag.yaml", "tag.yaml, linked.yaml")
	inline := oneOf(t, "", ", values: 'app: {a: inline}'", ", parameters: [{name: app.a, value: set}]", ", parameters: [{name: 'other[0]', value: set}]")
	edit := rapid.Custom(func(t *rapid.T) files {
		switch n := rapid.IntRange(1, 99).Draw(t, "n"); oneOf(t, "bump", "defaults", "values", "tag", "notes", "unread", "bump") {
		case "bump":
			return dependency(t, n)
		case "defaults":
			// A small edit, since a whole new file seldom allows a split.
			values, err := change.ParseValues([]byte(first["web/values.yaml"]))
			must(t, err)
			keys := strings.Fields(oneOf(t, "a", "app a", "app list", "global a", "app b", "new", "app new"))
			if oneOf(t, false, false, true) {
				document.Document(values).Delete(keys...)
			} else {
				document.Document(values).Set(oneOf[any](t, n, "on", []any{n}, map[string]any{"a": n}), keys...)
			}
			return files{"web/values.yaml": string(document.Document(values).JSON())}
		case "values":
			return files{"env/dev.yaml": drawValueFile(t)}
		case "tag":
			return files{"web/tag.yaml": fmt.Sprintf("image: {tag: v%d}", n)}
		case "notes":
			return files{"web/notes.txt": strconv.Itoa(n)}
		default:
			return files{oneOf(t, "README.md", "web/prod.yaml"): fmt.Sprintf("a: %d", n)}
		}
	})
	isHeld := func(file string) bool {
		return slices.Contains([]string{"web/values.yaml", "env/dev.yaml", "web/notes.txt"}, file)
	}
	return layout{first, "{path: web, helm: {valueFiles: [" + valueFiles + "]" + inline + "}}", edit, isHeld}
}

// drawOverlay has an overlay that uses some of a base, a component, a patch and a generator.
func drawOverlay(t *rapid.T) layout {
	const own = "overlays/dev/kustomization.yaml"
	pod := func(n int) string {
		return fmt.Sprintf("{kind: Pod, apiVersion: v1, metadata: {name: web, labels: {n: '%d'}}, spec: {containers: [{name: a, image: 'app:v0'}, {name: b, image: side}]}}", n)
	}
	patch := func(key string, n int) string {
		return fmt.Sprintf("{kind: Pod, apiVersion: v1, metadata: {name: web, annotations: {%s: '%d'}}}", key, n)
	}
	uses := oneOf(t, "", "components: [../../extra]\n") + oneOf(t, "", "patches: [{path: patch.yaml}]\n", "patchesStrategicMerge: [patch.yaml]\n") +
		oneOf(t, "", "configMapGenerator: [{name: c, files: [key=c.txt]}]\n", "configMapGenerator: [{name: c, envs: [c.txt]}]\n")
	resources := oneOf(t, "resources: [../../base]\n", "bases: [../../base]\n", "resources: [../linked]\n")
	first := files{
		own: resources + uses + "images: [{name: app, newTag: v1}]", "overlays/linked": gittest.Link + "../base",
		"base/kustomization.yaml": "resources: [pod.yaml]", "base/pod.yaml": pod(0), "base/unlisted.yaml": pod(0),
		"extra/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, patches: [{path: patch.yaml}]}",
		"extra/patch.yaml":         patch("extra", 0), "overlays/dev/patch.yaml": patch("own", 0), "overlays/dev/c.txt": "n=0",
	}
	edit := rapid.Custom(func(t *rapid.T) files {
		n := rapid.IntRange(1, 99).Draw(t, "n")
		images := oneOf(t,
			"{name: app, newTag: v%d}", "{name: app, newName: 'registry:5000/app', newTag: '%d'}", "{name: app, digest: 'sha256:%064d'}",
			"{name: app, newTag: v2, digest: 'sha256:%064d'}", "{name: app, newName: other%d}", "{name: side, newTag: v%d}, {name: app, newName: side}",
			"{name: side, newTag: v%d}", "{name: side, newTag: v%d}, {name: app, newTag: v1}")
		tag := files{own: resources + uses + "images: [" + fmt.Sprintf(images, n) + "]"}
		return oneOf(t, tag, files{"base/pod.yaml": pod(n)}, tag, files{"base/unlisted.yaml": pod(n)}, files{"extra/patch.yaml": patch("extra", n)},
			files{"overlays/dev/patch.yaml": patch("own", n)}, files{"overlays/dev/c.txt": fmt.Sprint("n=", n)})
	})
	return layout{first, overlay, edit, func(file string) bool { return file != own }}
}
