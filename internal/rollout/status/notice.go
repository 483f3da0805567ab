package status

import "time"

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
)

// Events lists them all.
var Events = []Event{EventAwaitingApproval, EventHeld, EventFailed, EventRolledBack, EventRolledOut, EventDrifted}

// Notice is one message about a target. Argo CD's notifications controller sees only Applications, so one of them carries it.
type Notice struct {
	// ID grows within a target. The controller sends each once.
	ID int64     `json:"id,string"`
	At time.Time `json:"at"`
	// Title and Command have only fixed words and names. Detail may have anyone's text.
	Title   string `json:"title"`
	Detail  string `json:"detail"`
	Command string `json:"command"`
}

const (
	// NoticeLifetime lets a notifications controller catch up after an outage, and spares a new subscriber old news.
	NoticeLifetime = time.Hour
	// noticeTurn is how long a notice stays before the next of its event takes its place.
	noticeTurn = 5 * time.Second
)

// Notices are those that one Application carries.
type Notices map[Event]Notice

// Next returns what the Application carries from now on, and when that changes by itself. Queued has
// the target's recent notices for this Application, oldest first, whether or not they have had their turn.
func (shown Notices) Next(queued map[Event][]Notice, now time.Time) (next Notices, again time.Time) {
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
			if end := current.At.Add(noticeTurn); isShown && now.Before(end) {
				wake(end)
				break
			}
			current, isShown = notice, true
			current.At = now.UTC().Truncate(time.Second)
		}
		if end := current.At.Add(NoticeLifetime); isShown && now.Before(end) {
			next[event] = current
			wake(end)
		}
	}
	return next, again
}
