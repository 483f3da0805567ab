package agent

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// outbox takes the notices that a history has stored to the pass that writes them into statuses.
// After a restart, the first look at each history fills it again.
type outbox struct {
	// filled is told of a target that has a new notice.
	filled func(observed.Ref)

	mu      sync.Mutex
	notices map[observed.Ref][]history.Notice
}

func newOutbox(filled func(observed.Ref)) *outbox {
	return &outbox{filled: filled, notices: map[observed.Ref][]history.Notice{}}
}

func (o *outbox) put(target observed.Ref, notices []history.Notice) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if slices.EqualFunc(o.notices[target], notices, func(a, b history.Notice) bool { return a.ID == b.ID }) {
		return
	}
	if o.notices[target] = notices; len(notices) == 0 {
		delete(o.notices, target)
	}
	o.filled(target)
}

// byApplication also forgets a target's notices once the last is out of date.
func (o *outbox) byApplication(target observed.Ref, now time.Time) map[string]map[status.Event][]status.Notice {
	o.mu.Lock()
	defer o.mu.Unlock()
	notices := o.notices[target]
	if len(notices) == 0 || now.Sub(notices[len(notices)-1].At) >= status.NoticeLifetime {
		delete(o.notices, target)
		return nil
	}
	queued := map[string]map[status.Event][]status.Notice{}
	for _, n := range notices {
		if queued[n.Application] == nil {
			queued[n.Application] = map[status.Event][]status.Notice{}
		}
		queued[n.Application][n.Event] = append(queued[n.Application][n.Event], n.Notice)
	}
	return queued
}

// addNotices gives each status the notices that its Application carries.
func (c *controller) addNotices(target cache.View, decisions []decide.Decision, now time.Time) {
	queued := c.history.outbox.byApplication(target.Ref, now)
	for i, d := range decisions {
		// Few Applications carry any, and to parse every status would slow each pass.
		if queued[d.Application.Name.Name] == nil && !strings.Contains(d.Application.StatusText, `"notices"`) {
			continue
		}
		shown, _ := status.Parse(d.Application.StatusText)
		audience := status.Audience{Subscriptions: target.SubscriptionsOf(d.Application), Deliveries: d.Application.Deliveries}
		next, again := shown.Notices.Next(queued[d.Application.Name.Name], audience, now)
		if decisions[i].Status.Notices = next; !again.IsZero() {
			c.queue.AddAfter(target.Ref, again.Sub(now))
		}
	}
}
