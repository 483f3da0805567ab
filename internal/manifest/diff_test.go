package manifest_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

func TestDifferencesGoByMeaning(t *testing.T) {
	application := func(spec string) document.Document {
		return parse(t, "kind: Application, metadata: {name: web}, spec: {"+spec+"}")
	}
	for _, test := range [][3]string{
		{"project: a, destination: {}, info: []", "project: a, sources: null", ""},
		{"syncPolicy: {automated: {prune: false}}", "syncPolicy: {automated: {}}", ""},
		{"syncPolicy: {retry: {limit: 0}}", "syncPolicy: {retry: {}}", ""},
		{"syncPolicy: {automated: {}}", "syncPolicy: {}", "spec.syncPolicy.automated"},
		{"syncPolicy: {retry: {}}", "syncPolicy: {}", "spec.syncPolicy.retry"},
		{"syncPolicy: {automated: {enabled: false}}", "syncPolicy: {automated: {}}", "spec.syncPolicy.automated.enabled"},
		{"project: a, revisionHistoryLimit: 0", "project: a", "spec.revisionHistoryLimit"},
		{"project: a, fromTheFuture: false", "project: a", "spec.fromTheFuture"},
		{"source: {helm: {valuesObject: {a: false, b: []}}}", "source: {helm: {valuesObject: {}}}", "spec.source.helm.valuesObject.a spec.source.helm.valuesObject.b"},
		{"source: {helm: {valuesObject: {a: null, b: null}}}", "source: {helm: {valuesObject: {b: null, c: null}}}", "spec.source.helm.valuesObject.a spec.source.helm.valuesObject.c"},
		{"source: {kustomize: {commonLabels: {a: null}}}", "source: {kustomize: {}}", ""},
		{"sources: [{path: a}, {path: b}]", "sources: [{path: b}]", "spec.sources[0].path spec.sources[1]"},
	} {
		var paths []string
		for _, difference := range manifest.Differences(application(test[0]), application(test[1])) {
			paths = append(paths, difference.Path.String())
		}
		if got := strings.Join(paths, " "); got != test[2] {
			t.Errorf("%s and %s differ at %q, want %q", test[0], test[1], got, test[2])
		}
	}
}
