package agent

import (
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// noticesOf sorts those that a ledger, which may be nil, has stored by the Application that carries them.
func noticesOf(stored *ledger.Ledger, now time.Time) map[string]map[status.Event][]status.Notice {
	if stored == nil {
		return nil
	}
	queued := map[string]map[status.Event][]status.Notice{}
	for _, n := range stored.History.RecentNotices(now) {
		if queued[n.Application] == nil {
			queued[n.Application] = map[status.Event][]status.Notice{}
		}
		queued[n.Application][n.Event] = append(queued[n.Application][n.Event], n.Notice)
	}
	return queued
}

// addNotices gives each status the notices that its Application carries.
func (c *controller) addNotices(target cache.View, decisions []decide.Decision, now time.Time) {
	queued := noticesOf(target.Ledger, now)
	for i, d := range decisions {
		// Few Applications carry any, and to parse every status would slow each pass.
		if queued[d.Application.Name.Name] == nil && !strings.Contains(d.Application.StatusText, `"notices"`) {
			continue
		}
		shown, _ := status.Parse(d.Application.StatusText)
		audience := status.Audience{Subscriptions: d.Application.SubscriptionsWith(target.Subscriptions), Deliveries: d.Application.Deliveries}
		next, again := shown.Notices.Next(queued[d.Application.Name.Name], audience, now)
		if decisions[i].Status.Notices = next; !again.IsZero() {
			c.queue.AddAfter(target.Ref, again.Sub(now))
		}
	}
}
