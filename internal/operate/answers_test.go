package operate

import (
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var webChart = change.Source{RepoURL: "https://charts", Chart: "web", TargetRevision: "1.0.0", Revision: "1.0.0"}

func reporting(name string, s status.Status) decide.Member {
	m := settledAt(name, webChart)
	s.Version, s.State = status.Version, s.Reason.State()
	m.StatusText = s.Encode()
	return m
}

func targetOf(members ...decide.Member) decide.Target {
	return scopeOf(policy.Policy{AgentStarts: true}, members...).Target
}

// oneTarget is a fleet that has no other.
type oneTarget decide.Target

func (t oneTarget) TargetOf(observed.Ref) (decide.Target, bool)     { return decide.Target(t), true }
func (oneTarget) Renderers(manifest.Object) []*observed.Application { return nil }

func (oneTarget) Where(func(*observed.Application) bool) []decide.Neighbour { return nil }

func (oneTarget) Mentioning([]string) []observed.Ref { return nil }

func (oneTarget) FailingSets() []*observed.Set { return nil }

func TestWaitGoesByTheHeadOfAQueueInAnotherSet(t *testing.T) {
	api := reporting("api", status.Status{Reason: status.RequirementNotMet, Blocker: &status.Blocker{Application: "argocd/db", Needs: status.NeedsSync}})
	sibling := reporting("sibling", status.Status{Reason: status.DependencyCycle})
	for _, c := range []struct {
		db      status.Reason
		members []decide.Member
		want    Outcome
	}{
		{status.AwaitingApproval, []decide.Member{api}, NeedsPerson},
		{status.Syncing, []decide.Member{api}, UnderWay},
		{status.Syncing, []decide.Member{api, sibling}, UnderWay},
		{status.Frozen, []decide.Member{api}, UnderWay},
	} {
		fleet := oneTarget(targetOf(reporting("db", status.Status{Reason: c.db})))
		if report := ScopeOf(targetOf(c.members...), fleet, time.Time{}).Look(Wait{Timeout: time.Hour}); report.Outcome != c.want {
			t.Errorf("%d behind %s: %s: %s", len(c.members), c.db, report.Outcome, report.Message)
		}
	}
}

func TestReleaseNamesTheCommandThatWouldHelp(t *testing.T) {
	chart := []status.PendingChange{{Summary: "chart 1.0.0 -> 1.1.0"}}
	paused := reporting("dev", status.Status{Reason: status.Paused, Pending: chart})
	approve := status.Explanation{Next: status.Run("argosync approve web")}.Rendered()
	for want, c := range map[string]struct {
		member decide.Member
		pause  func(*Scope)
	}{
		"argosync resume argocd/web": {paused, func(s *Scope) { s.Commands.Pause = &record.Pause{} }},
		"argosync resume argocd/dev": {paused, func(s *Scope) { s.Commands.Pauses = map[string]record.Pause{"dev": {}} }},
		"argosync resume --all":      {paused, func(s *Scope) { s.PauseAll = &record.Pause{} }},
		"argosync approve web":       {reporting("dev", status.Status{Reason: status.AwaitingApproval, Pending: chart, Explanation: approve}), func(*Scope) {}},
		"has nothing to release":     {reporting("dev", status.Status{Reason: status.Paused}), func(s *Scope) { s.Commands.Pause = &record.Pause{} }},
	} {
		scope := ScopeOf(targetOf(c.member), nil, time.Time{})
		c.pause(&scope)
		if _, err := PlanReleases([]Scope{scope}, ReleaseOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
