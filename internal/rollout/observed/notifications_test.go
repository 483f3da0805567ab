package observed_test

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func TestSubscriptionsAndDeliveriesOfNoticesAreRead(t *testing.T) {
	application := observed.ApplicationOf(document.Document{"metadata": map[string]any{"annotations": map[string]any{
		"notifications.argoproj.io/subscribe.on-argosync-held.slack":     "a; b;",
		"notifications.argoproj.io/subscribe.on-argosync-failed.hook":    "",
		"notifications.argoproj.io/subscribe.on-argosync-deployed.slack": "a",
		"notifications.argoproj.io/subscribe.on-deployed.slack":          "a",
		"notifications.argoproj.io/subscribe.slack":                      "a",
		"notifications.argoproj.io/subscriptions":                        "[{trigger: [on-argosync-drifted, on-created], destinations: [{service: mail, recipients: [c]}]}]",
		"notifications.argoproj.io/subscriptions.broken":                 "on-argosync-held: [",
		"notified.notifications.argoproj.io": `{
			"1798585019000:mine:[0].h4sh:hook:": 1, "1798585019001:team-a:on-argosync-held:[0].h4sh:slack:a": 2,
			"on-argosync-held:[1].h4sh:slack:a:[0].b:c": 3, "team-a:on-argosync-failed:[0].h4sh:hook:": 4,
			"1.0.0:on-deployed:[0].h4sh:slack:a": 5, "on-argosync-deployed:[2].h4sh:slack:a": 6, "nonsense": 7}`,
	}}})
	const subscriptions = "[{on-argosync-drifted mail:c} {on-argosync-failed hook:} {on-argosync-held slack:a} {on-argosync-held slack:b}]"
	if got := fmt.Sprint(application.Subscriptions); got != subscriptions {
		t.Errorf("the subscriptions are %s", got)
	}
	const deliveries = "[{{mine hook:} 0 1798585019000 1} {{on-argosync-held slack:a} 0 1798585019001 2} " +
		"{{on-argosync-held slack:a:[0].b:c} 1 0 3} {{on-argosync-failed hook:} 0 0 4}]"
	if got := fmt.Sprint(application.Deliveries); got != deliveries {
		t.Errorf("the deliveries are %s", got)
	}
}
