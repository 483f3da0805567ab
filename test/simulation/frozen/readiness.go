package frozen

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// lack is what keeps an Application from being ready for those that wait for it.
type lack struct {
	app   *app
	needs status.Need
	// text follows the Application's name, as in "is syncing".
	text string
	next status.Step
}

// blocks completes the explanation of one that waits.
func (l *lack) blocks(wait *explanation) *explanation {
	return wait.behind(l.app, l.needs).withNext(l.next)
}

// whyNotReady returns nil for an Application that is deployed, Healthy and idle with none of the given changes pending.
func (a *app) whyNotReady(counts func(*pendingChange) bool) *lack {
	lacks := func(needs status.Need, text string) *lack { return &lack{app: a, needs: needs, text: text} }
	outstanding := where(a.changes, counts)
	switch {
	case a.unreadable() != nil:
		return lacks(status.NeedsSync, "cannot be judged")
	case a.isSyncing() && a.Operation.Unconfirmed != "":
		return &lack{a, status.NeedsSync, "waits for a confirmation to prune " + a.Operation.Unconfirmed, status.Step{Command: observed.ConfirmCommand(a.Name)}}
	case a.isSyncing() && a.suspended:
		return &lack{a, status.NeedsResuming, fmt.Sprintf("waits for %s, which is Suspended", a.awaited.Object), status.Step{Advice: observed.HowToEndSuspension}}
	case a.isSyncing():
		return lacks(status.NeedsSync, "is syncing")
	case a.record.Rollback != nil:
		return lacks(status.NeedsSync, "has yet to roll back")
	case a.Error != "":
		return lacks(status.NeedsStatus, "cannot be compared: "+a.Error)
	case a.record.Unreachable != "":
		return &lack{a, status.NeedsStatus, "cannot be seen: " + a.unreachable(), status.Step{Advice: reachAdvice}}
	case len(a.record.ToPrune) > 0:
		return lacks(status.NeedsSync, "has objects to prune")
	case !a.Compared || !a.fresh || a.mayHideChange():
		return lacks(status.NeedsStatus, "has no current status")
	case a.record.New:
		return lacks(status.NeedsSync, "is not deployed")
	case len(outstanding) > 0:
		return lacks(status.NeedsSync, "has not deployed "+summarise(outstanding))
	case a.lacksBaseline():
		return lacks(status.NeedsSync, "has no known deployment")
	case a.record.Attempt.Unfinished() && a.record.Attempt.Purpose != "":
		return lacks(status.NeedsSync, "has a sync that did not finish")
	case a.Health == rule.Suspended:
		return &lack{a, status.NeedsResuming, a.ailment(), status.Step{Advice: observed.HowToEndSuspension}}
	case a.Health != rule.Healthy:
		return lacks(status.NeedsHealth, a.ailment())
	}
	return nil
}

// ailment reads like "is Degraded, as Deployment shop/web is Degraded: ...".
func (a *app) ailment() string {
	if a.cause.Object.Name == "" {
		return fmt.Sprintf("is %s", a.Health)
	}
	return fmt.Sprintf("is %s, as %s", a.Health, a.cause)
}
