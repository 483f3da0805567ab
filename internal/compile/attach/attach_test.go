package attach_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const theirSet = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: web, namespace: argocd}
spec:
  generators: [{list: {elements: [{env: dev}, {env: prod}]}}]
  template:
    metadata: {name: "web-{{env}}"}
    spec:
      project: default
      sources:
        - {repoURL: "https://git.example.com/web", path: web, kustomize: {namePrefix: a-}}
      destination: {name: in-cluster}
      syncPolicy: {automated: {prune: false, selfHeal: true}, retry: {limit: 3}, syncOptions: [PruneLast=true]}
`

func attachedRule(kind, spec string) string {
	return `{"apiVersion": "argosync.io/v1alpha1", "kind": "` + kind + `", "metadata": {"name": "a"}, "spec": ` + spec + `}`
}

var attachable = map[string]string{
	"waves":  attachedRule("RolloutClass", `{"changes": ["any"], "waves": [{"name": "dev", "matchLabels": {"env": "dev"}}, {"name": "rest", "maxUpdate": "0"}]}`),
	"charts": attachedRule("RolloutClass", `{"changes": ["chart_version"]}`),
	"manual": attachedRule("RolloutClass", `{"changes": ["any"], "sync": "manual"}`),
	"retry":  attachedRule("TerminationRule", `{"retry": {"limit": 0}}`),
	"drift":  attachedRule("DriftPolicy", `{"mode": "warn", "ignore": [{"kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]}`),
	"order":  attachedRule("ResourceDependency", `{"resource": "Deployment/api", "requires": ["Job/migrate"]}`),
}

func parseLive(t *testing.T, text string) document.Document {
	t.Helper()
	parsed, problems := document.Parse(text)
	if problems.HasError() {
		t.Fatal(problems)
	}
	return parsed
}

// attachRules returns the patched object, and the record as it reads back.
func attachRules(t *testing.T, live document.Document, earlier *attach.Attachment, names string) (*compile.Result, *attach.Attachment) {
	t.Helper()
	wanted := attach.Attachment{Owner: "test", Labels: map[string]string{"team": "a"}}
	for name := range strings.FieldsSeq(names) {
		wanted.Rules = append(wanted.Rules, attachable[name])
	}
	result, problems := wanted.Attach(live, earlier)
	if result == nil {
		t.Fatal(problems)
	}
	attached, err := attach.Decode(result.Document.Annotation(attach.Annotation))
	if err != nil {
		t.Fatal(err)
	}
	return result, attached
}

func TestDetachUndoesAnySequenceOfAttachments(t *testing.T) {
	set := parseLive(t, theirSet)
	stepped := set.Clone()
	stepped.Set(parseLive(t, `{type: RollingSync, rollingSync: {steps: [{maxUpdate: 1}]}}`), "spec", "strategy")
	application := document.Document{"apiVersion": document.APIVersion, "kind": document.KindApplication}
	application.Set("web", "metadata", "name")
	application.Set(set.Template()["spec"], "spec")
	bare := application.Clone()
	bare.Set(map[string]any{"automated": map[string]any{}}, "spec", "syncPolicy")

	choices := []string{"", "waves", "charts", "manual", "retry", "drift", "order", "waves retry drift order"}
	for name, original := range map[string]document.Document{"set": set, "stepped": stepped, "application": application, "bare": bare} {
		for _, first := range choices {
			for _, second := range choices {
				patched, attached := attachRules(t, original, nil, first)
				patched, attached = attachRules(t, patched.Document, attached, second)
				direct, _ := attachRules(t, original, nil, second)
				if diff := cmp.Diff(direct.Document, patched.Document); diff != "" {
					t.Errorf("%s: %q has left a trace under %q:\n%s", name, first, second, diff)
				}
				if diff := cmp.Diff(original, attach.Detach(patched.Document, attached)); diff != "" {
					t.Errorf("%s: detaching %q then %q:\n%s", name, first, second, diff)
				}
				// A server drops the empty values that mean nothing.
				if left := manifest.Differences(original, attach.Detach(patched.Document.Canonical(), attached)); len(left) > 0 {
					t.Errorf("%s: detaching %q then %q from the stored form leaves %v", name, first, second, left)
				}
			}
		}
	}
}

func TestDetachKeepsWhatTheOwnerWroteSince(t *testing.T) {
	for name, edit := range map[string]func(set document.Document){
		"a field that was displaced":  func(set document.Document) { set.Template().Set(7, "spec", "syncPolicy", "retry", "limit") },
		"a field that was removed":    func(set document.Document) { set.Template().Set(map[string]any{}, "spec", "syncPolicy", "automated") },
		"a field in a created object": func(set document.Document) { set.Set("Reverse", "spec", "strategy", "deletionOrder") },
		"an item in a list that grew": func(set document.Document) {
			set.Template().Append("Replace=true", "spec", "syncPolicy", "syncOptions")
		},
		"an item in a list that was new": func(set document.Document) { set.Append("theirs", "spec", "preservedFields", "annotations") },
		"a whole new spec without auto-sync": func(set document.Document) {
			set["spec"] = parseLive(t, theirSet)["spec"]
			set.Template().Delete("spec", "syncPolicy")
		},
	} {
		want := parseLive(t, theirSet)
		patched, attached := attachRules(t, want, nil, "waves retry drift")
		edit(want)
		edit(patched.Document)
		if diff := cmp.Diff(want, attach.Detach(patched.Document, attached)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestUnreadableAttachmentIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "owner": {}}`: "version 2",
		`owner: me`:                   "not the JSON",
		`null`:                        "lacks a part",
		`{"version": 1}`:              "lacks a part",
		`{"version": 1, "owner": "a", "edits": [{}]}`: "lacks a part",
	} {
		if _, err := attach.Decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
