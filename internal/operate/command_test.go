package operate

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestRetry(t *testing.T) {
	inDev := []ledger.Cause{{Application: "dev"}}
	for name, c := range map[string]struct {
		verdict  ledger.Verdict
		named    string
		want     string
		standing int
	}{
		"a set":                            {ledger.Verdict{Causes: inDev, Current: true}, "web", "[dev:retry] [v2]", 0},
		"a cause that is gone":             {ledger.Verdict{Causes: []ledger.Cause{{Application: "old", Gone: true}}, Current: true}, "web", "[] [v2]", 0},
		"a change that nobody wants now":   {ledger.Verdict{Causes: inDev}, "web", "[] []", 0},
		"the one that failed":              {ledger.Verdict{Causes: inDev, Current: true}, "dev", "[dev:retry] []", 0},
		"one that another's failure stops": {ledger.Verdict{Causes: inDev, Current: true}, "prod", "[] []", 1},
		"one of two that rolled back": {
			ledger.Verdict{Causes: []ledger.Cause{{Application: "dev"}, {Application: "prod"}}, Current: true, Rejected: true}, "prod", "[prod:retry] []", 0,
		},
	} {
		s := newSite(chartAt("1"), "dev", "prod")
		s.member("dev").Desired, s.member("prod").Desired = *chartAt("2"), *chartAt("2")
		s.member("prod").Record.Skipped = &record.Stamp{} // A retry leaves that.
		s.condemn("2", c.verdict)
		retried, err := s.session().Retry(t.Context(), s.scopeFor(c.named), "")
		if err != nil || s.queued() != c.want || len(retried.Standing) != c.standing {
			t.Errorf("%s: it stores %s and says %+v, want %s: %v", name, s.queued(), retried, c.want, err)
		}
	}
}

func TestWhatIsEndedGoesOnceTheLedgerHasDroppedIt(t *testing.T) {
	s := newSite(chartAt("1"), "dev")
	s.scope.Commands.Ended = []string{"v1", "v2"}
	s.condemn("2", ledger.Verdict{Causes: []ledger.Cause{{Application: "old"}}})
	if err := s.session().Skip(t.Context(), s.scopeFor("dev"), ""); err != nil || s.queued() != "[dev:skip] [v2]" {
		t.Errorf("it stores %s: %v", s.queued(), err)
	}
}

func TestUnskipEndsOnlyASkip(t *testing.T) {
	s := newSite(chartAt("1"), "dev", "prod")
	s.member("dev").Record.Skipped, s.member("dev").Record.Attempt.Outcome = &record.Stamp{}, record.Failed
	unskip := func(name string) error { return s.session().Unskip(t.Context(), s.scopeFor(name), "") }
	if err := errors.Join(unskip("dev"), s.session().Skip(t.Context(), s.scopeFor("prod"), ""), unskip("prod")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"dev", "prod"} {
		if err := unskip(name); !strings.Contains(fmt.Sprint(err), name+" is not skipped") {
			t.Errorf("a second unskip of %s gives %v", name, err)
		}
	}
	if want := "[dev:unskip prod:skip prod:unskip] []"; s.queued() != want {
		t.Errorf("it stores %s, want %s", s.queued(), want)
	}
}

func TestSkipWave(t *testing.T) {
	vacancies := []ledger.Vacancy{{Group: "a", Wave: "dev", Applications: []string{"a1"}}, {Group: "b", Wave: "dev", Applications: []string{"b1", "b2"}}}
	for _, c := range []struct {
		group, wave, want string
		ended             []string
	}{
		{"", "dev", "[a1 b1 b2] <nil>", []string{vacancies[0].ID(), vacancies[1].ID()}},
		{"b", "dev", "[b1 b2] <nil>", []string{vacancies[1].ID()}},
		{"", "prod", "argosync skip APP", nil},
		{"", "dve", `has no wave "dve"`, nil},
	} {
		s := newSite(chartAt("1"), "dev", "prod")
		s.scope.Ledger.Vacancies, s.scope.Group = vacancies, c.group
		got := fmt.Sprint(s.session().SkipWave(t.Context(), s.scope, c.wave, ""))
		if !strings.Contains(got, c.want) || s.queued() != fmt.Sprint("[] ", c.ended) {
			t.Errorf("%+v gives %s, and stores %s", c, got, s.queued())
		}
		if journal := s.scope.Commands.Journal; c.ended != nil && (len(journal) != 1 || journal[0].Wave != c.wave) {
			t.Errorf("%+v has the journal %+v", c, journal)
		}
	}
}

func TestRequestsWaitForTheAgentInOrderUpToALimit(t *testing.T) {
	s := newSite(chartAt("1"), "dev")
	skip := func() error { return s.session().Skip(t.Context(), s.scopeFor("dev"), "") }
	for range record.MaxQueued / 2 {
		if err := errors.Join(skip(), s.session().Unskip(t.Context(), s.scopeFor("dev"), "")); err != nil {
			t.Fatal(err)
		}
	}
	full := "[" + strings.TrimSpace(strings.Repeat("dev:skip dev:unskip ", record.MaxQueued/2)) + "] []"
	if err := skip(); !strings.Contains(fmt.Sprint(err), "wait for the agent already") || s.queued() != full || s.scope.Commands.Count != record.MaxQueued {
		t.Fatalf("one too many gives %v, and leaves %s", err, s.queued())
	}
	s.member("dev").Record.Request = s.scope.Commands.Requests["dev"].Earlier[record.MaxQueued-2].ID
	if err := skip(); err != nil || s.queued() != "[dev:unskip dev:skip] []" || len(s.scope.Commands.Requests["dev"].Earlier) != 1 {
		t.Errorf("once the agent has taken all but one, it stores %+v: %v", s.scope.Commands.Requests, err)
	}
}

func TestOnlyATakeOverIsStoredForATargetOfAnotherAgent(t *testing.T) {
	for namespace, isForeign := range map[string]bool{"": false, "argosync": false, "old": true} {
		s, claim := newSite(chartAt("1"), "dev"), status.Claim{Namespace: namespace, Since: start}
		s.scope.Meta.StatusText = status.Status{Version: status.Version, Claim: claim}.Encode()
		err := s.session().Skip(t.Context(), s.scopeFor("dev"), "")
		if strings.Contains(fmt.Sprint(err), "pass -n old") != isForeign || (s.queued() == "[] []") != isForeign {
			t.Errorf("under a claim of %q, a skip stores %s: %v", namespace, s.queued(), err)
		}
		from, err := s.session().TakeOver(t.Context(), s.scope, "")
		if stored := s.scope.Commands.TakeOver; (err == nil) != isForeign || (stored != nil) != isForeign || isForeign && (from != "old" || stored.Claim != claim.ID()) {
			t.Errorf("under a claim of %q, a take-over stores %+v: %v", namespace, stored, err)
		}
	}
}

func TestAnApplicationThatIsUpToDateCanBeSkippedOnlyWhileItsSetHasAnError(t *testing.T) {
	for setError, want := range map[string]string{"": "[] []", "the spec of dev is invalid": "[dev:skip] []"} {
		s := newSite(chartAt("1"), "dev", "prod")
		s.scope.Set = &observed.Set{}
		s.scope.Set.Error = setError
		s.member("dev").SpecCompared, s.member("dev").Health = true, rule.Healthy
		s.member("dev").StatusText = status.Status{Version: status.Version, State: status.Settled, Reason: status.UpToDate}.Encode()
		if err := s.session().Skip(t.Context(), s.scopeFor("dev"), ""); s.queued() != want {
			t.Errorf("with the error %q it stores %s, want %s: %v", setError, s.queued(), want, err)
		}
	}
}

func TestWhatIsStoredHereIsNotReportedOfATargetThatIsGovernedElsewhere(t *testing.T) {
	for namespace, isHere := range map[string]bool{"": true, "argosync": true, "other": false} {
		s := newSite(chartAt("1"), "dev")
		s.scope.Meta.StatusText = status.Status{Version: status.Version, Claim: status.Claim{Namespace: namespace}}.Encode()
		s.scope.Commands.Pause, s.scope.Commands.Approvals = &record.Pause{}, map[string]record.Approval{"dev": {}}
		scope := s.session().scopeOf(s.scope.View, s.scope.Ref)
		report := scope.Report(Filter{})
		if (report.Pause != nil) != isHere || (len(report.Approvals) == 1) != isHere || strings.Contains(report.Elsewhere, "pass -n other") == isHere {
			t.Errorf("with a claim from %q, the pause is %v, the approvals are %v, and it says %q", namespace, report.Pause, report.Approvals, report.Elsewhere)
		}
	}
}
