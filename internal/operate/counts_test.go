package operate

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestWhatCountsAsRolledOut(t *testing.T) {
	held, automatic := []status.PendingChange{{Held: true}}, []status.PendingChange{{}}
	deployed := record.Record{Syncs: record.Syncs{Baseline: &change.Inputs{}, Attempt: record.Attempt{Outcome: record.Closed}}}
	unproven := record.Record{Syncs: record.Syncs{Baseline: &change.Inputs{}, Attempt: record.Attempt{Outcome: record.Applied}}}
	for name, c := range map[string]struct {
		reason  status.Reason
		pending []status.PendingChange
		record  record.Record
		want    Counts
	}{
		"up to date":               {status.UpToDate, nil, deployed, Counts{RolledOut: 1}},
		"held":                     {status.ManualChange, held, deployed, Counts{RolledOutButHeld: 1, Held: 1}},
		"rolled back":              {status.RolledBack, held, deployed, Counts{Held: 1}},
		"paused":                   {status.Paused, nil, deployed, Counts{RolledOut: 1, Paused: 1}},
		"paused with a change":     {status.Paused, automatic, deployed, Counts{Automatic: 1, Paused: 1}},
		"paused before its health": {status.Paused, nil, unproven, Counts{Paused: 1}},
		"paused with no baseline":  {status.Paused, nil, record.Record{}, Counts{Paused: 1}},
		"awaiting approval":        {status.AwaitingApproval, automatic, deployed, Counts{Automatic: 1, Held: 1}},
		"Degraded late":            {status.Unhealthy, nil, deployed, Counts{Failed: 1}},
		"an unreadable policy":     {status.UnreadablePolicy, nil, deployed, Counts{Held: 1}},
	} {
		report := ApplicationReport{Reported: true, State: c.reason.State(), Reason: c.reason, Pending: c.pending, Health: rule.Healthy}
		c.want.Applications = 1
		if got := countsOf(report, decide.Member{Application: &observed.Application{Compared: true}, Record: c.record}); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}
