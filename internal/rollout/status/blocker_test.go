package status_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestOnlyAQueueThatEndsAtAPersonNeedsOne(t *testing.T) {
	behind := func(blocker string, needs status.Need) status.Status {
		return status.Status{Reason: status.RequirementNotMet, Blocker: &status.Blocker{Application: blocker, Needs: needs}}
	}
	haltedBy := func(blocker string) status.Status {
		return status.Status{Reason: status.RolloutHalted, Blocker: &status.Blocker{Application: blocker, Needs: status.NeedsHealth}}
	}
	others := map[string]status.Status{
		"syncing": {Reason: status.Syncing}, "approval": {Reason: status.AwaitingApproval}, "frozen": {Reason: status.Frozen},
		"failed": {Reason: status.SyncFailed, Failure: "the hook"}, "undone": {Reason: status.RolledBack, Failure: "the hook"},
		"local": {Reason: status.UnknownBaseline}, "guarded": {Reason: status.Guarded, Failure: "the hook"},
	}
	lookUp := func(name observed.Name) status.Answer {
		if other, found := others[name.Name]; found && name.Namespace == "other" {
			return read(name.String(), other, rule.Healthy)
		}
		return status.Answer{}
	}
	cases := []struct {
		name   string
		status status.Status
		want   string
	}{
		{"behind that", behind("argocd/behind it", status.NeedsSync), "NeedsPerson held"},
		{"behind it", behind("argocd/held", status.NeedsSync), "NeedsPerson held"},
		{"held", status.Status{Reason: status.ManualChange, Pending: []status.PendingChange{{Held: true}}}, "NeedsPerson"},
		{"behind its health", behind("argocd/held", status.NeedsHealth), "UnderWay"},
		{"behind a sync", behind("other/syncing", status.NeedsSync), "UnderWay"},
		{"behind another's hold", behind("other/approval", status.NeedsSync), "NeedsPerson approval"},
		{"behind a freeze", behind("other/frozen", status.NeedsSync), "Frozen frozen"},
		{"behind a failure", behind("other/failed", status.NeedsSync), "UnderWay"},
		{"behind a rollback", behind("other/undone", status.NeedsSync), "NeedsPerson undone"},
		{"behind a suspension", behind("other/syncing", status.NeedsResuming), "NeedsPerson"},
		{"behind a status", behind("other/approval", status.NeedsStatus), "UnderWay"},
		{"behind a status that only a sync brings", behind("other/local", status.NeedsStatus), "NeedsPerson local"},
		{"halted by a failure", haltedBy("other/failed"), "UnderWay"},
		{"halted by a failure whose rollback is held", haltedBy("other/guarded"), "NeedsPerson guarded"},
		{"behind one that is gone", behind("other/gone", status.NeedsSync), "UnderWay"},
		{"behind nothing", behind("", status.NeedsSync), "UnderWay"},
		{"circle", behind("argocd/circle", status.NeedsSync), "UnderWay"},
	}
	var answers []status.Answer
	for _, c := range cases {
		answers = append(answers, read(c.name, c.status, rule.Healthy))
	}
	status.FollowQueues(answers, lookUp)
	for i, a := range answers {
		got := []string{string(a.Standing)}
		if a.Holder != nil {
			got = append(got, a.Holder.Name)
		}
		if strings.Join(got, " ") != cases[i].want {
			t.Errorf("%s: %s, want %s", a.Name, got, cases[i].want)
		}
	}
}
