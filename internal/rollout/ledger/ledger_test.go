package ledger_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var start = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

// noise is 512 bytes that do not compress to less than half.
func noise(seed ...int) (text string) {
	for len(text) < 512 {
		text += fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, seed, len(text))))
	}
	return text
}

// filled has rollouts of 13 KiB each, of which the last is open, and verdicts of a quarter of one.
func filled(rollouts, verdicts int) *ledger.Ledger {
	l := ledger.Empty()
	l.UID, l.Edition, l.Members = "uid", 7, map[string]ledger.Member{"dev": {UID: 1, Wave: "dev"}}
	l.Vacancies, l.Passes = []ledger.Vacancy{{Wave: "dev", Applications: []string{"old"}, At: start}}, map[string][]string{"key": {"dev"}}
	for n := range verdicts {
		l.Verdicts = append(l.Verdicts, ledger.Verdict{ID: fmt.Sprint(n), Marks: []string{"mark"}, Stamp: record.Stamp{At: start, Reason: noise(n)}})
	}
	for n := range rollouts {
		r := &history.Rollout{Account: history.Account{ID: n + 1}}
		if n < rollouts-1 {
			r.EndedAt = start.Add(time.Duration(n) * time.Hour)
		}
		for e := range 50 {
			r.Entries = append(r.Entries, history.Entry{Kind: history.Failure, Stamp: record.Stamp{At: start, Reason: noise(n, e)}})
		}
		l.History.Rollouts = append(l.History.Rollouts, r)
	}
	return l
}

func TestWhatDoesNotFitCostsOnlyPastRollouts(t *testing.T) {
	for rollouts, fits := range map[int]bool{3: true, 45: false} {
		l := filled(rollouts, 300)
		stored, err := l.Encode()
		if err != nil || len(stored) > history.MaxBytes || !reflect.DeepEqual(l, filled(rollouts, 300)) {
			t.Fatalf("%d rollouts take %d bytes, or the ledger was edited: %v", rollouts, len(stored), err)
		}
		got, err := ledger.Decode(stored)
		if err != nil {
			t.Fatal(err)
		}
		kept := got.History.Rollouts
		if last := kept[len(kept)-1]; (len(kept) == rollouts) != fits || last.ID != rollouts || len(last.Entries) != 50 {
			t.Errorf("of %d rollouts it keeps %d, up to #%d", rollouts, len(kept), last.ID)
		}
		if got.History = l.History; !reflect.DeepEqual(got, l) {
			t.Errorf("with %d rollouts, something that a gate reads has changed", rollouts)
		}
	}
}

func TestALedgerWhoseVerdictsDoNotFitIsNotStored(t *testing.T) {
	if _, err := filled(1, 2500).Encode(); !errors.Is(err, record.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

type verbatim string

func (v verbatim) MarshalJSON() ([]byte, error) { return []byte(v), nil }

func TestWhatCannotBeRead(t *testing.T) {
	packed := func(text verbatim) []byte {
		stored, err := record.Pack(text, history.MaxBytes)
		if err != nil {
			t.Fatal(err)
		}
		return stored
	}
	sound := packed(`{"version": 1, "history": {}}`)
	for name, c := range map[string]struct {
		stored []byte
		want   string
	}{
		"nothing":               {nil, "damaged"},
		"plain text":            {[]byte(`{"version": 1}`), "damaged"},
		"a cut":                 {sound[:len(sound)-4], "damaged"},
		"no version":            {packed(`{"history": {}}`), "no version"},
		"a newer one":           {packed(`{"version": 2, "verdicts": "new"}`), "a newer release"},
		"verdicts of no form":   {packed(`{"version": 1, "verdicts": "new"}`), "damaged"},
		"no history":            {packed(`{"version": 1, "history": null}`), "damaged"},
		"unlisted Applications": {packed(`{"version": 1, "history": {"rollouts": [{"stages": "w"}]}}`), "damaged"},
	} {
		l, err := ledger.Decode(c.stored)
		if l != nil || !strings.Contains(fmt.Sprint(err), c.want) || errors.Is(err, record.ErrNewer) != (name == "a newer one") {
			t.Errorf("%s gives %v, %v, want %q", name, l, err, c.want)
		}
	}
}

func TestWhetherATargetIsThatOfItsLedger(t *testing.T) {
	stored := &ledger.Ledger{UID: "old", EarlierUIDs: []string{"older"}, Members: map[string]ledger.Member{"dev": {UID: ledger.Checksum("known")}}}
	often := &ledger.Ledger{UID: "9", EarlierUIDs: strings.Fields("1 2 3 4 5 6 7 8")}
	claim := status.Status{Version: status.Version, Claim: status.Claim{Namespace: "argosync", Edition: 3}}.Encode()
	same, bare, claimed := &observed.Meta{UID: "old"}, &observed.Meta{UID: "new"}, &observed.Meta{UID: "new", StatusText: claim}
	dev := func(uid, statusText string, operation *observed.Operation) []*observed.Application {
		return []*observed.Application{{Meta: observed.Meta{Name: observed.Name{Name: "dev"}, UID: uid, StatusText: statusText}, Operation: operation}}
	}
	for name, c := range map[string]struct {
		ledger       *ledger.Ledger
		target       *observed.Meta
		applications []*observed.Application
		want         ledger.Continuity
		wantUIDs     string
	}{
		"the same UID":                       {stored, same, nil, ledger.Same, "older"},
		"no ledger":                          {nil, bare, nil, ledger.Same, ""},
		"restored without its ledger":        {nil, claimed, nil, ledger.Same, "of-commands"},
		"restored with its claim":            {stored, claimed, nil, ledger.Restored, "older old"},
		"restored very often":                {often, claimed, nil, ledger.Restored, "2 3 4 5 6 7 8 9"},
		"an Application with a status":       {stored, bare, dev("other", "{}", nil), ledger.Restored, "older old"},
		"an Application that the agent ran":  {stored, bare, dev("other", "", &observed.Operation{Purpose: record.Rollout}), ledger.Restored, "older old"},
		"an Application that it has adopted": {stored, bare, dev("known", "", nil), ledger.Restored, "older old"},
		"no Application yet":                 {stored, bare, nil, ledger.Unclear, ""},
		"destroyed and created":              {stored, bare, dev("other", "", nil), ledger.Fresh, ""},
		"created, and synced by a person":    {stored, bare, dev("other", "", &observed.Operation{By: "ann"}), ledger.Fresh, ""},
		"a standalone one that is made anew": {stored, bare, dev("new", "{}", nil), ledger.Fresh, ""},
	} {
		got, uids := ledger.ContinuityOf(c.ledger, c.target, c.applications), ledger.EarlierUIDs(c.ledger, "of-commands", c.target, c.applications)
		if got != c.want || !slices.Equal(uids, strings.Fields(c.wantUIDs)) {
			t.Errorf("%s: got %d with %v, want %d with [%s]", name, got, uids, c.want, c.wantUIDs)
		}
	}
}

func TestAFailuresMessageStaysWithItsApplication(t *testing.T) {
	v := ledger.Verdict{Stamp: record.Stamp{Reason: "Deployment a is Degraded"}, MessageOf: "a"}
	for cause, want := range map[string]string{"a": "failed in a: Deployment a is Degraded", "b": "failed in b, and in a: Deployment a is Degraded"} {
		if got := v.Describe(ledger.Cause{Application: cause}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
