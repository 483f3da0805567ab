package waves

import (
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// AwaitFreeze returns nil unless one covers the Application's wave now.
func AwaitFreeze(f *evidence.Facts) *explain.Why {
	for _, freeze := range f.Policy.Freezes {
		if until := freeze.Until.Value(); freeze.InForce(f.Now) && freeze.Covers(f.WaveName) {
			text := strings.TrimSuffix(fmt.Sprintf("freeze %q lasts until %s: %s", freeze.Name, record.FormatTime(until), problem.OneLine(freeze.Reason)), ": ")
			return explain.Because(status.Frozen, "%s", text).Needing(evidence.WakeAt(until)).
				WithNext(status.Run("argosync release %s --through-freeze --reason WHY", f.Target.Name).After("for an urgent fix,"))
		}
	}
	return nil
}
