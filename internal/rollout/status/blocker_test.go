package status_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestOnlyAQueueThatEndsAtAPersonNeedsOne(t *testing.T) {
	of := func(reason status.Reason) status.Status { return status.Status{State: reason.State(), Reason: reason} }
	behind := func(blocker string, needs status.Need) status.Status {
		s := of(status.RequirementNotMet)
		s.Blocker = &status.Blocker{Application: blocker, Needs: needs}
		return s
	}
	others := map[string]status.Status{"other/syncing": of(status.Syncing), "other/held": of(status.AwaitingApproval)}
	statuses := map[string]status.Status{
		"held":                  of(status.ManualChange),
		"behind it":             behind("held", status.NeedsSync),
		"behind that":           behind("behind it", status.NeedsSync),
		"behind its health":     behind("held", status.NeedsHealth),
		"behind a sync":         behind("other/syncing", status.NeedsSync),
		"behind another's hold": behind("other/held", status.NeedsSync),
		"behind a suspension":   behind("other/syncing", status.NeedsResuming),
		"behind nothing":        behind("", status.NeedsSync),
		"circle":                behind("circle", status.NeedsSync),
	}
	got := slices.Sorted(maps.Keys(status.NeedingPerson(statuses, func(name string) status.Status { return others[name] })))
	if want := []string{"behind a suspension", "behind another's hold", "behind it", "behind that", "held"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
