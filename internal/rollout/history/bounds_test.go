package history_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// noise does not compress to less than half.
func noise(seed any, length int) (text string) {
	for len(text) < length {
		text += fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, seed, len(text))))
	}
	return text[:length]
}

func TestAThousandRolloutsOverTwoThousandApplicationsStayBounded(t *testing.T) {
	names := make([]string, 2000)
	for i := range names {
		names[i] = fmt.Sprint([]string{"dev", "staging", "prod"}[i%3], i)
	}
	f := newFleet(t, names...)
	for n := range 1000 {
		f.facts.Members[n].Name = noise(n, 40) // Applications come and go.
		pending := f.change(fmt.Sprint("chart ", n, " -> ", n+1))
		for i := range f.facts.Members {
			m := &f.facts.Members[i]
			m.Pending = pending
			f.begin(m)
			if succeed(m); (i+n)%997 == 0 {
				m.Failure = noise(n, 300)
			}
		}
		f.tell(record.BeginPause, noise(n, 500))
		history.Advance(f.history, f.facts, f.now)
		f.now = f.now.Add(time.Hour)
	}

	stored, err := f.history.Encode()
	t.Logf("It takes %d KiB.", len(stored)>>10)
	h := f.history
	if err != nil || len(stored) > history.MaxBytes/2 || len(h.Rollouts) != 101 || h.Rollouts[100].ID != 1000 || len(h.Applications) > 2101 {
		t.Errorf("it has %d bytes, %d rollouts up to #%d and %d names: %v", len(stored), len(h.Rollouts), h.LastID, len(h.Applications), err)
	}
	if count, _ := h.Members(h.Rollouts[0]); count != 2000 || len(h.RolloutsOf("staging1999")) != 101 || len(h.RolloutsOf(noise(995, 40))) != 5 {
		t.Errorf("the oldest rollout has %d Applications, and one that came late is in %d", count, len(h.RolloutsOf(noise(995, 40))))
	}
}

func TestAFloodOfFailuresPushesOutNoApproval(t *testing.T) {
	names := make([]string, 200)
	for i := range names {
		names[i] = fmt.Sprint("prod", i)
	}
	f := newFleet(t, names...)
	f.want(toTwo, names...)
	f.tell(record.Approve, "CHG-1", names...)
	f.pass()
	for _, name := range names {
		f.begin(f.app(name))
		f.app(name).Sync.Phase, f.app(name).Failure = history.Stopped, name+strings.Repeat("é", 1000)
	}
	f.pass()

	log := f.history.Rollouts[0].Log
	approval, failure := log.Entries[0], log.Entries[1]
	if len(log.Entries) != 50 || log.Omitted != 151 || approval.Reason != "CHG-1" || len(approval.Applications) != 10 || approval.More != 190 {
		t.Errorf("it keeps %d entries and omits %d, and the first is %+v", len(log.Entries), log.Omitted, approval)
	}
	if !slices.Equal(failure.Applications, names[:1]) || len(failure.Reason) > 500 || !strings.HasSuffix(failure.Reason, "é...") {
		t.Errorf("the first failure is %+v", failure)
	}
}

func TestWhatDoesNotFitCostsTheOldestRollouts(t *testing.T) {
	f := newFleet(t, "dev")
	dev := f.app("dev")
	for n := range 100 {
		dev.Pending = f.change(fmt.Sprint("chart ", n, " -> ", n+1))
		history.Advance(f.history, f.facts, f.now)
		for range 50 {
			f.now = f.now.Add(time.Second)
			f.tell(record.BeginPause, noise(f.now, 500))
		}
		history.Advance(f.history, f.facts, f.now)
	}
	stored, err := f.history.Encode()
	kept := f.history.Rollouts
	if last := kept[len(kept)-1]; err != nil || len(stored) > history.MaxBytes || len(kept) < 20 || len(kept) == 100 || last.ID != 100 || len(last.Entries) != 50 {
		t.Errorf("it takes %d bytes for %d rollouts up to #%d: %v", len(stored), len(kept), last.ID, err)
	}
}
