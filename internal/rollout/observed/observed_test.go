package observed_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	chart  = "{repoURL: charts, chart: app, targetRevision: '*'}"
	single = "source: " + chart
	multi  = "sources: [" + chart + ", {repoURL: git, ref: values}]"
)

func parse(t *testing.T, format string, args ...any) document.Document {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte("{" + fmt.Sprintf(format, args...) + "}"))
	if err != nil {
		t.Fatal(err)
	}
	parsed, _ := document.FromJSON(text)
	return parsed
}

func revisionsOf(sources []change.Source) string {
	return strings.Join(change.Inputs{Sources: sources}.Revisions(), " ")
}

func TestStatusCountsOnlyIfItIsAboutTheSpec(t *testing.T) {
	const (
		synced = "status: Synced, revision: v1"
		values = "source: {repoURL: charts, helm: {valuesObject: %s}}"
	)
	for name, c := range map[string]struct {
		spec, comparedTo, sync, conditions string
		want                               bool
	}{
		"one source":        {single, single, synced, "", true},
		"several sources":   {multi, multi + ", source: {repoURL: ''}", "status: OutOfSync, revisions: [v1, aaa]", "", true},
		"too few revisions": {multi, multi, "status: OutOfSync, revisions: [v1]", "", false},
		"unknown status":    {single, single, "status: Unknown, revision: v1", "", false},
		"no source":         {"project: default", "", synced, "", false},
		"older values":      {fmt.Sprintf(values, "{a: 2}"), fmt.Sprintf(values, "{a: 1}"), synced, "", false},
		"a lost null":       {fmt.Sprintf(values, "{a: {b: null}}"), fmt.Sprintf(values, "{a: {}}"), synced, "", true},
		"a null in a list":  {fmt.Sprintf(values, "{a: [{b: null}]}"), fmt.Sprintf(values, "{a: [{}]}"), synced, "", true},
		"dropped defaults":  {"source: {repoURL: git, directory: {recurse: false}}", "source: {repoURL: git}", synced, "", true},
		"a filled-in URL":   {single + ", destination: {name: east}", single + ", destination: {name: east, server: url}", synced, "", true},
		"another cluster":   {single + ", destination: {name: west}", single + ", destination: {name: east}", synced, "", false},
		"another namespace": {single + ", destination: {namespace: b}", single + ", destination: {namespace: a}", synced, "", false},
		"an error":          {single, single, synced, "{type: ComparisonError, message: no chart}", false},
		"a warning":         {single, single, synced, "{type: OrphanedResourceWarning, message: one}", true},
	} {
		a := observed.ApplicationOf(parse(t, "spec: {%s}, status: {sourceType: Helm, sync: {%s, comparedTo: {%s}}, conditions: [%s]}", c.spec, c.sync, c.comparedTo, c.conditions))
		if a.Compared != c.want {
			t.Errorf("%s: compared is %t, with error %q", name, a.Compared, a.Error)
		}
	}
}

func TestResources(t *testing.T) {
	const (
		differs  = "{kind: Service, name: a, status: OutOfSync}"
		missing  = "{kind: Service, name: b, status: OutOfSync, health: {status: Missing}}"
		leftOver = "{kind: Service, name: c, status: OutOfSync, requiresPruning: true}"
		hook     = "{kind: Job, name: d, hook: true}"
	)
	for name, c := range map[string]struct {
		health, resources      string
		outOfSync              int
		absent, rendersNothing bool
	}{
		"new on Argo CD 2":              {"Missing", missing + "," + hook, 1, true, false},
		"no health checks on Argo CD 2": {"Healthy", missing, 1, true, false},
		"partly live on Argo CD 2":      {"Missing", missing + "," + differs, 2, false, false},
		"new on Argo CD 3":              {"Missing", differs + "," + hook, 1, true, false},
		"live on Argo CD 3":             {"Healthy", differs + "," + leftOver, 1, false, false},
		"only leftovers":                {"Healthy", leftOver + "," + hook, 0, false, true},
		"empty":                         {"Healthy", "", 0, false, false},
	} {
		a := observed.ApplicationOf(parse(t, "status: {health: {status: %s}, resources: [%s]}", c.health, c.resources))
		if len(a.OutOfSync) != c.outOfSync || a.Absent != c.absent || a.RendersNothing != c.rendersNothing {
			t.Errorf("%s: out of sync %v, absent %t, renders nothing %t", name, a.OutOfSync, a.Absent, a.RendersNothing)
		}
	}
}

func TestObjectThatAHeldChangeAddsDoesNotHideHealth(t *testing.T) {
	for _, health := range []rule.Health{rule.Healthy, rule.Progressing, rule.Suspended} {
		const resources = "{kind: Ingress, status: OutOfSync, health: {status: Missing}}, {kind: Deployment, health: {status: %s}}"
		if a := observed.ApplicationOf(parse(t, "status: {health: {status: Missing}, resources: ["+resources+"]}", health)); a.Health != health {
			t.Errorf("got %s, want %s", a.Health, health)
		}
	}
}

func TestOnlyADesiredCRDCounts(t *testing.T) {
	for resources, want := range map[string]bool{
		"{kind: CustomResourceDefinition}, {kind: Service}":                        true,
		"{kind: CustomResourceDefinition, requiresPruning: true}, {kind: Service}": false,
	} {
		if got := observed.ApplicationOf(parse(t, "status: {resources: [%s]}", resources)).HasCRD; got != want {
			t.Errorf("HasCRD is %t for %s", got, resources)
		}
	}
}

func TestUnknownHealthOfAChildApplicationDoesNotCount(t *testing.T) {
	a := observed.ApplicationOf(parse(t, `status: {health: {status: Missing}, resources: [
		{kind: Ingress, status: OutOfSync, health: {status: Missing}}, {group: argoproj.io, kind: Application, health: {status: Unknown}}]}`))
	if a.Health != rule.Healthy {
		t.Errorf("the parent is %s", a.Health)
	}
}

func TestResourceTreeSettlesWhatTheStatusLeavesOpen(t *testing.T) {
	const (
		differs = "{kind: Deployment, name: a, status: OutOfSync}, {kind: Service, name: a, status: OutOfSync}"
		partly  = "{kind: Deployment, name: a, status: Synced}, {kind: Service, name: a, status: OutOfSync}"
	)
	live := func(kind string, health rule.Health) []observed.ObjectHealth {
		return []observed.ObjectHealth{{Object: manifest.Object{Kind: kind, Name: "a"}, Status: health}}
	}
	for name, c := range map[string]struct {
		reported, resources string
		live                []observed.ObjectHealth
		health              rule.Health
		absent              bool
	}{
		"new":                      {"Missing", differs, nil, rule.Missing, true},
		"new with no health check": {"Healthy", differs, nil, rule.Healthy, true},
		"only a hook exists":       {"Missing", differs, live("Job", rule.Healthy), rule.Missing, true},
		"one exists, and differs":  {"Missing", differs, live("Deployment", rule.Healthy), rule.Healthy, false},
		"one is starting":          {"Missing", partly, live("Deployment", rule.Progressing), rule.Progressing, false},
		"one has just failed":      {"Missing", partly, live("Deployment", rule.Degraded), rule.Degraded, false},
	} {
		a := observed.ApplicationOf(parse(t, "status: {health: {status: %s}, resources: [%s]}", c.reported, c.resources))
		if got := a.WithExisting(c.live); !a.MayBePartial || got.Health != c.health || got.Absent != c.absent {
			t.Errorf("%s: open %t, %s, absent %t", name, a.MayBePartial, got.Health, got.Absent)
		}
	}
}

func TestRunningSyncGetsItsNullsBack(t *testing.T) {
	const source = "source: {repoURL: charts, helm: {valuesObject: {a: 1, %s}}}"
	for lost, same := range map[string]bool{"b: null": true, "b: 2": false} {
		a := observed.ApplicationOf(parse(t, "spec: {"+source+"}, status: {sync: {revision: v1}, operationState: {syncResult: {revision: v1, "+source+"}}}", lost, ""))
		if got := a.Desired.WithSources(a.Operation.Sources).Equal(a.Desired); got != same {
			t.Errorf("without %s, the sync is the target's: %t", lost, got)
		}
	}
}

func TestOperation(t *testing.T) {
	const (
		request = "operation: {sync: {}}"
		tagged  = "operation: {initiatedBy: {username: %s}, info: [{name: argosync, value: rollout id}], sync: {" + single + ", revision: v2}}"
		result  = "syncResult: {" + single + ", revision: v1}"
	)
	for name, c := range map[string]struct{ request, state, want string }{
		"over an old result": {request, "phase: Succeeded, " + result, "Requested full"},
		"unresolved":         {request, "phase: Running", "Running full"},
		"in retry backoff":   {request, "phase: Running, finishedAt: '2026-01-05T12:00:00Z', " + result, "Running full v1"},
		"several sources":    {"", "phase: Succeeded, syncResult: {" + multi + ", revisions: [v1, aaa]}", "Succeeded full v1 aaa"},
		"an error":           {"", "phase: Error, " + result, "Failed full v1"},
		"abandoned":          {"", "phase: Running, " + result, "Failed full v1"},
		"local manifests":    {"", "phase: Succeeded, operation: {sync: {manifests: [x]}}, " + result, "Succeeded full"},
		"dry run":            {"operation: {sync: {dryRun: true}}", "", "Requested"},
		"partial":            {"operation: {sync: {resources: [{kind: Service}]}}", "", "Requested"},
		"the agent's":        {fmt.Sprintf(tagged, "argosync"), "", "Requested full rollout v2"},
		"a person's copy":    {fmt.Sprintf(tagged, "admin"), "", "Requested full"},
		"parked": {
			request, "phase: Running, message: Sync operation blocked by sync window, operation: {sync: {revision: v1}}, syncResult: {" + single + "}",
			"Running full parked v1",
		},
	} {
		op := observed.ApplicationOf(parse(t, "status: {operationState: {%s}}, %s", c.state, c.request)).Operation
		words := []string{string(op.Phase), wordIf(op.Full(), "full"), wordIf(op.Parked, "parked"), string(op.Purpose), revisionsOf(op.Sources)}
		if got := strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func wordIf(holds bool, word string) string {
	if holds {
		return word
	}
	return ""
}

// Argo CD leaves every applied object Running, with a message, after the end.
func TestAResultKeepsItsMessageOnlyWhileThatExplainsSomething(t *testing.T) {
	const results = "[{kind: ConfigMap, hookPhase: Running, message: waits}, {kind: Job, hookPhase: Failed, message: fails}]"
	for _, c := range []struct{ phase, request, want string }{{"Running", "operation: {sync: {}}", "waits fails"}, {"Failed", "", " fails"}, {"Succeeded", "", " fails"}} {
		op := observed.ApplicationOf(parse(t, "status: {operationState: {phase: %s, syncResult: {resources: %s}}}, %s", c.phase, results, c.request)).Operation
		if got := op.Results[0].Message + " " + op.Results[1].Message; got != c.want {
			t.Errorf("%s: got the messages %q, want %q", c.phase, got, c.want)
		}
	}
}

func TestKeyLastsAsLongAsItsOperation(t *testing.T) {
	key := func(second int, rest string) string {
		const format = "operation: {sync: {}}, status: {operationState: {startedAt: '2026-01-05T12:00:0%dZ', operation: {sync: {revision: v1}}, %s}}"
		return observed.ApplicationOf(parse(t, format, second, rest)).Operation.Key
	}
	first := key(0, "phase: Running")
	if first != key(0, "phase: Terminating, retryCount: 2, syncResult: {revision: v1}") || first == key(1, "phase: Running") {
		t.Error("the key does not follow the operation")
	}
}

func TestHistoryKeepsTheLastTwo(t *testing.T) {
	const format = "status: {history: [{id: 0}, {id: 1, %s, revision: v1, initiatedBy: {automated: true}}, {id: 2, %s, revisions: [v2, aaa], source: {repoURL: ''}}]}"
	var got []string
	for _, d := range observed.ApplicationOf(parse(t, format, single, multi)).History {
		got = append(got, fmt.Sprintf("%d %t %s", d.Number, d.Automated, revisionsOf(d.Sources)))
	}
	if want := []string{"2 true v1", "3 false v2 aaa"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGeneratedApplicationHasNoPolicyOfItsOwn(t *testing.T) {
	const format = `metadata: {name: api, namespace: argocd, ownerReferences: [%s],
		annotations: {argosync.io/policy: own, argosync.io/depends-on: ' db, team/crds,'}}`
	standalone := observed.ApplicationOf(parse(t, format, ""))
	if got := fmt.Sprint(standalone.Owner(), standalone.DependsOn); standalone.Policy != "own" || got != "Application argocd/api [argocd/db team/crds]" {
		t.Errorf("the standalone one is %s, with the policy %q", got, standalone.Policy)
	}
	generated := observed.ApplicationOf(parse(t, format, "{kind: ApplicationSet, name: web}"))
	if generated.Policy != "" || generated.Owner().String() != "ApplicationSet argocd/web" {
		t.Errorf("the generated one has the policy %q and belongs to %s", generated.Policy, generated.Owner())
	}
}

func TestAutoSync(t *testing.T) {
	for syncPolicy, want := range map[string]bool{"": false, "automated: {}": true, "automated: {enabled: true}": true, "automated: {enabled: false}": false} {
		if got := observed.ApplicationOf(parse(t, "spec: {syncPolicy: {%s}}", syncPolicy)).AutoSync; got != want {
			t.Errorf("%q: auto-sync is %t", syncPolicy, got)
		}
	}
}

// Argo CD 2.14 leaves applicationStatus behind when the steps are gone.
func TestSetQueuesOnlyWhileItHasSteps(t *testing.T) {
	const format = "kind: ApplicationSet, spec: {%s}, status: {applicationStatus: [{application: a, status: Pending}, {application: b, status: Waiting}]}"
	for spec, want := range map[string]string{"": "map[]", "strategy: {type: RollingSync, rollingSync: {steps: [{}]}}": "map[a:true]"} {
		if got := fmt.Sprint(observed.SetOf(parse(t, format, spec)).Queued); got != want {
			t.Errorf("%q: queued is %s, want %s", spec, got, want)
		}
	}
}

func TestComparisonWithLocalManifestsDoesNotCount(t *testing.T) {
	a := observed.ApplicationOf(parse(t, "spec: {%s}, status: {sync: {status: OutOfSync, revision: '*', comparedTo: {%[1]s}}}", single))
	if a.Compared || !a.ComparedLocally {
		t.Errorf("compared is %t, and locally %t", a.Compared, a.ComparedLocally)
	}
}

func TestSharedObjectsNameTheirOwner(t *testing.T) {
	const condition = "{type: SharedResourceWarning, message: 'ClusterRole/system:web is part of applications argocd/a and team/b'}"
	if got := fmt.Sprint(observed.ApplicationOf(parse(t, "status: {conditions: [%s]}", condition)).Shared); got != "[{ClusterRole system:web team/b}]" {
		t.Errorf("got %s", got)
	}
}

func TestANamesakeOfASharedObjectStaysTheApplicationsOwn(t *testing.T) {
	const warning = "{type: SharedResourceWarning, message: 'ConfigMap/one is part of applications argocd/a and b'}"
	for name, c := range map[string]struct {
		namesake string
		warnings int
		want     string
	}{
		"it is left over":    {"status: OutOfSync, requiresPruning: true", 1, "[ConfigMap a/one]"},
		"it is Synced":       {"status: Synced", 1, "[ConfigMap a/one]"},
		"either may be ours": {"status: OutOfSync", 1, "[ConfigMap a/one ConfigMap b/one]"},
		"both are shared":    {"status: OutOfSync", 2, "[]"},
	} {
		object := parse(t, "status: {conditions: [%s], resources: [{kind: ConfigMap, namespace: a, name: one, %s}, {kind: ConfigMap, namespace: b, name: one, status: OutOfSync}]}",
			strings.Repeat(warning+",", c.warnings), c.namesake)
		a := observed.ApplicationOf(object)
		if got := fmt.Sprint(a.OwnObjects(a.DeletionOf(object))); got != c.want {
			t.Errorf("%s: it owns %s, want %s", name, got, c.want)
		}
	}
}

func TestAnOutageIsToldFromASourceThatIsGone(t *testing.T) {
	for message, want := range map[string]bool{
		"rpc error: code = Unavailable desc = connection error":                        true,
		"rpc error: code = Unknown desc = dial tcp 10.0.0.1:443: connection refused":   true,
		"failed to list refs: unexpected client error: status code: 503":               true,
		"failed to fetch index.yaml : 502 Bad Gateway":                                 true,
		"rpc error: code = Unknown desc = apps/shop: app path does not exist":          false,
		"rpc error: code = Unknown desc = unable to resolve pr-503 to a commit SHA":    false,
		"rpc error: code = Unknown desc = helm template failed: a timeout is required": false,
	} {
		object := parse(t, "status: {conditions: [{type: ComparisonError, message: %q}]}", message)
		if got := observed.ApplicationOf(object).DeletionOf(object).LacksAnswer; got != want {
			t.Errorf("%s: got %t", message, got)
		}
	}
}

func TestBriefKeepsTheCauseOfAFailedCommand(t *testing.T) {
	message := "`helm template . --set password=" + strings.Repeat("x", 400) + "` failed: a region is needed\nUse --debug"
	if got := observed.Brief(message); got != "`helm template ...` failed: a region is needed" {
		t.Errorf("got %q", got)
	}
}
