package agent

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func chartAt(version string) change.Inputs {
	return change.Inputs{Sources: []change.Source{{RepoURL: "charts", Chart: "app", TargetRevision: "*", Revision: version}}}
}

func expectFields(t *testing.T, got any, fields string) {
	t.Helper()
	want, problems := document.Parse("{" + fields + "}")
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	if !document.Equal(document.Plain(got), want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestOperationForEachPurpose(t *testing.T) {
	const (
		asSpec    = "source: {repoURL: charts, chart: app, targetRevision: '*'}, revision: v2, "
		pinned    = "source: {repoURL: charts, chart: app, targetRevision: v1}, revision: v1, "
		ownRender = "source: {repoURL: charts, chart: app, targetRevision: '*', name: '@argosync-id'}, "
		respects  = "syncOptions: [RespectIgnoreDifferences=true], "
		partial   = "syncStrategy: {apply: {}}, resources: [{kind: Service, namespace: web, name: api}], "
	)
	settings := change.Settings{Options: []string{"ApplyOutOfSyncOnly=true", "CreateNamespace=true"}}
	application := &observed.Application{Desired: chartAt("v2")}
	application.Desired.Settings = settings
	for name, c := range map[string]struct {
		intent        record.Intent
		version, sync string
	}{
		"the target":       {record.Intent{Purpose: record.Rollout}, "v2", asSpec + "prune: true, syncOptions: [ApplyOutOfSyncOnly=true, CreateNamespace=true]"},
		"a split":          {record.Intent{Purpose: record.Rollout}, "v1", pinned + "prune: true, syncOptions: [CreateNamespace=true]"},
		"deferred pruning": {record.Intent{Purpose: record.Rollout, DefersPruning: true}, "v1", pinned + "prune: false, syncOptions: [CreateNamespace=true]"},
		"pruning":          {record.Intent{Purpose: record.Prune}, "v1", pinned + partial + "prune: true"},
		"rollback":         {record.Intent{Purpose: record.Rollback}, "v1", pinned + "prune: true, syncOptions: [CreateNamespace=true]"},
		"from the render":  {record.Intent{Purpose: record.Repair}, "v2", asSpec + partial + respects},
		"from a snapshot": {record.Intent{Purpose: record.Repair, FromSnapshot: true}, "v1", partial + respects + "revision: v1, " + ownRender + `manifests: ['{}',
			'{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"argosync-repair-in-progress","namespace":"web"}}']`},
		"from a new render": {record.Intent{Purpose: record.Repair, OwnRender: true}, "v2", ownRender + partial + respects + "revision: v2"},
		"with the namespace": {
			record.Intent{Purpose: record.Repair, CreatesNamespace: true}, "v2", asSpec + partial + "syncOptions: [CreateNamespace=true, RespectIgnoreDifferences=true]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			intent := c.intent
			intent.ID, intent.Inputs, intent.Objects = "id", chartAt(c.version), []manifest.Object{{Kind: "Service", Namespace: "web", Name: "api"}}
			intent.Inputs.Settings = settings
			operation, _ := document.FromJSON(operationFor(application, intent, true, []string{"{}"}).JSON())
			expectFields(t, operation["sync"], c.sync)
			if retries := operation["retry"] != nil; retries == (intent.Purpose == record.Repair) {
				t.Errorf("its retry is %v", operation["retry"])
			}

			op := observed.ApplicationOf(document.Document{"operation": map[string]any(operation)}).Operation
			if op.Key != intent.ID || op.Purpose != intent.Purpose || op.Full() == intent.Purpose.IsRepairOrPrune() || op.Local != intent.FromSnapshot ||
				op.Automated == (intent.Purpose == record.Rollback) || !op.Local && !intent.Inputs.Equal(intent.Inputs.WithSources(op.Sources)) {
				t.Errorf("it reads back as %+v", op)
			}
		})
	}
}

func TestSyncGetsItsOwnRenderWhereArgoCDWouldReuseOne(t *testing.T) {
	artifact := change.Source{RepoURL: "oci://charts/app", TargetRevision: "*", Revision: "v2", Other: `{"name":"app"}`}
	for name, c := range map[string]struct {
		target, deploys change.Source
		want            string
	}{
		"a chart":          {chartAt("v2").Sources[0], chartAt("v2").Sources[0], "repoURL: charts, chart: app, targetRevision: v2"},
		"an earlier chart": {chartAt("v2").Sources[0], chartAt("v1").Sources[0], "repoURL: charts, chart: app, targetRevision: v1, name: '@argosync-id'"},
		"an artifact":      {artifact, artifact, "repoURL: 'oci://charts/app', targetRevision: '*', name: 'app@argosync-id'"},
	} {
		t.Run(name, func(t *testing.T) {
			application := &observed.Application{ReusesRenders: true, Desired: change.Inputs{Sources: []change.Source{c.target}}}
			intent := record.Intent{ID: "id", Purpose: record.Rollout, Inputs: change.Inputs{Sources: []change.Source{c.deploys}}}
			source := operationFor(application, intent, false, nil).Clone().Object("sync", "source")
			expectFields(t, source, c.want)
			if back := change.NewSource(source, c.deploys.Revision); back.Other != c.deploys.Other {
				t.Errorf("it reads back as %+v", back)
			}
		})
	}
}

func TestHeldNamespaceMetadataIsNotApplied(t *testing.T) {
	application := &observed.Application{Desired: chartAt("v2"), SyncOptions: []string{change.RespectIgnored}}
	// The spec's own options do not matter, since the sync has others.
	application.NamespaceMetadata = document.Document{"labels": map[string]any{"tier": "held"}}
	intent := record.Intent{Purpose: record.Rollback, Inputs: chartAt("v1")}
	intent.Inputs.Settings = change.Settings{Options: []string{"CreateNamespace=true", "PruneLast=true"}, Namespace: "deployed"}
	if got := fmt.Sprint(optionsFor(application, intent)); got != "[PruneLast=true RespectIgnoreDifferences=true]" {
		t.Errorf("got %s", got)
	}
}

func TestRepairUnderAutoSyncPinsNoSource(t *testing.T) {
	intent := record.Intent{Purpose: record.Repair, Inputs: chartAt("v1")}
	sync := operationFor(&observed.Application{AutoSync: true, Desired: intent.Inputs}, intent, false, nil).Clone().Object("sync")
	if sync["source"] != nil || sync["revision"] != "v1" {
		t.Errorf("got %v", sync)
	}
}

func TestRetryNeverMovesToANewerRevision(t *testing.T) {
	intent := record.Intent{Purpose: record.Rollout, Inputs: chartAt("v1")}
	expectFields(t, operationFor(&observed.Application{}, intent, false, nil)["retry"], "limit: 5")
	application := &observed.Application{Retry: document.Document{"limit": int64(2), "refresh": true}}
	expectFields(t, operationFor(application, intent, false, nil)["retry"], "limit: 2")
	expectFields(t, application.Retry, "limit: 2, refresh: true")
}

func TestEverySourceComesWithItsRevision(t *testing.T) {
	const chart, values = "{repoURL: charts, chart: app, targetRevision: '*'}", "{repoURL: git, ref: values}"
	two := chartAt("v1")
	two.Sources = append(two.Sources, change.Source{RepoURL: "git", Ref: "values", Revision: "aaa"})
	for name, c := range map[string]struct {
		inputs change.Inputs
		sync   string
	}{
		"a list of one": {chartAt("v1"), "prune: false, revisions: [v1], sources: [" + chart + "]"},
		"a list of two": {two, "prune: false, revisions: [v1, aaa], sources: [" + chart + "," + values + "]"},
	} {
		t.Run(name, func(t *testing.T) {
			application := &observed.Application{MultiSource: true, Desired: c.inputs}
			expectFields(t, operationFor(application, record.Intent{Purpose: record.Rollout, Inputs: c.inputs}, false, nil)["sync"], c.sync)
		})
	}
}
