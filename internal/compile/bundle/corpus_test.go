package bundle_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/corpus"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

const fleetRules = `
{apiVersion: argosync.io/v1alpha1, kind: TerminationRule, metadata: {name: stuck}, spec: {timeout: 10m, supersede: true, retry: {limit: 2}}}
---
{apiVersion: argosync.io/v1alpha1, kind: RolloutClass, metadata: {name: infra}, spec: {changes: [create, chart_version],
  waves: [{name: dev, matchLabels: {env: dev}}, {name: rest}]}}
---
{apiVersion: argosync.io/v1alpha1, kind: DriftPolicy, metadata: {name: heal}, spec: {mode: correct,
  ignore: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]}}
`

// refusals are the errors that a published file may earn. Each names a fault that the user can see on the line given.
var refusals = []string{"Duplicate key", "Wrong type", "Rules would not reach Applications", "Compiled field is overridden"}

func TestCorpusCompilesWithNoUnownedFieldChanged(t *testing.T) {
	compiled, refused := 0, 0
	for _, path := range corpus.Files(t, "sets") {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		result, problems := run(string(data), fleetRules)
		if result == nil {
			refused++
			for _, p := range problems {
				if p.Severity == problem.Error && (!slices.Contains(refusals, p.Summary) || isOwn(path)) {
					t.Errorf("%s: %s", path, p)
				} else if p.Severity == problem.Error {
					t.Logf("%s: %s", path, p)
				}
			}
			continue
		}
		compiled++
		before, after := asKubectlReads(t, string(data)), asKubectlReads(t, result.YAML())
		if len(before) != len(after) || len(result.Targets) == 0 {
			t.Fatalf("%s: %d objects became %d, with %d targets", path, len(before), len(after), len(result.Targets))
		}
		for i := range before {
			if want, got := unowned(before[i], before[i]), unowned(after[i], before[i]); !document.Equal(want, got) {
				t.Errorf("%s: an unowned field has changed:\n%s\n%s", path, want.JSON(), got.JSON())
			}
		}
		for _, rules := range []string{fleetRules, ""} {
			if again, problems := run(result.YAML(), rules); again == nil || again.YAML() != result.YAML() {
				t.Errorf("%s: compiling the output changes it: %v", path, problems)
			}
		}
	}
	t.Logf("%d files compiled, and %d were refused.", compiled, refused)
}

func isOwn(path string) bool { return !filepath.IsAbs(path) }

// unowned returns an object without the fields that fleetRules set, and without the items that they add to the original's lists.
func unowned(object, original document.Document) document.Document {
	rest := object.AsWritten()
	for _, keys := range [][]string{
		{"metadata", "annotations", "argosync.io/policy"}, {"spec", "syncPolicy", "automated"}, {"spec", "syncPolicy", "retry", "limit"},
	} {
		remove(rest.Template(), keys...)
	}
	remove(rest, "spec", "strategy", "type")
	remove(rest, "spec", "strategy", "rollingSync", "steps")
	if original.Get(policy.ApplicationsSyncField...) == nil && rest.Text(policy.ApplicationsSyncField...) == policy.CreateAndUpdate {
		rest.Delete(policy.ApplicationsSyncField...)
	}
	rest.DeleteIfEmpty("spec", "syncPolicy")
	truncate(rest, original, "spec", "preservedFields", "annotations")
	truncate(rest.Template(), original.Template(), "spec", "ignoreDifferences")
	truncate(rest.Template(), original.Template(), "spec", "syncPolicy", "syncOptions")
	return rest
}

// remove also removes the parents that are left empty.
func remove(d document.Document, keys ...string) {
	d.Delete(keys...)
	if parent := keys[:len(keys)-1]; len(parent) > 0 && len(d.Object(parent...)) == 0 {
		remove(d, parent...)
	}
}

func truncate(d, original document.Document, keys ...string) {
	if items := d.List(keys...)[:min(len(d.List(keys...)), len(original.List(keys...)))]; len(items) > 0 {
		d.Set(items, keys...)
	} else {
		remove(d, keys...)
	}
}
