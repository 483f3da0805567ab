package evidence_test

import (
	"errors"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// asker runs passes that each ask one question of one Application.
type asker struct {
	memory evidence.Memory
	now    time.Time
}

func (a *asker) pass(subject string, every time.Duration) (evidence.Reply[bool], evidence.Requests) {
	pass, facts := a.memory.Begin(a.now, false), &evidence.Facts{Application: &observed.Application{}}
	pass.Recall(facts, nil)
	reply, need := evidence.Pins.Ask(facts, subject, every, nil)
	pass.Meet(need, need) // A need that is met twice asks once.
	return reply, pass.End()
}

func (a *asker) respond(t *testing.T, requests evidence.Requests, err error) {
	t.Helper()
	if len(requests.Queries) != 1 {
		t.Fatalf("the pass has %d queries, want 1", len(requests.Queries))
	}
	a.memory.AddResponse(evidence.Pins.Respond(requests.Queries[0], true, err))
}

func TestAnErrorIsNoAnswerAndIsRetriedEverLater(t *testing.T) {
	a := asker{now: time.Unix(1000, 0)}
	for i, seconds := range []int{1, 2, 4, 8, 16, 32, 32} {
		_, requests := a.pass("it", 0)
		a.respond(t, requests, errors.New("no route"))
		reply, requests := a.pass("it", 0)
		if reply.Answer || reply.IsAnswered() || reply.IsSettled() != (i >= 4) {
			t.Errorf("after %d errors, the reply is %+v", i+1, reply)
		}
		if wait := requests.Wake.Sub(a.now); wait != time.Duration(seconds)*time.Second || len(requests.Queries) > 0 {
			t.Errorf("after %d errors, it waits for %s with %d queries", i+1, wait, len(requests.Queries))
		}
		a.now = requests.Wake
	}
}

func TestAnAnswerCountsOnlyForItsSubject(t *testing.T) {
	a := asker{now: time.Unix(1000, 0)}
	_, first := a.pass("old", 0)
	if _, requests := a.pass("new", 0); len(requests.Queries) > 0 {
		t.Error("a second query is sent while the first is open")
	}
	a.respond(t, first, nil)
	reply, requests := a.pass("new", 0)
	if reply.Arrived {
		t.Errorf("the new subject has the reply %+v", reply)
	}
	a.respond(t, requests, nil)
	a.now = a.now.Add(time.Hour)
	if reply, requests = a.pass("new", 0); !reply.Answer || len(requests.Queries) > 0 {
		t.Errorf("an answer that stays good is %+v, with %d queries", reply, len(requests.Queries))
	}
	if reply, requests = a.pass("new", time.Minute); !reply.Answer || len(requests.Queries) != 1 {
		t.Errorf("an answer that is too old is %+v, with %d queries", reply, len(requests.Queries))
	}
}
