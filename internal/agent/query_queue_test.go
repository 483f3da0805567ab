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
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func askOnce(q *queryQueue, target string, topic decide.Topic) <-chan decide.Response {
	name, answered := observed.Name{Name: target}, make(chan decide.Response, 1)
	q.add(observed.Ref{Name: name}, decide.Query{Application: name, Topic: topic}, func(r decide.Response) { answered <- r })
	return answered
}

func queueOf(t *testing.T, respond func(context.Context, decide.Query) decide.Response) *queryQueue {
	return newQueryQueue(t.Context(), respond, budget.NewPool(8<<20), slog.New(slog.DiscardHandler))
}

func TestSlowTargetsDoNotStarveAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		proceed := make(chan struct{})
		q := queueOf(t, func(_ context.Context, query decide.Query) decide.Response {
			if query.Application.Name != "quick" {
				<-proceed
			}
			return decide.Response{Query: query}
		})
		defer close(proceed)
		for range 100 {
			askOnce(q, "slow", decide.Renders)
		}
		quick := askOnce(q, "quick", decide.Renders)
		if synctest.Wait(); len(quick) == 0 {
			t.Error("a query waits behind one slow target")
		}

		for range 100 {
			askOnce(q, "slow too", decide.Renders)
		}
		quick = askOnce(q, "quick", decide.Renders)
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
	q := queueOf(t, func(ctx context.Context, query decide.Query) decide.Response {
		if query.Application.Name == "panics" {
			panic("a bug")
		}
		_ = budget.From(ctx).Take("it", 1<<30)
		return decide.Response{Query: query, Empty: true, Reading: check.Reading{Outcome: check.Good}}
	})
	for range 2 * queriesPerLane {
		for target, want := range map[string]error{"panics": errPanicked, "large": budget.ErrTooLarge} {
			if r := <-askOnce(q, target, decide.Renders); r.Empty || !errors.Is(r.Err, want) {
				t.Errorf("%s: empty is %t, with %v", target, r.Empty, r.Err)
			}
			if r := <-askOnce(q, target, decide.Check); r.Reading.Outcome != check.Inconclusive {
				t.Errorf("%s: the reading is %+v", target, r.Reading)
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
