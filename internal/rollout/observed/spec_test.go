package observed_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// none is for a field whose edit is no change.
const none rule.Change = ""

// kindOfField classifies each field of an Application's spec, and fields of sources under "source".
var kindOfField = map[string]rule.Change{
	"project":               rule.ChangeSource,
	"destination.name":      rule.ChangeSource,
	"destination.namespace": rule.ChangeSource,
	"destination.server":    rule.ChangeSource,

	"syncPolicy.syncOptions":                          rule.ChangeSource,
	"syncPolicy.managedNamespaceMetadata.annotations": rule.ChangeSource,
	"syncPolicy.managedNamespaceMetadata.labels":      rule.ChangeSource,
	// The edit makes a sync overwrite a field that it used to leave.
	"ignoreDifferences.group":                 rule.ChangeSource,
	"ignoreDifferences.kind":                  rule.ChangeSource,
	"ignoreDifferences.name":                  rule.ChangeSource,
	"ignoreDifferences.namespace":             rule.ChangeSource,
	"ignoreDifferences.jqPathExpressions":     rule.ChangeSource,
	"ignoreDifferences.jsonPointers":          rule.ChangeSource,
	"ignoreDifferences.managedFieldsManagers": rule.ChangeSource,

	// These say when and how often a sync is tried. The agent takes prune and allowEmpty from the policy.
	"syncPolicy.automated.allowEmpty":      none,
	"syncPolicy.automated.enabled":         none,
	"syncPolicy.automated.prune":           none,
	"syncPolicy.automated.selfHeal":        none,
	"syncPolicy.retry.backoff.duration":    none,
	"syncPolicy.retry.backoff.factor":      none,
	"syncPolicy.retry.backoff.maxDuration": none,
	"syncPolicy.retry.limit":               none,
	"syncPolicy.retry.refresh":             none,
	// These are for people.
	"info.name":            none,
	"info.value":           none,
	"revisionHistoryLimit": none,
	"source.name":          none,
	// What counts is the revision that it resolves to.
	"source.targetRevision": none,

	"source.repoURL":   rule.ChangeSource,
	"source.chart":     rule.ChangeSource,
	"source.path":      rule.ChangeSource,
	"source.ref":       rule.ChangeSource,
	"source.tagPrefix": rule.ChangeSource,

	"source.helm.values":                  rule.ChangeValues,
	"source.helm.valuesObject":            rule.ChangeValues,
	"source.helm.valueFiles":              rule.ChangeValues,
	"source.helm.ignoreMissingValueFiles": rule.ChangeValues,
	"source.helm.parameters.name":         rule.ChangeValues,
	"source.helm.parameters.value":        rule.ChangeValues,
	"source.helm.parameters.forceString":  rule.ChangeValues,
	"source.helm.fileParameters.name":     rule.ChangeValues,
	"source.helm.fileParameters.path":     rule.ChangeValues,
	"source.helm.apiVersions":             rule.ChangeSource,
	"source.helm.kubeVersion":             rule.ChangeSource,
	"source.helm.namespace":               rule.ChangeSource,
	"source.helm.passCredentials":         rule.ChangeSource,
	"source.helm.releaseName":             rule.ChangeSource,
	"source.helm.skipCrds":                rule.ChangeSource,
	"source.helm.skipSchemaValidation":    rule.ChangeSource,
	"source.helm.skipTests":               rule.ChangeSource,
	"source.helm.version":                 rule.ChangeSource,

	"source.plugin.name":              rule.ChangeSource,
	"source.plugin.env.name":          rule.ChangeSource,
	"source.plugin.env.value":         rule.ChangeSource,
	"source.plugin.parameters.name":   rule.ChangeSource,
	"source.plugin.parameters.string": rule.ChangeSource,
	"source.plugin.parameters.array":  rule.ChangeSource,
	"source.plugin.parameters.map":    rule.ChangeSource,

	"source.directory.disableExtensionFilter": rule.ChangeManifests,
	"source.directory.exclude":                rule.ChangeManifests,
	"source.directory.include":                rule.ChangeManifests,
	"source.directory.recurse":                rule.ChangeManifests,
	"source.directory.jsonnet.libs":           rule.ChangeManifests,
	"source.directory.jsonnet.extVars.code":   rule.ChangeManifests,
	"source.directory.jsonnet.extVars.name":   rule.ChangeManifests,
	"source.directory.jsonnet.extVars.value":  rule.ChangeManifests,
	"source.directory.jsonnet.tlas.code":      rule.ChangeManifests,
	"source.directory.jsonnet.tlas.name":      rule.ChangeManifests,
	"source.directory.jsonnet.tlas.value":     rule.ChangeManifests,

	"source.kustomize.images":                            rule.ChangeImage,
	"source.kustomize.apiVersions":                       rule.ChangeManifests,
	"source.kustomize.commonAnnotations":                 rule.ChangeManifests,
	"source.kustomize.commonAnnotationsEnvsubst":         rule.ChangeManifests,
	"source.kustomize.commonLabels":                      rule.ChangeManifests,
	"source.kustomize.components":                        rule.ChangeManifests,
	"source.kustomize.forceCommonAnnotations":            rule.ChangeManifests,
	"source.kustomize.forceCommonLabels":                 rule.ChangeManifests,
	"source.kustomize.ignoreMissingComponents":           rule.ChangeManifests,
	"source.kustomize.kubeVersion":                       rule.ChangeManifests,
	"source.kustomize.labelIncludeTemplates":             rule.ChangeManifests,
	"source.kustomize.labelWithoutSelector":              rule.ChangeManifests,
	"source.kustomize.namePrefix":                        rule.ChangeManifests,
	"source.kustomize.nameSuffix":                        rule.ChangeManifests,
	"source.kustomize.namespace":                         rule.ChangeManifests,
	"source.kustomize.version":                           rule.ChangeManifests,
	"source.kustomize.replicas.count":                    rule.ChangeManifests,
	"source.kustomize.replicas.name":                     rule.ChangeManifests,
	"source.kustomize.patches.options":                   rule.ChangeManifests,
	"source.kustomize.patches.patch":                     rule.ChangeManifests,
	"source.kustomize.patches.path":                      rule.ChangeManifests,
	"source.kustomize.patches.target.annotationSelector": rule.ChangeManifests,
	"source.kustomize.patches.target.group":              rule.ChangeManifests,
	"source.kustomize.patches.target.kind":               rule.ChangeManifests,
	"source.kustomize.patches.target.labelSelector":      rule.ChangeManifests,
	"source.kustomize.patches.target.name":               rule.ChangeManifests,
	"source.kustomize.patches.target.namespace":          rule.ChangeManifests,
	"source.kustomize.patches.target.version":            rule.ChangeManifests,
}

// specField is one of Argo CD's fields, with an edit of a spec that gives it a new value.
type specField struct {
	path string
	edit func(document.Document)
}

// specFields reads the table that is generated from the newest Argo CD's types.
func specFields(t *testing.T) []specField {
	t.Helper()
	text, err := os.ReadFile("../../manifest/document/fields.json")
	var types map[string]map[string]string
	if err != nil || json.Unmarshal(text, &types) != nil {
		t.Fatalf("cannot read the table of fields: %v", err)
	}
	samples := map[string]any{
		"string": "new", "bool": true, "int": 7, "any": map[string]any{"new": 7},
		"[]string": []string{"new"}, "map[string]string": map[string]any{"new": "new"}, "map[string]bool": map[string]any{"new": true},
	}
	var fields []specField
	var walk func(path, typeName string, enter func(document.Document) document.Document)
	walk = func(path, typeName string, enter func(document.Document) document.Document) {
		for key, fieldType := range types[typeName] {
			fieldType = strings.ReplaceAll(fieldType, "*", "")
			inner, isList := strings.CutPrefix(fieldType, "[]")
			if types[inner] == nil {
				fields = append(fields, specField{path + key, func(spec document.Document) { enter(spec).Set(samples[fieldType], key) }})
				continue
			}
			walk(path+key+".", inner, func(spec document.Document) document.Document {
				parent := enter(spec)
				if parent[key] == nil && isList {
					parent[key] = []any{map[string]any{}}
				} else if parent[key] == nil {
					parent[key] = map[string]any{}
				}
				if isList {
					return parent.Objects(key)[0]
				}
				return parent.Object(key)
			})
		}
	}
	walk("", "ApplicationSpec", func(spec document.Document) document.Document { return spec })
	return fields
}

// This fails when Argo CD gains a field. Find out whether a sync reads it and can pin it, and add it to kindOfField.
func TestEveryFieldOfTheSpecIsClassified(t *testing.T) {
	const rest = `syncPolicy: {syncOptions: [CreateNamespace=true, RespectIgnoreDifferences=true]},
		ignoreDifferences: [{jsonPointers: [/a], jqPathExpressions: [.b], managedFieldsManagers: [c]}]`
	seen := map[string]bool{}
	for _, field := range specFields(t) {
		if strings.HasPrefix(field.path, "sourceHydrator.") {
			continue // It takes the place of the sources: see the next test.
		}
		sources, path := "source: {repoURL: git}", field.path
		if below, isList := strings.CutPrefix(path, "sources."); isList {
			sources, path = "sources: [{repoURL: git}]", "source."+below
		}
		want, classified := kindOfField[path]
		if seen[path] = true; !classified {
			t.Errorf("spec.%s is not classified", field.path)
			continue
		}
		application := parse(t, "spec: {%s, %s}", sources, rest)
		before := observed.ApplicationOf(application).Desired
		field.edit(application.Object("spec"))
		var got []rule.Change
		for _, c := range change.Diff(before, observed.ApplicationOf(application).Desired, nil) {
			got = append(got, c.Kinds()...)
		}
		if got = slices.Compact(got); fmt.Sprint(got) != fmt.Sprintf("[%s]", want) {
			t.Errorf("an edit of spec.%s is %v, want %q", field.path, got, want)
		}
	}
	for path := range kindOfField {
		if !seen[path] {
			t.Errorf("Argo CD has no field spec.%s", path)
		}
	}
}

func TestHydratedApplicationIsNeverCompared(t *testing.T) {
	a := observed.ApplicationOf(parse(t, "spec: {sourceHydrator: {drySource: {repoURL: git}}}, status: {sourceType: Directory, sync: {status: Synced, revision: aaa}}"))
	if a.Compared || a.Error == "" {
		t.Errorf("it is compared: %t, with error %q", a.Compared, a.Error)
	}
}

func TestSettingsThatOnlyMakeASyncDoLessAreNoChange(t *testing.T) {
	const (
		respects = "syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}, "
		manages  = "syncPolicy: {syncOptions: [CreateNamespace=true], managedNamespaceMetadata: {labels: {a: b}}}"
	)
	for name, c := range map[string]struct{ before, after, want string }{
		"a first ignore":      {"", respects + "ignoreDifferences: [{jsonPointers: [/a]}]", ""},
		"one more pointer":    {respects + "ignoreDifferences: [{jsonPointers: [/a]}]", respects + "ignoreDifferences: [{jsonPointers: [/b, /a]}]", ""},
		"not respected":       {"ignoreDifferences: [{jsonPointers: [/a]}]", "", ""},
		"no longer respected": {respects + "ignoreDifferences: [{jsonPointers: [/a]}]", "ignoreDifferences: [{jsonPointers: [/a]}]", "ignoreDifferences (fewer fields)"},
		"options in an order": {"syncPolicy: {syncOptions: [a, b]}", "syncPolicy: {syncOptions: [b, a]}", ""},
		"other options":       {"syncPolicy: {syncOptions: [a, b]}", "syncPolicy: {syncOptions: [b, c]}", "syncOptions (c, no a)"},
		"unused metadata":     {"", "syncPolicy: {managedNamespaceMetadata: {labels: {a: b}}}", ""},
		"no more metadata":    {manages, "syncPolicy: {syncOptions: [CreateNamespace=true]}", ""},
	} {
		inputs := func(spec string) change.Inputs {
			return observed.ApplicationOf(parse(t, "spec: {source: {repoURL: git}, %s}", spec)).Desired
		}
		got := ""
		for _, found := range change.Diff(inputs(c.before), inputs(c.after), nil) {
			got += found.Summary
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
