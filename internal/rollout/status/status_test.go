package status_test

import (
	"os"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// The fixture fills every field of version 1. Add a file for a later version, and never edit this one.
func TestVersion1OpensWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/v1/status.json")
	if err != nil {
		t.Fatal(err)
	}
	parsed, _ := status.Parse(string(text))
	want, _ := document.FromJSON(text)
	if got, _ := document.FromJSON([]byte(parsed.Encode())); !document.Equal(got, want) {
		t.Errorf("got  %s\nwant %s", got.JSON(), want.JSON())
	}
}

func TestNoReasonOfVersion1IsRenamed(t *testing.T) {
	for state, reasons := range map[status.State]string{
		"Settled": "UpToDate",
		"Waiting": `Refreshing ComparisonFailed ComparingRenders TakingOver EarlierWave Soaking MaxUpdateReached
			SyncWindowClosed RequirementNotMet RolloutHalted AutoSyncPending WouldSync`,
		"Held": `ManualChange MixedChange UnknownBaseline AwaitingApproval WaveClosed NoWave SeveralWaves
			DependencyCycle Paused RolledBack WouldPruneEverything UnreadablePolicy UnreadableRecord`,
		"Rolling": "Syncing Terminating AwaitingHealth",
		"Failed":  "SyncFailed TimedOut Unhealthy",
	} {
		for reason := range strings.FieldsSeq(reasons) {
			if got := status.Reason(reason).State(); got != state {
				t.Errorf("%s has the state %q, want %s", reason, got, state)
			}
		}
	}
}

func TestAcknowledged(t *testing.T) {
	const text = `{"version": 1}`
	for name, c := range map[string]struct {
		status status.Status
		want   bool
	}{
		"this policy":       {status.Status{Version: 1, Policy: policy.Digest(text)}, true},
		"an earlier policy": {status.Status{Version: 1, Policy: policy.Digest("{}")}, false},
		"not understood":    {status.Status{Version: 1, Policy: policy.Digest(text), Reason: status.UnreadablePolicy}, false},
		"a newer status":    {status.Status{Version: 99, Policy: policy.Digest(text)}, false},
	} {
		set := document.Document{"kind": document.KindApplicationSet}
		set.Set(text, "spec", "template", "metadata", "annotations", policy.Annotation)
		set.Set(c.status.Encode(), "metadata", "annotations", policy.StatusAnnotation)
		if got := status.Acknowledged(set); got != c.want {
			t.Errorf("%s: acknowledged is %t", name, got)
		}
	}
}

func TestCurrent(t *testing.T) {
	for name, c := range map[string]struct {
		reason       status.Reason
		policy       string
		specCompared bool
		want         bool
	}{
		"up to date":                          {status.UpToDate, "now", true, true},
		"a failure under an earlier policy":   {status.SyncFailed, "earlier", true, false},
		"up to date before a new spec":        {status.UpToDate, "now", false, false},
		"held on purpose before a new spec":   {status.ManualChange, "now", false, false},
		"a failure stays through a new spec":  {status.SyncFailed, "now", false, true},
		"the wait for the comparison is true": {status.Refreshing, "now", false, true},
	} {
		application := &observed.Application{SpecCompared: c.specCompared}
		application.StatusText = status.Status{Version: status.Version, Policy: c.policy, State: c.reason.State(), Reason: c.reason}.Encode()
		if got, current := status.Current(application, "now"); current != c.want || (got.Reason == c.reason) != c.want {
			t.Errorf("%s: current is %t, with the reason %q", name, current, got.Reason)
		}
	}
}
