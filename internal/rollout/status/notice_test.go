package status_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func heldTo(destination string) observed.Subscription {
	return observed.Subscription{Trigger: status.EventHeld.Trigger(), Destination: destination}
}

func TestNoticeStaysUntilItIsDelivered(t *testing.T) {
	chat, mail := heldTo("chat:"), heldTo("mail:")
	noted := func(s observed.Subscription, condition int) observed.Delivery {
		return observed.Delivery{Subscription: s, Condition: condition, At: noon.Unix()}
	}
	type notes = []observed.Delivery
	both := []observed.Subscription{chat, mail}
	for name, c := range map[string]struct {
		subscriptions []observed.Subscription
		notes         notes
		at, again     time.Duration
		id            int64
		turn          int
		isMissed      bool
	}{
		"nobody has it":                   {both, nil, 50 * time.Minute, time.Hour, 1, 0, false},
		"nobody is known":                 {nil, nil, 50 * time.Minute, time.Hour, 1, 0, false},
		"the note is of the one before":   {nil, notes{noted(chat, 1)}, 50 * time.Minute, time.Hour, 1, 0, false},
		"all have it":                     {both, notes{noted(chat, 0), noted(mail, 0)}, time.Minute, 61 * time.Minute, 2, 1, false},
		"an unknown subscriber has it":    {nil, notes{noted(chat, 0)}, time.Minute, 61 * time.Minute, 2, 1, false},
		"a trigger with oncePer has it":   {both[:1], notes{{Subscription: chat, Notice: 1}}, time.Minute, 61 * time.Minute, 2, 0, false},
		"one receiver is down":            {both, notes{noted(chat, 0)}, 5 * time.Minute, 6 * time.Minute, 1, 0, false},
		"one receiver stays down":         {both, notes{noted(chat, 0)}, 6 * time.Minute, 66 * time.Minute, 2, 1, true},
		"every receiver stays down":       {both, nil, time.Hour, 2 * time.Hour, 2, 0, true},
		"the next is out of date as well": {both, nil, 61 * time.Minute, 0, 0, 0, false},
	} {
		first := status.Notice{ID: 1, At: noon, Title: "the first"}
		queued := map[status.Event][]status.Notice{status.EventHeld: {first, {ID: 2, At: noon.Add(time.Minute)}}}
		next, again := status.Notices{status.EventHeld: first}.Next(queued, status.Audience{Subscriptions: c.subscriptions, Deliveries: c.notes}, noon.Add(c.at))
		got := next[status.EventHeld]
		if got.ID != c.id || got.Turn != c.turn || strings.Contains(got.Detail, "the first") != c.isMissed ||
			again.IsZero() != (c.again == 0) || c.again != 0 && again.Sub(noon) != c.again {
			t.Errorf("%s: it shows %+v until %s", name, got, again)
		}
	}
}

// notifier does what Argo CD's notifications controller does with the two conditions of a trigger.
type notifier struct {
	notes    []observed.Delivery
	received map[string][]int64
}

func (n *notifier) process(shown status.Notices, subscriptions []observed.Subscription, isUp func() bool, now time.Time) {
	notice, isShown := shown[status.EventHeld]
	n.notes = slices.DeleteFunc(n.notes, func(d observed.Delivery) bool {
		return slices.Contains(subscriptions, d.Subscription) && (!isShown || d.Condition != notice.Turn)
	})
	for _, s := range subscriptions {
		if isShown && !slices.ContainsFunc(n.notes, func(d observed.Delivery) bool { return d.Subscription == s }) && isUp() {
			n.received[s.Destination] = append(n.received[s.Destination], notice.ID)
			n.notes = append(n.notes, observed.Delivery{Subscription: s, Condition: notice.Turn, At: now.Unix()})
		}
	}
}

func TestEachNoticeArrivesOnceAndInOrderThroughOutages(t *testing.T) {
	seeded.Run(t, 200, func(r *rand.Rand) {
		subscriptions := []observed.Subscription{heldTo("chat:"), heldTo("mail:")}
		known := subscriptions
		if r.IntN(3) == 0 { // The only subscription is in the controller's settings.
			subscriptions, known = subscriptions[:1], nil
		}
		skew := time.Duration(r.IntN(1200)-600) * time.Second
		removed := observed.Delivery{Subscription: heldTo("removed:"), Condition: r.IntN(2), At: noon.Add(skew).Unix()}
		n := &notifier{notes: []observed.Delivery{removed}[:r.IntN(2)], received: map[string][]int64{}}
		var shown status.Notices
		var queue []status.Notice
		var want []int64
		const troubled, seconds = 240, 300
		for second := 1; second < seconds; second++ {
			now, isCalm := noon.Add(time.Duration(second)*time.Second), second > troubled
			if !isCalm && r.IntN(20) == 0 {
				queue, want = append(queue, status.Notice{ID: int64(second), At: now}), append(want, int64(second))
			}
			queued := map[status.Event][]status.Notice{status.EventHeld: queue}
			if !isCalm && r.IntN(4) == 0 {
				queued = nil // The agent has just restarted.
			}
			shown, _ = shown.Next(queued, status.Audience{Subscriptions: known, Deliveries: n.notes}, now)
			if isCalm || r.IntN(5) == 0 {
				n.process(shown, subscriptions, func() bool { return isCalm || r.IntN(3) == 0 }, now.Add(skew))
			}
		}
		for _, s := range subscriptions {
			if got := n.received[s.Destination]; !slices.Equal(got, want) {
				t.Errorf("%s has got %v, want %v", s.Destination, got, want)
			}
		}
	})
}
