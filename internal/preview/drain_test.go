package preview_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const onAddons = "{clusters: {selector: {matchLabels: {addons: 'on'}}}}"

func generatedFrom(generator string) string {
	return strings.NewReplacer(generators, "  generators: ["+generator+"]", "in-cluster", `"{{name}}"`).Replace(plainSet)
}

func TestReadsLabels(t *testing.T) {
	for manifest, want := range map[string]bool{
		generatedFrom(onAddons): true,
		generatedFrom("{matrix: {generators: [{list: {}}, " + onAddons + "]}}"):                          true,
		strings.Replace(generatedFrom("{clusters: {}}"), "web-{{env}}", "{{metadata.labels.addons}}", 1): true,
		strings.Replace(generatedFrom("{clusters: {}}"), "path: web", "path: addons", 1):                 false,
		generatedFrom("{list: {elements: [{addons: 'on'}]}}"):                                            false,
	} {
		if got := preview.ReadsLabels(parse(t, manifest), []string{"tier", "addons"}); got != want {
			t.Errorf("got %t for%s", got, manifest)
		}
	}
}

func TestDrain(t *testing.T) {
	const deleted, unordered = "Warning: Applications on eu3 are deleted", "Error: Cluster cannot be drained in order; "
	setOf := func(name, manifest, applications string, rules ...string) preview.SetOnCluster {
		set := compiled(t, strings.Replace(manifest, "{name: web,", "{name: "+name+",", 1), rules...).Document
		return preview.SetOnCluster{Set: set, Applications: deployedBy(set, applications)}
	}
	addon := generatedFrom(onAddons)
	kept := addon + "  syncPolicy: {applicationsSync: create-update}\n"
	requiring := func(requirement string) string {
		return ruleOf("ApplicationDependency", "d", "requires: ["+requirement+"]")
	}
	lb, web := setOf("lb", addon, "lb"), setOf("web", addon, "web", requiring("{applicationSet: lb}"))
	annotated := setOf("web", addon, "web", removals)
	annotated.Applications[0].Set("lb", "metadata", "annotations", policy.DependsOnAnnotation)
	inSteps := ruleOf("ApplicationDependency", "d", "application: {matchLabels: {env: api}}, requires: [{matchLabels: {env: db}}]")

	type sets = []preview.SetOnCluster
	for name, c := range map[string]struct {
		sets       sets
		want, says string
	}{
		"another selector":         {sets{setOf("dns", generatedFrom("{clusters: {selector: {matchLabels: {env: prod}}}}"), "dns")}, "", ""},
		"a second generator":       {sets{setOf("dns", generatedFrom(onAddons+", {clusters: {}}"), "dns")}, "Warning: Applications on eu3 may be deleted", "those of dns that"},
		"no cluster generator":     {sets{setOf("dns", plainSet, "dns")}, "", ""},
		"no Application there":     {sets{setOf("lb", addon, ""), web}, deleted, "removes web,"},
		"nothing requires it":      {sets{lb}, deleted, "\n  lb has Service web/lb"},
		"within a matrix":          {sets{setOf("lb", generatedFrom("{matrix: {generators: ["+onAddons+", {list: {}}]}}"), "lb")}, deleted, "removes lb,"},
		"the agent removes both":   {sets{setOf("lb", addon, "lb", removals), web}, deleted, "removes lb, web,"},
		"a required set":           {sets{lb, web}, unordered + deleted, "Applications of lb on eu3 at once"},
		"a required Application":   {sets{lb, setOf("web", addon, "web", requiring("{application: lb}"))}, unordered + deleted, "of lb on eu3"},
		"required by annotation":   {sets{lb, annotated}, unordered + deleted, "of lb on eu3"},
		"two steps of one set":     {sets{setOf("shop", addon, "api db", inSteps)}, unordered + deleted, "of shop on eu3"},
		"one step of one set":      {sets{setOf("shop", addon, "api", inSteps)}, deleted, "removes api,"},
		"nobody removes":           {sets{setOf("lb", kept, "lb"), web}, "Warning: lb is protected; " + deleted, "until a person has removed lb."},
		"the agent holds removals": {sets{setOf("lb", kept, "lb", chartsOnly)}, "Warning: lb is protected; " + deleted, "until a person has removed lb."},
	} {
		problems := preview.Drain{Cluster: "eu3", Labels: map[string]string{"addons": "on", "env": "prod"}, Owned: map[string]string{"addons": "on"}, Sets: c.sets}.Check()
		if summariesOf(problems) != c.want || len(problems) > 0 && !strings.Contains(problems[0].Detail, c.says) {
			t.Errorf("%s: got %v", name, problems)
		}
	}
}

func TestDrainConsentsOnlyToWhatItsLabelsGenerate(t *testing.T) {
	set := compiled(t, generatedFrom(onAddons), chartsOnly).Document
	held := preview.SetOnCluster{Set: set, Applications: deployedBy(set, "lb")}
	report := status.Status{Version: status.Version, Reason: status.RemovalHeld, Removal: &status.Removal{}}
	held.Applications[0].Set("asked", "metadata", "annotations", policy.ProbeAnnotation)
	held.Applications[0].Set(report.Encode(), "metadata", "annotations", policy.StatusAnnotation)
	for value, want := range map[string]string{"on": "Warning: Applications on eu3 are deleted", "off": "Warning: Other removals on eu3 are not part of the drain"} {
		drain := preview.Drain{Cluster: "eu3", Owned: map[string]string{"addons": value}, Sets: []preview.SetOnCluster{held}}
		if going, unsure := drain.Sort(); summariesOf(drain.Check()) != want || (len(going)+len(unsure) > 0) != (value == "on") {
			t.Errorf("%s: got %v, and %d sets go", value, drain.Check(), len(going))
		}
	}
}

func TestDrainNamesWhatTheClusterHasOnAHub(t *testing.T) {
	set := compiled(t, strings.Replace(generatedFrom(onAddons), `"{{name}}"`, "hub", 1)).Document
	owned := map[string]string{"addons": "on"}
	for applications, want := range map[string]string{"probe-eu-3 probe-eu-30 probe-us": "those of probe-eu-3 that", "a b": "those of a, b that"} {
		drain := preview.Drain{Cluster: "EU_3", Names: []string{"EU_3", "https://eu3"}, Labels: owned, Owned: owned, Sets: []preview.SetOnCluster{{Set: set, Elsewhere: deployedBy(set, applications)}}}
		if got := drain.Check(); summariesOf(got) != "Warning: Applications on EU_3 may be deleted" || !strings.Contains(got[0].Detail, want) {
			t.Errorf("%s: got %v", applications, got)
		}
		if got := drain.CheckRelabel(nil); len(got) != 1 || !strings.Contains(got[0].Detail, "may no longer generate") {
			t.Errorf("%s: a relabelling gives %v", applications, got)
		}
	}
}

func TestRelabelNamesWhatItDrops(t *testing.T) {
	set, owned := compiled(t, generatedFrom(onAddons), chartsOnly).Document, map[string]string{"addons": "on"}
	sets := []preview.SetOnCluster{{Set: set, Applications: deployedBy(set, "lb")}}
	before := preview.Drain{Cluster: "eu3", Labels: owned, Owned: owned, Sets: sets}
	if got := before.CheckRelabel(map[string]string{"addons": "on", "env": "prod"}); len(got) > 0 {
		t.Errorf("one more label gives %v", got)
	}
	other := map[string]string{"other": "x"}
	if got := before.CheckRelabel(other); summariesOf(got) != "Warning: web loses eu3" || !strings.Contains(got[0].Detail, "generates lb. The agent deletes") {
		t.Errorf("another label gives %v", got)
	}
	// The agent has not found out yet.
	if got := (preview.Drain{Cluster: "eu3", Labels: other, Owned: other, Sets: sets}).Check(); summariesOf(got) != "Warning: Other removals on eu3 are not part of the drain" {
		t.Errorf("a destroy right after that gives %v", got)
	}
}

func TestObjectsOfVouchesForNoneThatMayBeMissing(t *testing.T) {
	applications := deployedBy(parse(t, plainSet), "api web")
	applications[0].Delete("status", "resources")
	for _, application := range applications {
		application.Append(map[string]any{"kind": "Secret", "namespace": "web", "name": "new", "status": "OutOfSync"}, "status", "resources")
	}
	applications[1].Append(map[string]any{"kind": "Secret", "namespace": "web", "name": "old", "status": "OutOfSync", "requiresPruning": true}, "status", "resources")
	const want = "\n\n  api may have Secret web/new\n  web has Service web/web, Secret web/old; it may have Secret web/new"
	if got := preview.ObjectsOf(applications); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestObjectsOfLeavesOutWhatStays(t *testing.T) {
	applications := deployedBy(parse(t, plainSet), "web orphaning crds")
	applications[1].Delete("metadata", "finalizers")
	applications[2].Set([]any{map[string]any{"group": "apiextensions.k8s.io", "kind": "CustomResourceDefinition", "name": "a"}}, "status", "resources")
	for want, some := range map[string][]document.Document{"\n\n  web has Service web/web": applications, "": applications[1:]} {
		if got := preview.ObjectsOf(some); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
