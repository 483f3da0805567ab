package upgrade

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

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

// histories has all that a release's CLI reports of each set's history.
func (f *fleet) histories(r release) map[string]any {
	f.t.Helper()
	all := map[string]any{}
	for set := range f.sets {
		var report any
		must(f.t, json.Unmarshal(f.argosync(r, "history", f.fullName(set), "--limit=0", "-o=json"), &report))
		all[set] = report
	}
	return all
}

// finalOldHistories waits until the old release's histories have some words, and have stopped changing.
// Its agent stores an entry half a second after the status that goes with it.
func (f *fleet) finalOldHistories(words ...string) (histories map[string]any) {
	f.t.Helper()
	const quiet = 3 * time.Second
	var changedAt time.Time
	sandboxtest.Eventually(f.t, func() error {
		if now := f.histories(f.old); !reflect.DeepEqual(now, histories) {
			histories, changedAt = now, time.Now()
		}
		for _, word := range words {
			if !strings.Contains(fmt.Sprint(histories), word) {
				return fmt.Errorf("the old release has no %s on record: %v", word, histories)
			}
		}
		if time.Since(changedAt) < quiet {
			return errors.New("the old release's history is still changing")
		}
		return f.journal.idleFor(quiet)
	})
	return histories
}
