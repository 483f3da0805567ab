package status

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Event is something that people want to hear of. Each has a trigger in deploy/notifications.yaml.
type Event string

// The events.
const (
	EventAwaitingApproval Event = "awaiting-approval"
	EventHeld             Event = "held"
	EventFailed           Event = "failed"
	EventRolledBack       Event = "rolled-back"
	EventRolledOut        Event = "rolled-out"
	EventDrifted          Event = "drifted"
	EventRemoving         Event = "removing"
)

// Events lists them all.
var Events = []Event{EventAwaitingApproval, EventHeld, EventFailed, EventRolledBack, EventRolledOut, EventDrifted, EventRemoving}

// Trigger returns the name of the event's trigger.
func (e Event) Trigger() string { return observed.TriggerPrefix + string(e) }

// Notice is one message about a target. Argo CD's notifications controller sees only Applications, so one of them carries it.
//
// That controller notes a message with oncePer as sent even if the receiver is down. Without oncePer it tries again, but
// sends only when a condition turns true. So each trigger has two conditions, and successive notices take turns at them.
// A notice keeps its turn until the controller has noted its delivery.
type Notice struct {
	// ID grows within a target. A receiver can tell a repeat by it.
	ID int64     `json:"id,string"`
	At time.Time `json:"at"`
	// Title and Command have only fixed words and names. Detail may have anyone's text.
	Title   string `json:"title"`
	Detail  string `json:"detail"`
	Command string `json:"command"`
	// About names the Application where it has happened, if another one carries the notice.
	About string `json:"about,omitempty"`
	// Turn is the condition that fires for it, 0 or 1.
	Turn int `json:"turn,omitempty"`
	// After is the time of the newest note that this condition already had. The controller leaves those of a removed subscription behind.
	After int64 `json:"after,omitempty"`
}

const (
	// NoticeLifetime is how long a delivery is tried. It spares a new subscriber old news, and keeps
	// a receiver that is gone for good from taking all the time of the controller's one worker.
	NoticeLifetime = time.Hour
	// noticePatience is how long a receiver that is down can keep the next notice from those that work.
	noticePatience = 5 * time.Minute
)

// Notices are those that one Application carries.
type Notices map[Event]Notice

// Audience is what is known of who should get the notices of one Application, and who has.
type Audience struct {
	Subscriptions []observed.Subscription
	Deliveries    []observed.Delivery
}

// Next returns what the Application carries from now on, and when that changes by itself. Queued has
// the target's recent notices for this Application, oldest first, whether or not they have had their turn.
func (shown Notices) Next(queued map[Event][]Notice, audience Audience, now time.Time) (next Notices, again time.Time) {
	wake := func(at time.Time) {
		if again.IsZero() || at.Before(again) {
			again = at
		}
	}
	next = Notices{}
	for _, event := range Events {
		current, isShown := shown[event]
		for _, notice := range queued[event] {
			if notice.ID <= current.ID || now.Sub(notice.At) >= NoticeLifetime {
				continue
			}
			if someHave, allHave := audience.has(event, current); isShown && !allHave {
				end := current.At.Add(NoticeLifetime)
				if someHave {
					end = slices.MaxFunc([]time.Time{current.At, notice.At}, time.Time.Compare).Add(noticePatience)
				}
				if now.Before(end) {
					wake(end)
					break
				}
				if someHave || event.HasSubscriber(audience.Subscriptions) {
					notice.Detail += ". An earlier message has not reached every subscriber: " + current.Title
				}
			}
			notice.At = now.UTC().Truncate(time.Second)
			notice.Turn, notice.After = audience.freeTurn(event)
			current, isShown = notice, true
		}
		if end := current.At.Add(NoticeLifetime); isShown && now.Before(end) {
			next[event] = current
			wake(end)
		}
	}
	return next, again
}

// HasSubscriber reports whether any of the subscriptions is to the event.
func (e Event) HasSubscriber(subscriptions []observed.Subscription) bool {
	trigger := e.Trigger()
	return slices.ContainsFunc(subscriptions, func(s observed.Subscription) bool { return s.Trigger == trigger })
}

// has reports whether the notice has been delivered anywhere, and if so, whether to every known subscriber.
func (a Audience) has(event Event, notice Notice) (some, all bool) {
	var reached []observed.Subscription
	for _, d := range a.Deliveries {
		isOfTurn := d.Notice == 0 && d.Trigger == event.Trigger() && d.Condition == notice.Turn && d.At > notice.After
		if isOfTurn || d.Notice != 0 && d.Notice == notice.ID {
			reached = append(reached, d.Subscription)
		}
	}
	isMissed := func(s observed.Subscription) bool {
		return s.Trigger == event.Trigger() && !slices.Contains(reached, s)
	}
	return len(reached) > 0, len(reached) > 0 && !slices.ContainsFunc(a.Subscriptions, isMissed)
}

// freeTurn returns the condition that did not fire last, and the time of its newest note. The controller
// has taken that condition's notes off, but for those of removed subscriptions.
func (a Audience) freeTurn(event Event) (turn int, after int64) {
	var newest [2]int64
	for _, d := range a.Deliveries {
		if d.Notice == 0 && d.Trigger == event.Trigger() && d.Condition < len(newest) {
			newest[d.Condition] = max(newest[d.Condition], d.At)
		}
	}
	if newest[0] > newest[1] {
		return 1, newest[1]
	}
	return 0, newest[0]
}
