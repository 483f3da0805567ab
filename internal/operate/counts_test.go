package operate

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestWhatCountsAsRolledOut(t *testing.T) {
	held, automatic := []status.PendingChange{{Held: true}}, []status.PendingChange{{}}
	for name, c := range map[string]struct {
		reason     status.Reason
		pending    []status.PendingChange
		unfinished bool
		want       Counts
	}{
		"up to date":                {status.UpToDate, nil, false, Counts{RolledOut: 1}},
		"held":                      {status.ManualChange, held, false, Counts{RolledOutButHeld: 1, Held: 1}},
		"rolled back":               {status.RolledBack, held, false, Counts{Held: 1}},
		"a rollback that waits":     {status.RollbackQueued, nil, false, Counts{}},
		"paused":                    {status.Paused, nil, false, Counts{RolledOut: 1, Paused: 1}},
		"paused with a change":      {status.Paused, automatic, false, Counts{Automatic: 1, Paused: 1}},
		"paused with a held change": {status.Paused, held, false, Counts{RolledOutButHeld: 1, Held: 1, Paused: 1}},
		"paused before its health":  {status.Paused, nil, true, Counts{Paused: 1}},
		"awaiting approval":         {status.AwaitingApproval, automatic, false, Counts{Automatic: 1, Held: 1}},
		"Degraded late":             {status.Unhealthy, nil, false, Counts{Failed: 1}},
		"an unreadable policy":      {status.UnreadablePolicy, nil, false, Counts{Held: 1}},
	} {
		s := status.Status{
			Version: status.Version, State: c.reason.State(), Reason: c.reason, Pending: c.pending, Unfinished: c.unfinished, Paused: c.reason == status.Paused,
		}
		c.want.Applications = 1
		if got := countsOf(s.Answer(&observed.Application{SpecCompared: true, Health: rule.Healthy})); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}
