package operate

import (
	"errors"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestWhatCannotBeReadIsNotTakenForNothingToDo(t *testing.T) {
	unreadable := errors.New("it cannot be read")
	for name, edit := range map[string]func(*Scope){
		"the commands": func(s *Scope) { s.CommandsError = unreadable },
		"the ledger":   func(s *Scope) { s.LedgerError = unreadable },
		"a record":     func(s *Scope) { s.Members[0].RecordError = unreadable },
	} {
		scope := gatedSet()
		edit(&scope)
		_, approveErr := planApproval(scope, "prod", "")
		_, releaseErr := PlanReleases([]Scope{scope}, ReleaseOptions{})
		_, resumeErr := new(Session).Resume(t.Context(), scope, "")
		_, retryErr := new(Session).Retry(t.Context(), scope, "")
		_, rollbackErr := PlanRollback(scope, "")
		_, skipErr := new(Session).SkipWave(t.Context(), scope, "prod", "")
		for verb, err := range map[Verb]error{
			Approve: approveErr, Release: releaseErr, Resume: resumeErr, "retry": retryErr, "rollback": rollbackErr, "skip": skipErr,
			"unskip": new(Session).Unskip(t.Context(), scope, ""),
		} {
			if !errors.Is(err, unreadable) {
				t.Errorf("without %s, %s gives %v", name, verb, err)
			}
		}
	}
}

func TestDriftIsUnknownUnderAPolicyThatTheAgentCannotRead(t *testing.T) {
	report := StatusReport{AgentRunning: true, Targets: []TargetReport{{Applications: []status.Answer{{Reported: true, Reason: status.UnreadablePolicy}}}}}
	if _, complete := report.Drift(); complete {
		t.Error("drift is ruled out")
	}
}
