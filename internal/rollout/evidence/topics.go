package evidence

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// The topics. The agent's respond has a case for each.
var (
	// Renders asks how alike an Application's renders are at two lists of revisions.
	Renders = Topic[RendersQuestion, RendersAnswer]{Name: "renders"}
	// Files asks Git whether the sources read a file that differs between two inputs.
	Files = Topic[commit.Question, manifest.Likeness]{Name: "files"}
	// Pins asks whether an Application renders any object at a list of revisions.
	Pins = Topic[[]string, bool]{Name: "pins"}
	// Commits asks Git for a verdict on each commit between two inputs.
	Commits = Topic[commit.Question, []change.Verdict]{Name: "commits"}
	// Effects asks the guards about what a sync does to each object.
	Effects = Topic[guard.Sync, guard.Verdict]{Name: "effects"}
	// Health asks for the health of each object. A timeout waits for it, so it is retried at a steady pace.
	Health = Topic[struct{}, Tree]{Name: "health", retry: 5 * time.Second}
	// Causes asks the same of an idle Application, for the objects that are not Healthy.
	Causes = Topic[struct{}, Tree]{Name: "causes"}
	// Existing asks the same for the objects that exist, where the status does not say which do.
	Existing = Topic[struct{}, Tree]{Name: "existing"}
	// Cluster asks whether an Application's cluster answers.
	Cluster = Topic[ClusterQuestion, ClusterAnswer]{Name: "cluster"}
	// Windows asks which syncs Argo CD's sync windows allow, those of global projects included.
	Windows = Topic[struct{}, WindowsAnswer]{Name: "windows"}
	// Check asks an endpoint for a reading. It never has an error, since that is an inconclusive reading.
	Check = Topic[check.Request, check.Reading]{Name: "check"}
	// Generated asks which Applications a set generates. Its question is the set's Naming.
	Generated = Topic[string, Listing]{Name: "generated", retry: time.Minute}
	// Takeover asks which objects and hooks a sync would change, apart from taking them from other Applications.
	Takeover = Topic[TakeoverQuestion, []manifest.Object]{Name: "takeover"}
	// Live asks for snapshot.Inspect of a deployment, and for its snapshot to be stored.
	Live = Topic[LiveQuestion, LiveAnswer]{Name: "live"}
)

// Tree has nodes of an Application's resource tree.
type Tree = []observed.ObjectHealth

// Listing has the names of the Applications that a set generates, unless IsDenied says that the account may not ask.
type Listing struct {
	Names    map[string]bool
	IsDenied bool
}

// TakeoverQuestion has the Revisions of the sync, and those that each former owner has Deployed. TrackedAs has their names in labels.
type TakeoverQuestion struct {
	Revisions []string
	Deployed  map[observed.Name][]string
	TrackedAs []string
}

// RendersQuestion has a revision for each source, twice.
type RendersQuestion struct {
	Before, After []string
	// BeforeDigest is that of the render at Before, if it is known.
	BeforeDigest string

	// beforeInputs is the digest of the inputs that Before is of.
	beforeInputs string
}

// RendersAnswer also has the digest of the earlier render, which spares the next question that render.
type RendersAnswer struct {
	Likeness     manifest.Likeness
	BeforeDigest string
}

// ClusterQuestion carries on from the last answer.
type ClusterQuestion struct {
	// StaleVersion is the Stale of that answer.
	StaleVersion string
}

// ClusterAnswer is zero for a cluster that answers, and that Argo CD is up to date with.
type ClusterAnswer struct {
	// Silence says how the cluster has failed to answer.
	Silence string
	// Stale is set if it has answered with a newer object than Argo CD knows, to the version that Argo CD knows.
	Stale string
	// WasStale is true if the answer before this one was Stale. Memory fills it in.
	WasStale bool
}

// WindowsAnswer says which syncs may start now.
type WindowsAnswer struct{ OpenToAutomatic, OpenToManual bool }

// LiveQuestion names what to compare the cluster with.
type LiveQuestion struct {
	Deployment snapshot.Deployment
	// Urgent is true after an edit or a sync, which must not wait behind a whole fleet that asks after a restart or a commit.
	Urgent bool
}

// LiveAnswer is how the cluster and the desired render differ from the snapshot.
type LiveAnswer struct {
	snapshot.Report
	// SeparatesPinnedRefs comes with a Report that has drift. It is true if a sync that pins a ref source
	// has another cached render than the comparison of the same revisions, as on Argo CD 2.14 and 3.1.
	SeparatesPinnedRefs bool
}
