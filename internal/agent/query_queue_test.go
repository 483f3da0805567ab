package agent

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"testing"
	"testing/synctest"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func askOnce(q *queryQueue, target string, topic string) <-chan evidence.Response {
	name, answered := observed.Name{Name: target}, make(chan evidence.Response, 1)
	q.add(observed.Ref{Name: name}, evidence.Query{Application: name, Topic: topic}, func(r evidence.Response) { answered <- r })
	return answered
}

func queueOf(t *testing.T, respond func(context.Context, evidence.Query) evidence.Response) *queryQueue {
	return newQueryQueue(t.Context(), respond, budget.NewPool(8<<20), slog.New(slog.DiscardHandler))
}

func TestSlowTargetsDoNotStarveAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		proceed := make(chan struct{})
		q := queueOf(t, func(_ context.Context, query evidence.Query) evidence.Response {
			if query.Application.Name != "quick" {
				<-proceed
			}
			return evidence.Response{Query: query}
		})
		defer close(proceed)
		for range 100 {
			askOnce(q, "slow", evidence.Renders.Name)
		}
		quick := askOnce(q, "quick", evidence.Renders.Name)
		if synctest.Wait(); len(quick) == 0 {
			t.Error("a query waits behind one slow target")
		}

		for range 100 {
			askOnce(q, "slow too", evidence.Renders.Name)
		}
		quick = askOnce(q, "quick", evidence.Renders.Name)
		if synctest.Wait(); len(quick) > 0 {
			t.Errorf("over %d queries run at once", queriesPerLane)
		}
		for range 3 {
			proceed <- struct{}{}
			synctest.Wait()
		}
		if len(quick) == 0 {
			t.Error("a query waits for more than one turn of each other target")
		}
	})
}

func TestNeitherARefusalNorAPanicIsAnAnswer(t *testing.T) {
	q := queueOf(t, func(ctx context.Context, query evidence.Query) evidence.Response {
		if query.Application.Name == "panics" {
			panic("a bug")
		}
		_ = budget.From(ctx).Take("it", 1<<30)
		if query.Topic == evidence.Check.Name {
			return evidence.Check.Respond(query, check.Reading{Outcome: check.Good}, nil)
		}
		return evidence.Pins.Respond(query, true, nil)
	})
	for range 2 * queriesPerLane {
		for target, want := range map[string]error{"panics": errPanicked, "large": budget.ErrTooLarge} {
			if r := <-askOnce(q, target, evidence.Pins.Name); evidence.Pins.Answer(r) || !errors.Is(r.Err, want) {
				t.Errorf("%s: the answer is %t, with %v", target, evidence.Pins.Answer(r), r.Err)
			}
			if reading := evidence.Check.Answer(<-askOnce(q, target, evidence.Check.Name)); reading.Outcome != check.Inconclusive {
				t.Errorf("%s: the reading is %+v", target, reading)
			}
		}
	}
}

func TestAQuerysMemoryFollowsTheLimit(t *testing.T) {
	for limit, want := range map[int64]int{math.MaxInt64: 128 << 20, 400 << 20: 128 << 20, 800 << 20: 256 << 20, 100 << 20: 32 << 20} {
		if got := queryShare(limit); got != want {
			t.Errorf("a limit of %d gives %d, want %d", limit, got, want)
		}
	}
}
