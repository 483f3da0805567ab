package frozen

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// origin is where a repair gets an object's content from. No repair renders the baseline's revisions:
// nothing can show what Argo CD would make of them now.
type origin int

const (
	nowhere origin = iota
	// fromRender is the render of Argo CD's last comparison, which has been seen to have the object as it was deployed.
	// It is the second choice, since Argo CD can replace it at any moment.
	fromRender
	// fromSnapshot sends the manifests along. Argo CD compares with those until the operation's result is replaced.
	fromSnapshot
)

const (
	// maxRepairBytes bounds the manifests of one repair, since the Application has to hold them twice.
	maxRepairBytes = 256 << 10
	// renderLasts is how long a render counts as unchanged after an object was last Synced. Its cache entry can expire unseen.
	renderLasts = time.Minute
)

// hazards has the cause that a status gives for each.
var hazards = map[snapshot.Hazard]string{
	snapshot.Recreates: "to apply it again, Argo CD would delete it; put it back by hand, or sync it in Argo CD",
	snapshot.Cascades:  "putting it back could make a controller delete objects; put it back by hand, or sync it in Argo CD",
	snapshot.RunsAgain: "a repair would run it again; sync it in Argo CD if it should run",
	snapshot.KeepsList: "Argo CD cannot sync a custom resource's list while a field of its items is ignored; put it back by hand",
}

// originOf returns where the content that was deployed can be had, or why it cannot.
func (u update) originOf(d snapshot.Drifted) (origin, string) {
	if obstacle := u.obstacleTo(d); obstacle != "" {
		return nowhere, obstacle
	}
	doubt := u.doubtAboutRender(d)
	var snapshotLacks string
	switch {
	case d.IsSecret():
		snapshotLacks = "no Secret's data is stored"
	case u.AutoSync:
		snapshotLacks = "auto-sync would act on a repair from the snapshot"
	case d.Bytes > maxRepairBytes:
		snapshotLacks = fmt.Sprintf("a repair from the snapshot carries at most %d KiB", maxRepairBytes>>10)
	}
	switch {
	// A project that requires signatures refuses manifests, so after a failure the render is tried.
	case doubt == "" && (snapshotLacks != "" || u.record.Drift.Error != ""):
		return fromRender, ""
	case snapshotLacks == "":
		return fromSnapshot, ""
	}
	return nowhere, doubt + ", and " + snapshotLacks + "; put it back by hand, or sync it in Argo CD"
}

func (u update) obstacleTo(d snapshot.Drifted) string {
	switch {
	case d.OnlyAdded:
		return "a person has added to it, and the agent starts no repair for that; remove the fields by hand, or add them to the manifests"
	case d.Hazard != snapshot.NoHazard:
		return hazards[d.Hazard]
	case u.record.Content.TooLarge:
		return "the Application is too large for a snapshot"
	case d.Unproven:
		return "it was changed before its snapshot was taken, so what was deployed is not known; sync it in Argo CD"
	case !u.Desired.Settings.StillIgnores(u.record.Baseline.Settings):
		return "a pending change ignores fewer fields, and a repair would ship that; sync the Application in Argo CD"
	case d.Unseen:
		if other := u.otherRenderer(d.Object); other != "" {
			return "Application " + other + " now renders it"
		}
	}
	return ""
}

// otherRenderer finds an Application that may have taken over an object which this one no longer tracks.
func (u update) otherRenderer(object manifest.Object) string {
	for _, other := range u.pass.Fleet.Renderers(object) {
		if other.Name != u.Name && mayBeOneCluster(other.Desired.Destination, u.Desired.Destination) {
			return other.Name.From(u.Name.Namespace)
		}
	}
	return ""
}

// mayBeOneCluster cannot tell a cluster that is given by name from one that is given by URL.
func mayBeOneCluster(a, b change.Destination) bool {
	return (a.Server == "" || b.Server == "" || a.Server == b.Server) && (a.Name == "" || b.Name == "" || a.Name == b.Name)
}
