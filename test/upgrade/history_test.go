package upgrade

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

// awaitHistory waits until each set has these rollouts on record, and no others.
func (f *fleet) awaitHistory(want map[string]string) {
	f.t.Helper()
	sandboxtest.Eventually(f.t, func() error {
		for set, rollouts := range want {
			var report struct {
				Rollouts []struct {
					Changes []string
					Outcome string
				}
			}
			must(f.t, json.Unmarshal(f.argosync(f.current, "history", f.fullName(set), "-o", "json"), &report))
			if got := strings.Trim(fmt.Sprint(report.Rollouts), "[]"); got != rollouts {
				return fmt.Errorf("the history of %s has %q, want %q", set, got, rollouts)
			}
		}
		return nil
	})
}
