package waves

import (
	"fmt"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
)

// That no member of a wave has a change pending shows that the wave has passed it only while the wave is whole, and its set
// keeps every member current. Otherwise it takes a member that has really deployed the change.

// proofOf lists the names under which a member's deployments would show a change.
func proofOf(c *pending.Item) []string { return append(c.Marks(), nameInProof(c.RolloutKey())) }

// nameInProof goes by the key alone, but for inline settings, of which two edits can share one.
func nameInProof(key change.Key) string {
	if key.Part == change.Inline {
		return ""
	}
	return fmt.Sprint(key)
}

// proof lists what the member has deployed, and what it has at least heard of.
func (m *Member) proof() (deployed, heard []string) {
	if m.Syncs.Baseline != nil {
		deployed = m.Syncs.Baseline.Marks()
	}
	changes := m.Results.Rollouts
	if m.Syncs.RunsBaseline() {
		changes = slices.Concat(changes, m.Syncs.Attempt.Changes)
	}
	for _, c := range changes {
		deployed = append(append(deployed, c.Marks...), nameInProof(c.Key))
	}
	return deployed, slices.Concat(deployed, m.Desired.Marks())
}

func (w *Wave) countProof() {
	if w.deployed != nil {
		return
	}
	w.deployed, w.heard = map[string]int{}, map[string]int{}
	count := func(counts map[string]int, names []string) {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if name != "" {
				counts[name]++
			}
		}
	}
	for _, m := range w.Members {
		deployed, heard := m.proof()
		count(w.deployed, deployed)
		count(w.heard, heard)
	}
}

// HasDeployed reports whether a member that counts has deployed a change. Any has had its first deployment.
func (w *Wave) HasDeployed(c *pending.Item) bool {
	if c.Key() == change.CreateKey {
		return len(w.Members) > 0
	}
	w.countProof()
	return slices.ContainsFunc(proofOf(c), func(name string) bool { return w.deployed[name] > 0 })
}

// HasHeardOf reports whether the wave has members, and each that counts has deployed a change or desires it.
func (w *Wave) HasHeardOf(c *pending.Item) bool {
	if len(w.Members) == 0 || c.Key() == change.CreateKey {
		return len(w.Members)+len(w.Behind) > 0
	}
	w.countProof()
	return slices.ContainsFunc(proofOf(c), func(name string) bool { return w.heard[name] == len(w.Members) })
}

// IsProven reports whether the Application runs a good deployment, and has soaked with it.
func (m *Member) IsProven() bool {
	if m.Unreadable || !m.Syncs.RunsBaseline() || !m.Results.IsGood || m.Results.HealthySince.IsZero() || m.Results.Rollback != nil {
		return false
	}
	for i := range m.Policy.Classes {
		class := &m.Policy.Classes[i]
		if soak := m.WaveOf(class).Soak; soak != "" && m.Now.Before(m.Results.SoakStart(class.Name).Add(soak.Value())) {
			return false
		}
	}
	return !m.Past().IsStopped(*m.Syncs.Baseline)
}

// Place is one wave of one group.
type Place struct {
	Group string
	Wave  int
}

// ByPlace lists the members of each wave. It leaves out those that are left behind, unless all are.
func (t *Target) ByPlace() map[Place][]*Member {
	counted, behind := map[Place][]*Member{}, map[Place][]*Member{}
	for _, m := range t.Members {
		switch {
		case !m.IsPlaced():
		case m.IsLeftBehind():
			behind[placeOf(m)] = append(behind[placeOf(m)], m)
		default:
			counted[placeOf(m)] = append(counted[placeOf(m)], m)
		}
	}
	maps.Copy(behind, counted)
	return behind
}

// LastGood returns the last good deployment, or else the baseline of an Application that has never had one.
func (m *Member) LastGood() (_ change.Inputs, isKnown bool) {
	if m.Unreadable || m.Syncs.Baseline == nil {
		return change.Inputs{}, false
	}
	for good := range m.Past().Good() {
		return good, true
	}
	return *m.Syncs.Baseline, true
}

// RanInItsWave is false from a move to another wave until the Application's first deployment there.
func (m *Member) RanInItsWave() bool {
	return m.Syncs.Wave == "" || m.Ledger.PresentName(m.Syncs.Wave) == m.WaveName
}

// IsFromEarlierWave reports whether the Application last deployed in one, so that it may run what its own has not been handed.
// A wave that no longer exists may have been earlier.
func (m *Member) IsFromEarlierWave() bool {
	return m.WaveName != "" && !m.RanInItsWave() && m.Policy.WaveNamed(m.Ledger.PresentName(m.Syncs.Wave)) < m.Wave()
}
