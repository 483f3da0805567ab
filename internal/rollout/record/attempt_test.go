package record_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func TestAnAttemptFollowsItsEvents(t *testing.T) {
	for name, c := range map[string]struct {
		events []record.Event
		want   record.Outcome
	}{
		"a good sync":                      {[]record.Event{record.SyncSucceeded, record.TurnedHealthy}, record.Closed},
		"health does not undo a failure":   {[]record.Event{record.SyncFailed, record.TurnedHealthy}, record.Failed},
		"a timeout that is resumed":        {[]record.Event{record.SyncTimedOut, record.Retried}, record.Interrupted},
		"a resume leaves a running sync":   {[]record.Event{record.Retried, record.PruneRetried}, record.Running},
		"a prune fails after Healthy":      {[]record.Event{record.SyncSucceeded, record.TurnedHealthy, record.PruneFailed}, record.Failed},
		"a failure outlives a deletion":    {[]record.Event{record.SyncFailed, record.Recreated}, record.Failed},
		"a running sync does not":          {[]record.Event{record.Recreated}, record.Interrupted},
		"what is deployed is not replaced": {[]record.Event{record.SyncSucceeded, record.Overtaken}, record.Applied},
	} {
		attempt := record.Attempt{Outcome: record.Running}
		for _, event := range c.events {
			attempt = attempt.After(event)
		}
		if attempt.Outcome != c.want {
			t.Errorf("%s: %s, want %s", name, attempt.Outcome, c.want)
		}
	}
}

func TestNoOutcomeIsADeadEndOrLeadsBackToRunning(t *testing.T) {
	for from, events := range record.Transitions {
		leadsTo := slices.Collect(maps.Values(events))
		if from != record.Closed && !slices.Contains(leadsTo, record.Closed) || slices.Contains(leadsTo, record.Running) {
			t.Errorf("%s leads to %v", from, leadsTo)
		}
	}
}
