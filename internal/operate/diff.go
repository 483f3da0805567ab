package operate

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// DiffReport is what is pending for an Application, or how it has drifted.
type DiffReport struct {
	Version     int                    `json:"version"`
	Namespace   string                 `json:"namespace"`
	Application string                 `json:"application"`
	Pending     []status.PendingChange `json:"pending,omitempty"`
	Objects     []ObjectDiff           `json:"objects"`
	// LacksBaseline is true if nothing says what was deployed. The Objects are then all that a sync would change.
	LacksBaseline bool `json:"unknownBaseline,omitempty"`
	// Note says why objects or fields are missing.
	Note string `json:"note,omitempty"`
}

// The values of ObjectDiff.Change.
const (
	ObjectAdded   = "added"
	ObjectRemoved = "removed"
	ObjectChanged = "changed"
)

// ObjectDiff is how one object differs.
type ObjectDiff struct {
	manifest.Object
	Change string `json:"change"`
	// Fields is empty for a changed object whose fields cannot be known.
	Fields []manifest.Field `json:"fields,omitempty"`
	// Message says why drift is not repaired.
	Message string `json:"message,omitempty"`
}

// ReadResources gets an Application's objects from the Argo CD API. If it fails, a report says why it has no fields.
type ReadResources func(context.Context, observed.Name) (iter.Seq[manifest.Resource], error)

// DiffOptions say how to get the fields of a report.
type DiffOptions struct {
	Read ReadResources
	// ShowValues shows what may come from inline values too. A Secret's values stay masked.
	ShowValues bool
}

func (o DiffOptions) filterFor(member decide.Member) *conceal.Filter {
	switch baseline := member.Record.Baseline; {
	case o.ShowValues:
		return nil
	case baseline != nil:
		return member.Filter().With(baseline.Sources)
	}
	return member.Filter()
}

// DiffPending lists an Application's pending changes, and the fields that a person's sync would change.
// With none pending, it lists the objects that are not pruned.
func (s *Session) DiffPending(ctx context.Context, scope Scope, options DiffOptions) (DiffReport, error) {
	member, current, err := reportedApplication(scope)
	if err != nil {
		return DiffReport{}, err
	}
	report := newDiffReport(member.Name)
	report.Pending = current.Pending
	switch removal := removalOf(member); {
	case removal != nil:
		return report.ofRemoval(removal.Effect), nil
	case member.Error != "":
		report.Note = "Argo CD cannot compare it: " + member.Error
		return report, nil
	case len(current.Pending) > 0:
	case current.Reason == status.UnknownBaseline:
		report.LacksBaseline = true
	case member.Record.Baseline != nil && !isDeployed(member, scope):
		report.Note = "The agent has yet to judge what is new in it. If that lasts, check with 'argosync status' that the agent runs."
		return report, nil
	default:
		return report.withLeftovers(member).through(options.filterFor(member)), nil
	}
	resources, err := options.Read(ctx, member.Name)
	if err != nil {
		return report.withoutFields(err), nil
	}
	for resource := range resources {
		if diff, differs := pendingDiff(resource); differs {
			report.Objects = append(report.Objects, diff)
		}
	}
	return report.through(options.filterFor(member)), nil
}

// IsRemoval reports whether the objects are those that go with the Application.
func (r DiffReport) IsRemoval() bool {
	return len(r.Pending) == 1 && r.Pending[0].Key == change.RemoveKey
}

// ofRemoval lists the objects that go with the Application.
func (r DiffReport) ofRemoval(effect record.Effect) DiffReport {
	for _, object := range effect.Objects {
		r.Objects = append(r.Objects, ObjectDiff{Object: object, Change: ObjectRemoved})
	}
	if len(r.Objects) < effect.Count || len(r.Objects) == 0 {
		r.Note = "Its removal deletes " + effect.Describe() + "."
	}
	return r
}

// DiffDrift shows how an Application's objects differ from its last deployment.
func (s *Session) DiffDrift(ctx context.Context, scope Scope, options DiffOptions) (DiffReport, error) {
	member, current, err := reportedApplication(scope)
	if err != nil {
		return DiffReport{}, err
	}
	if scope.Policy == nil || scope.Policy.Drift == nil {
		return DiffReport{}, fmt.Errorf("the agent does not look for drift in %s: add a drift policy to its rules", scope.Ref)
	}
	report := newDiffReport(member.Name)
	if current.DriftUnchecked {
		report.Note = "The agent cannot check for drift at present, so there may be more: see 'argosync status'."
	}
	if len(current.Drift) == 0 {
		return report, nil
	}
	found, err := s.inspect(ctx, member, scope.Policy.Drift, options.Read)
	if report.Objects = driftDiffs(current.Drift, found); err != nil {
		return report.withoutFields(err), nil
	}
	return report.through(options.filterFor(member)), nil
}

func reportedApplication(scope Scope) (decide.Member, status.Status, error) {
	members := scope.members()
	if len(members) == 0 {
		return decide.Member{}, status.Status{}, fmt.Errorf("%s is left over from an earlier set of the same name: delete it, or wait for the set to adopt it", scope.Named)
	}
	current, reported := status.Current(members[0].Application, scope.PolicyDigest)
	if !reported {
		return decide.Member{}, status.Status{}, fmt.Errorf("the agent has not reported on %s: check with 'argosync status' that it runs", scope.Named)
	}
	return members[0], current, nil
}

func newDiffReport(name observed.Name) DiffReport {
	return DiffReport{Version: ReportVersion, Namespace: name.Namespace, Application: name.Name, Objects: []ObjectDiff{}}
}

func (r DiffReport) through(filter *conceal.Filter) DiffReport {
	hides := false
	for i, o := range r.Objects {
		r.Objects[i].Object, r.Objects[i].Fields = filter.Object(o.Object), filter.Fields(o.Fields)
		hides = hides || conceal.HasHidden(r.Objects[i].Object, r.Objects[i].Fields)
	}
	if hides {
		r.Note = strings.TrimSpace(r.Note + " " + conceal.Legend)
	}
	return r
}

// withLeftovers lists the live objects that the Application no longer renders.
func (r DiffReport) withLeftovers(member decide.Member) DiffReport {
	for _, object := range member.LeftOver {
		r.Objects = append(r.Objects, ObjectDiff{Object: object, Change: ObjectRemoved})
		if slices.ContainsFunc(member.Record.Guards.Kept, object.Is) {
			r.Note = fmt.Sprintf("A guard keeps objects from being pruned. To see why, run: argosync release %s --dry-run", member.Name)
		}
	}
	return r
}

func (r DiffReport) withoutFields(cause error) DiffReport {
	r.Note = "Fields are not shown: " + cause.Error()
	return r
}

// inspect compares the live objects with the snapshot as the agent does, which gives the values that a status leaves out.
func (s *Session) inspect(ctx context.Context, member decide.Member, drift *rule.DriftPolicy, read ReadResources) ([]snapshot.Drifted, error) {
	resources, err := read(ctx, member.Name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := store.In(s.cluster).LoadSnapshot(ctx, member.Name)
	if err != nil {
		return nil, err
	}
	_, report := snapshot.Inspect(stored.Snapshot, snapshot.Deployment{Key: member.Record.Deployment, Drift: drift}, resources)
	return report.Drifted, nil
}

// driftDiffs finds each reported object again, though a status may hide its name.
func driftDiffs(reported []status.DriftedObject, found []snapshot.Drifted) []ObjectDiff {
	var diffs []ObjectDiff
	for _, drifted := range reported {
		diff := ObjectDiff{Object: drifted.Object, Change: ObjectChanged, Message: drifted.Message}
		i := slices.IndexFunc(found, func(d snapshot.Drifted) bool { return d.Object == drifted.Object })
		if i < 0 {
			i = slices.IndexFunc(found, func(d snapshot.Drifted) bool {
				isReportedByName := slices.ContainsFunc(reported, func(other status.DriftedObject) bool { return other.Object == d.Object })
				return conceal.MayStandFor(drifted.Object, d.Object) && !isReportedByName
			})
		}
		if drifted.Deleted || i >= 0 && found[i].Version == "" {
			diff.Change = ObjectRemoved
		} else if i >= 0 {
			diff.Fields = found[i].Fields
		}
		if i >= 0 {
			diff.Object = found[i].Object
			found = slices.Delete(found, i, i+1)
		}
		diffs = append(diffs, diff)
	}
	return diffs
}

// pendingDiff tells what a full sync would do to an object.
func pendingDiff(r manifest.Resource) (ObjectDiff, bool) {
	diff := ObjectDiff{Object: r.Object, Change: ObjectChanged}
	switch {
	case r.Live == nil:
		diff.Change = ObjectAdded
	case r.Desired == nil:
		diff.Change = ObjectRemoved
	default:
		diff.Fields = manifest.Mask(r.Object, manifest.Diff(r.Normalized, r.Predicted))
		return diff, len(diff.Fields) > 0
	}
	return diff, true
}
