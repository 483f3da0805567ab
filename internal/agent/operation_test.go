package agent

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/change"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/observed"
	"github.com/argosync/terraform-provider-argosync/internal/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func chartAt(version string) change.Inputs {
	return change.Inputs{Sources: []change.Source{{RepoURL: "charts", Chart: "app", Revision: version}}}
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
		source  = "source: {repoURL: charts, chart: app}, "
		pinned  = "revision: v1, syncOptions: [CreateNamespace=true], "
		noHooks = "syncStrategy: {apply: {}}, "
	)
	application := &observed.Application{Target: chartAt("v2"), SyncOptions: []string{"ApplyOutOfSyncOnly=true", "CreateNamespace=true"}}
	for name, c := range map[string]struct {
		purpose       record.Purpose
		version, sync string
	}{
		"the target": {record.Rollout, "v2", "revision: v2, prune: true, syncOptions: [ApplyOutOfSyncOnly=true, CreateNamespace=true]"},
		"a split":    {record.Rollout, "v1", pinned + "prune: true"},
		"rollback":   {record.Rollback, "v1", pinned + "prune: true"},
		"rehearsal":  {record.Rehearsal, "v1", pinned + noHooks + "prune: true, dryRun: true"},
		"probe":      {record.Probe, "v1", noHooks + "revision: v1, dryRun: true, syncOptions: [ApplyOutOfSyncOnly=true]"},
		"repair":     {record.Repair, "v1", pinned + noHooks + "resources: [{kind: Service, namespace: web, name: api}]"},
	} {
		t.Run(name, func(t *testing.T) {
			intent := record.Intent{ID: "id", Purpose: c.purpose, Inputs: chartAt(c.version), Objects: []rule.Object{{Kind: "Service", Namespace: "web", Name: "api"}}}
			operation, _ := document.FromJSON(operationFor(application, intent, true).JSON())
			expectFields(t, operation["sync"], source+c.sync)
			if retries := operation["retry"] != nil; retries == c.purpose.IsErrand() {
				t.Errorf("its retry is %v", operation["retry"])
			}

			op := observed.ApplicationOf(document.Document{"operation": map[string]any(operation)}).Operation
			if op.Key != intent.ID || op.Purpose != c.purpose || op.Full() == c.purpose.IsErrand() ||
				op.Automated == (c.purpose == record.Rollback) || !intent.Inputs.Equal(change.Inputs{Sources: op.Sources}) {
				t.Errorf("it reads back as %+v", op)
			}
		})
	}
}

func TestRetryNeverMovesToANewerRevision(t *testing.T) {
	intent := record.Intent{Purpose: record.Rollout, Inputs: chartAt("v1")}
	expectFields(t, operationFor(&observed.Application{}, intent, false)["retry"], "limit: 5")
	application := &observed.Application{Retry: document.Document{"limit": int64(2), "refresh": true}}
	expectFields(t, operationFor(application, intent, false)["retry"], "limit: 2")
	expectFields(t, application.Retry, "limit: 2, refresh: true")
}

func TestEverySourceComesWithItsRevision(t *testing.T) {
	const chart, values = "{repoURL: charts, chart: app}", "{repoURL: git, ref: values}"
	const probe = "dryRun: true, syncStrategy: {apply: {}}, syncOptions: [ApplyOutOfSyncOnly=true], "
	byURL := chartAt("v1")
	byURL.Sources = append(byURL.Sources, change.Source{RepoURL: "git", Ref: "values", Revision: "aaa"})
	byName := byURL
	byName.Destination.Name = "east"
	for name, c := range map[string]struct {
		purpose record.Purpose
		inputs  change.Inputs
		sync    string
	}{
		"a list of one": {record.Rollout, chartAt("v1"), "prune: false, revisions: [v1], sources: [" + chart + "]"},
		"a list of two": {record.Rollout, byName, "prune: false, revisions: [v1, aaa], sources: [" + chart + "," + values + "]"},
		"probe by URL":  {record.Probe, byURL, probe + "revisions: [v1, aaa], sources: [" + chart + "," + values + "]"},
		"probe by name": {record.Probe, byName, probe + "revisions: [v1, v1, aaa], sources: [" + chart + "," + chart + "," + values + "]"},
	} {
		t.Run(name, func(t *testing.T) {
			application := &observed.Application{MultiSource: true, Target: c.inputs}
			expectFields(t, operationFor(application, record.Intent{Purpose: c.purpose, Inputs: c.inputs}, false)["sync"], c.sync)
		})
	}
}
