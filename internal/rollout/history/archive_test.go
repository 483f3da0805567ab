package history_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// told is all that people can read of a history.
func told(h *history.History) (lines []string) {
	for _, r := range h.Rollouts {
		lines = append(lines, string(document.Document{"account": document.Plain(r.Account), "parts": document.Plain(h.Parts(r))}.JSON()))
	}
	return append(lines, entries(h.Commands))
}

func throughStore(t *testing.T, archive *history.History) *history.History {
	t.Helper()
	stored, err := archive.Encode()
	if err == nil {
		archive, err = history.Decode(stored)
	}
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

// rollOutAtRandom is the nth rollout of a fleet whose Applications come, go and move to other clusters.
func (f *fleet) rollOutAtRandom(random *rand.Rand, n int) {
	switch m := &f.facts.Members[random.IntN(len(f.facts.Members))]; random.IntN(5) {
	case 0:
		*m = history.Member{State: history.State{Name: fmt.Sprint(m.Wave, n+10), Wave: m.Wave, Cluster: m.Cluster, Known: true, Through: true}}
	case 1:
		m.Cluster = fmt.Sprint("cluster", n)
	case 2:
		f.tell(record.BeginPause, fmt.Sprint("pause ", n))
		f.pass()
	}
	var names []string
	for _, m := range f.facts.Members {
		names = append(names, m.Name)
	}
	summary := fmt.Sprintf([]string{"chart %d -> %d", "image %d -> %d"}[random.IntN(2)], n, n+1)
	f.want(summary, names...)
	f.tell(record.Approve, fmt.Sprint("CHG-", n), names...)
	if f.deploy(names...); random.IntN(4) == 0 {
		f.askRollback(summary, names...)
		f.revert(names...)
		for _, name := range names {
			f.app(name).Rejection = nil
		}
	}
	f.now = f.now.Add(time.Hour)
}

func TestArchivingLosesAndRepeatsNothing(t *testing.T) {
	for seed := range uint64(4) {
		whole, f, archive := newFleet(t, "dev", "prod1", "prod2"), newFleet(t, "dev", "prod1", "prod2"), &history.History{}
		for _, one := range []*fleet{whole, f} {
			for i := range one.facts.Members {
				one.facts.Members[i].Cluster = "first"
			}
		}
		crashes := rand.New(rand.NewPCG(seed, 0))
		for n := range 25 {
			whole.rollOutAtRandom(rand.New(rand.NewPCG(seed, uint64(n))), n)
			f.rollOutAtRandom(rand.New(rand.NewPCG(seed, uint64(n))), n)
			spare := f.history.Spare()
			archive = throughStore(t, history.Join(archive, f.history, spare))
			if crashes.IntN(3) > 0 { // Otherwise the agent dies before it writes the ledger.
				f.history = f.history.Without(spare)
				kept := map[[2]any]int{}
				for _, r := range f.history.Rollouts {
					kind := [2]any{r.Key.Subject(), r.Outcome == history.Finished}
					if kept[kind]++; kept[kind] > 3 {
						t.Fatalf("seed %d: the ledger keeps more than three finished or unfinished rollouts of a subject:\n%s", seed, f)
					}
				}
			}
			got, want := told(history.Join(archive, f.history, f.history.Rollouts)), told(whole.history)
			if len(want) != n+2 || !slices.Equal(got, want) {
				t.Fatalf("seed %d, rollout %d: got\n%s\nwant\n%s", seed, n, got, want)
			}
		}
	}
}

func TestARolloutThatIsOpenOrUntoldIsNotSpare(t *testing.T) {
	h := &history.History{}
	for id := 1; id <= 8; id++ {
		h.Rollouts = append(h.Rollouts, &history.Rollout{Account: history.Account{ID: id, Key: described(toTwo).Key, EndedAt: start}})
	}
	h.Rollouts[0].EndedAt, h.Rollouts[1].EndUntold, h.Rollouts[2].Group, h.Rollouts[3].Key = time.Time{}, true, "other", described("image 1 -> 2").Key
	if spare := h.Spare(); len(spare) != 1 || spare[0].ID != 5 {
		t.Errorf("spare are %+v, want only #5", spare)
	}
}

func TestARolloutThatRepeatsAnIDAfterALossReplacesNone(t *testing.T) {
	startedAt := func(at time.Time) *history.History {
		return &history.History{Rollouts: []*history.Rollout{{Account: history.Account{ID: 1, StartedAt: at}}}}
	}
	current := startedAt(start.Add(time.Hour))
	if joined := history.Join(startedAt(start), current, current.Rollouts); len(joined.Rollouts) != 2 {
		t.Errorf("there are %d rollouts, want both", len(joined.Rollouts))
	}
}
