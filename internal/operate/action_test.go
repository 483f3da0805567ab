package operate

import (
	"errors"
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// gatedSet has an Application in each of two groups. Both wait for an approval.
func gatedSet() Scope {
	set := observed.Ref{Name: observed.Name{Namespace: "argocd", Name: "addons"}, IsSet: true}
	class := rule.RolloutClass{GroupBy: []string{"addon"}, Waves: []rule.Wave{{Name: "prod", Approval: true}}}
	target := decide.Target{Ref: set, Policy: &policy.Policy{AgentStarts: true, Classes: []rule.RolloutClass{class}}}
	for _, addon := range []string{"certs", "dns"} {
		meta := observed.Meta{Name: observed.Name{Namespace: "argocd", Name: addon}, Labels: map[string]string{"addon": addon}}
		meta.StatusText = status.Status{Version: status.Version, State: status.Settled, Reason: status.UpToDate}.Encode()
		target.Members = append(target.Members, decide.Member{
			Application: &observed.Application{Meta: meta, SpecCompared: true, Health: rule.Healthy},
			Record:      record.Record{Pending: record.Pending{PendingApprovals: []record.PendingApproval{{ID: addon, Wave: "prod", Summary: "chart 1 -> 2"}}}},
		})
	}
	return Scope{View: cache.View{Target: target, Meta: &observed.Meta{UID: "1"}}, Named: set}
}

func TestAnActionIsBoundToWhatItHasShown(t *testing.T) {
	approve := Action{Verb: Approve, Wave: "prod"}
	propose := func(edit func(*Scope)) (Scope, Proposal) {
		scope := gatedSet()
		scope.Group = "addon=dns"
		edit(&scope)
		proposal, _ := Propose(scope, approve)
		return scope, proposal
	}
	_, shown := propose(func(*Scope) {})
	if fmt.Sprint(shown.Changes) != "[{dns chart 1 -> 2}]" {
		t.Errorf("the group's approval has %v", shown.Changes)
	}
	if _, same := propose(func(s *Scope) { s.Members[0].Record.PendingApprovals = nil }); same.Token != shown.Token {
		t.Error("another group's change has voided it")
	}
	for name, edit := range map[string]func(*Scope){
		"another change that reads the same": func(s *Scope) { s.Members[1].Record.PendingApprovals[0].ID = "later" },
		"someone else's approval":            func(s *Scope) { s.Commands.Approvals = map[string]record.Approval{"prod": {IDs: []string{"dns"}}} },
		"another set of that name":           func(s *Scope) { s.Meta.UID = "2" },
		"a wider scope":                      func(s *Scope) { s.Group = "" },
	} {
		scope, _ := propose(edit)
		if err := new(Session).Act(t.Context(), scope, approve, shown.Token, "why"); !errors.Is(err, ErrMovedOn) {
			t.Errorf("after %s it gives %v", name, err)
		}
	}
}

func TestOffers(t *testing.T) {
	one := func(s *Scope) {
		s.Named, s.Members[0].Record.PendingApprovals = observed.Ref{Name: s.Members[0].Name}, nil
	}
	for _, c := range []struct {
		edit func(*Scope)
		want string
	}{
		{func(*Scope) {}, "[approve pause]"},
		{func(s *Scope) { s.Group = "addon=dns" }, "[approve]"},
		{func(s *Scope) { s.Members = nil }, "[pause]"},
		{one, "[pause]"},
		{func(s *Scope) { one(s); s.Members[0].Health = rule.Degraded }, "[pause skip]"},
		{func(s *Scope) { one(s); s.Members[0].Record.Skipped = &record.Stamp{} }, "[resume pause]"},
		{func(s *Scope) {
			s.Policy, s.PolicyError, s.Commands.Pause = nil, errors.New("too new"), &record.Pause{}
		}, "[resume]"},
	} {
		scope := gatedSet()
		c.edit(&scope)
		var verbs []Verb
		for _, action := range ActionsFor(scope) {
			verbs = append(verbs, action.Verb)
		}
		if fmt.Sprint(verbs) != c.want {
			t.Errorf("got %v, want %s", verbs, c.want)
		}
	}
}
