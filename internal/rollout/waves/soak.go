package waves

import (
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// During a soak, its clusters are asked ten times whether they answer, within these limits.
const (
	minClusterInterval = 2 * time.Second
	maxClusterInterval = 30 * time.Second
)

// Soak is that of one wave and one class. It is zero where there is none.
type Soak struct {
	wave   string
	length time.Duration
	until  time.Time
	// last is the member that was the last to turn Healthy with the class's changes.
	last *Member
}

// with returns the soak as one more member leaves it.
func (s Soak) with(m *Member, class *rule.RolloutClass) Soak {
	settings := m.WaveOf(class)
	if settings.Soak == "" {
		return s
	}
	length := settings.Soak.Value()
	if until := m.Results.SoakStart(class.Name).Add(length); length > 0 && (s.last == nil || until.After(s.until)) {
		return Soak{settings.Name, length, until, m}
	}
	return s
}

// AwaitSoak returns nil once the wave has been Healthy for as long as its soak says.
func (w *Wave) AwaitSoak() *explain.Why {
	soak, last := w.Soak, w.Soak.last
	if last == nil || !last.Now.Before(soak.until) {
		return nil
	}
	wait := explain.Because(status.Soaking, "wave %s soaks until %s", soak.wave, record.FormatTime(soak.until)).Needing(evidence.WakeAt(soak.until))
	wait.Soak = &status.Soak{Wave: soak.wave, Until: soak.until.UTC().Truncate(time.Second)}
	if why := last.Results.SoakBreak; why != "" {
		wait = wait.Noting(fmt.Sprintf("it has started again, because %s %s", last.ShortName(), why))
	}
	if last.Mode.Offline {
		return wait.Noting("a cluster that stops answering goes unnoticed, because " + evidence.NoAccount)
	}
	return wait.Needing(w.Demand(evidence.Demand{AskEvery: min(max(soak.length/10, minClusterInterval), maxClusterInterval)}))
}

// AwaitSoaksOfUpgrades returns nil once the waves before a change have soaked under every class, if they have had more than first deployments.
func (s *Survey) AwaitSoaksOfUpgrades(m *Member, c *pending.Item) *explain.Why {
	hasUpgraded := func(other *Member) bool { return !other.Syncs.Attempt.IsCreation() }
	for _, class := range s.classes {
		for _, w := range s.Before(m, c, class) {
			if wait := w.AwaitSoak(); wait != nil && slices.ContainsFunc(w.Members, hasUpgraded) {
				return wait
			}
		}
	}
	return nil
}
