package pending

import (
	"errors"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
)

// cutUnlessReverted has the Application settle on its wave's revision without deploying it, if the desired one takes that back.
func (d *draft) cutUnlessReverted(c *Item, t Tracker) {
	switch found := d.findRevert(c, t); {
	case found.Likeness == manifest.Unknown:
		d.awaitComparison(c, found, "whether the new commit reverts the one of its wave")
		return
	case found.IsSame():
		t.Settled = t.Trying
		d.track(t.Key, t.Tracking)
	}
	d.cutAtWave(c, t)
}

// comparedPredecessors bounds how many of the commits before a wave's the desired one is compared with.
const comparedPredecessors = 2

// findRevert finds out whether the desired revision is like one from before the wave's: a lower version of a chart, or
// a commit that deploys what an earlier rollout's did, while the wave's does not.
func (d *draft) findRevert(c *Item, t Tracker) evidence.Finding {
	trying, isNone := t.Trying.Name, evidence.Finding{Likeness: manifest.Different}
	if trying == "" || trying == t.Revision || t.HasReached(t.Trying) || d.Required {
		return isNone
	}
	if !c.IsCommit() {
		desired, desiredErr := semver.NewVersion(t.Revision)
		if ofWave, err := semver.NewVersion(trying); errors.Join(err, desiredErr) == nil && desired.LessThan(ofWave) {
			return evidence.Finding{Likeness: manifest.Equal}
		}
		return isNone
	}
	rollouts := d.Ledger.History.Recent(d.Group, c.Key().Subject())
	ofWave := slices.IndexFunc(rollouts, func(r *history.Rollout) bool { return r.Key.Revision == trying })
	if ofWave < 0 {
		return isNone
	}
	finding := isNone
	for i, r := range rollouts[ofWave+1 : min(len(rollouts), ofWave+1+comparedPredecessors)] {
		if r.Key.Revision == trying || t.Runs(r.Key.Revision) {
			continue
		}
		if found := d.compare(d.pairWith(fmt.Sprint("earlier commit ", i), c, r.Key.Revision)); found.IsSame() || found.Likeness == manifest.Unknown && !finding.IsSame() {
			finding = found
		}
	}
	if !finding.IsSame() {
		return finding
	}
	switch kept := d.compare(d.pairWith("the commit of its wave", c, trying)); {
	case kept.Likeness == manifest.Unknown:
		return kept
	case kept.IsSame():
		return isNone
	}
	return finding
}
