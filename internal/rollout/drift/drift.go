// Package drift tells how the cluster differs from an Application's last deployment, and plans the repairs that put
// exactly that deployment back. It writes record.Drift.
//
// A pass calls Find with the inspection, Report once it knows whether repairs are allowed, and NextRepair if the
// Application has nothing else to do.
//
// It is pure, and may import content, pending, deployment, evidence and what those do.
package drift

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/content"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// State is the package's part of the record.
type State = record.Drift

// Facts are what the steps read.
type Facts struct {
	*evidence.Facts
	Syncs      *record.Syncs
	Content    *record.Content
	Plan       *pending.Plan
	Inspection content.Inspection
	Fleet      Fleet
}

// Fleet knows the Applications of every target.
type Fleet interface {
	// Renderers returns the Applications that render an object, in any cluster.
	Renderers(object manifest.Object) []*observed.Application
}

// Memory is what the package keeps of one Application between passes. The zero value is ready for use.
type Memory struct {
	// hardRefresh is the Application's HardRefresh, and deployment its last one, as of the last pass.
	hardRefresh, deployment string
}

// Finding is what one pass has found out.
type Finding struct {
	// Unchecked is true while something keeps the agent from seeing all drift.
	Unchecked bool
	// Notes are for the status.
	Notes []string

	// repairable has the objects that could be put back.
	repairable []repairable
}

type repairable struct {
	snapshot.Drifted
	from origin
}

// reportedFields bounds the fields that a status names for one object.
const reportedFields = 5

// Find records how the cluster differs from the snapshot, and what of that can be repaired.
func Find(state State, memory *Memory, f Facts) (_ State, found Finding, needs evidence.Needs) {
	if f.Policy.Drift == nil || f.Syncs.Baseline == nil || f.Syncs.New {
		return State{}, Finding{Unchecked: f.Policy.Drift != nil && !f.Syncs.New}, nil
	}
	nothingPending, stage := f.Plan.HasSameInputs() && f.Content.Render == "", f.Inspection.Stage
	if f.Compared && nothingPending {
		state.Ahead = nil
	}
	if f.SyncsNamespaceAs(f.Syncs.Baseline.Settings) { // It is known only for as long as the spec shows it.
		state.NamespaceMetadata = f.NamespaceMetadata
	}
	state = followHardRefreshes(state, memory, f)
	watch, watchErr := evidence.KeepWatching(f.Facts, f.Inspection.Live, stage == content.NotNeeded || stage == content.Unavailable)
	needs.Add(watch, confirmComparison(f))

	switch {
	case stage == content.Inspected:
		state.Objects, found.repairable = byInspection(&state, f)
	case stage == content.Unavailable && nothingPending:
		state.Objects = byStatus(&state, f)
	}
	if stage != content.NotDue && stage != content.Awaited && len(state.Objects) == 0 {
		state.Error, state.Namespace = "", ""
	}
	limit := limitOf(watchErr, f)
	isIncomparable := f.Syncs.Attempt.HasFailed() || len(state.Ahead) > 0 || content.LacksSnapshot(f.Content, f.Syncs, f.Policy)
	found.Unchecked = limit != "" || f.Error != "" || isIncomparable
	found.Notes = list.Without([]string{limit, explainNamespace(&state, f), state.Error}, []string{""})
	state.Repairs = recentRepairs(&state, f.Now)
	return state, found, needs
}

// limitOf says what keeps the agent from seeing all drift, if anything does.
func limitOf(watchErr error, f Facts) string {
	switch {
	case !f.DeploysTo(*f.Syncs.Baseline):
		return "drift is not checked while the destination or the project is about to change"
	case f.Inspection.Stage == content.Unavailable:
		return "drift control is limited, because " + f.Inspection.Obstacle
	case watchErr != nil:
		return "drift control is limited, because " + watchErr.Error()
	case f.Content.TooLarge && !content.LacksSnapshot(f.Content, f.Syncs, f.Policy):
		return "drift control is limited and nothing is repaired, because " + snapshot.ErrTooLarge.Error() + "; divide the Application"
	}
	return ""
}

func byInspection(state *State, f Facts) (drifted []record.DriftedObject, found []repairable) {
	for _, d := range f.Inspection.Live.Answer.Drifted {
		if leavesAlone(state, d.Object, f) {
			continue
		}
		described, from := record.DriftedObject{Object: d.Object, Deleted: d.Version == "", Added: d.OnlyAdded}, nowhere
		for _, field := range d.Fields[:min(len(d.Fields), reportedFields)] {
			described.Fields = append(described.Fields, field.Pointer)
		}
		if f.Policy.Drift.Mode == rule.DriftCorrect {
			from, described.Obstacle = originOf(d, state, f)
		}
		if from != nowhere {
			found = append(found, repairable{d, from})
		}
		drifted = append(drifted, described)
	}
	return drifted, found
}

// byStatus is all that can be told without the Argo CD API: the objects that are OutOfSync with nothing pending.
// The status says nothing of added fields, so what was known of those stays.
func byStatus(state *State, f Facts) []record.DriftedObject {
	drifted := list.Where(state.Objects, func(d record.DriftedObject) bool { return d.Added && !slices.Contains(f.OutOfSync, d.Object) })
	for _, object := range f.OutOfSync {
		excluded := slices.ContainsFunc(f.Policy.Drift.Exclude, func(e rule.Exclusion) bool { return len(e.Labels) == 0 && e.Matches(object) })
		if !excluded && !leavesAlone(state, object, f) {
			drifted = append(drifted, record.DriftedObject{Object: object, Obstacle: "it cannot be compared with its snapshot at present"})
		}
	}
	return drifted
}

func leavesAlone(state *State, object manifest.Object, f Facts) bool {
	return slices.ContainsFunc(state.Ahead, object.Is) || f.OtherOwner(object) != ""
}

// Corrects reports whether the policy has drift repaired.
func Corrects(f *evidence.Facts) bool {
	return f.Policy.Drift != nil && f.Policy.Drift.Mode == rule.DriftCorrect && !f.Mode.Observes
}

// Report says what the agent does about each drifted object, with its names and fields through the Application's filter.
func Report(state *State, mayRepair bool, application *observed.Application) []status.DriftedObject {
	var shown []status.DriftedObject
	for _, d := range state.Objects {
		object := status.DriftedObject{Object: application.Filter().Object(d.Object), Action: status.DriftRepairing, Deleted: d.Deleted, Message: d.Obstacle}
		if !mayRepair || d.Obstacle != "" {
			object.Action = status.DriftReported
		} else if repairsOf(state, d.Object).Count >= quickRepairs {
			object.Action = status.DriftContested
		}
		for _, pointer := range d.Fields {
			object.Fields = append(object.Fields, application.Filter().Pointer(pointer))
		}
		shown = append(shown, object)
	}
	return shown
}
