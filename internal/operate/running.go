package operate

import (
	"cmp"
	"net/url"
	"path"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Running is what an Application runs and where, whatever its spec desires.
type Running struct {
	// Version is the revision of its first chart, or else of its first source. It is empty before the first sync.
	Version string
	// Partly is true if the sync that has brought it has applied objects, and has not succeeded.
	Partly bool
	// Cluster is its label of that name, or else its destination. Namespace is that of the destination.
	Cluster, Namespace string
	// Sources has those that are desired, and then those that only run.
	Sources []SourceReport
}

// SourceReport has no credential and no value.
type SourceReport struct {
	Name, Follows string
	// Runs is empty for a source that was never deployed, and Desires for one that Argo CD has not resolved.
	Runs, Desires string
	IsChart       bool
	// IsDropped is true of one that the spec no longer has.
	IsDropped bool
}

func runningOf(m decide.Member) Running {
	live, partly := liveInputs(m)
	destination := cmp.Or(live.Destination, m.Desired.Destination)
	running := Running{Partly: partly, Namespace: destination.Namespace, Cluster: cmp.Or(m.Labels["cluster"], destination.Name, hostOf(destination.Server))}
	if len(live.Sources) > 0 {
		running.Version = change.Short(live.Sources[max(0, slices.IndexFunc(live.Sources, change.Source.IsChart))].Revision)
	}
	unmatched := slices.Clone(live.Sources)
	for _, source := range m.Desired.Sources {
		report := reportOnSource(source)
		report.Desires = change.Short(source.Revision)
		isSame := func(other change.Source) bool {
			return other.Origin() == source.Origin() && other.Path == source.Path && other.Ref == source.Ref
		}
		if i := slices.IndexFunc(unmatched, isSame); i >= 0 {
			report.Runs, unmatched = change.Short(unmatched[i].Revision), slices.Delete(unmatched, i, i+1)
		}
		running.Sources = append(running.Sources, report)
	}
	for _, source := range unmatched {
		report := reportOnSource(source)
		report.Runs, report.IsDropped = change.Short(source.Revision), true
		running.Sources = append(running.Sources, report)
	}
	return running
}

// liveInputs returns those of the last sync that has applied anything, or zero inputs.
func liveInputs(m decide.Member) (live change.Inputs, partly bool) {
	r := m.Record
	switch {
	case r.Attempt.Unfinished() && len(r.Attempt.Inputs.Sources) > 0 && mayHaveApplied(m):
		return r.Attempt.Inputs, true
	case r.Baseline == nil, r.New:
		return change.Inputs{}, false
	}
	return *r.Baseline, false
}

// mayHaveApplied is false where the result of the last sync shows that it has touched nothing but hooks.
func mayHaveApplied(m decide.Member) bool {
	op := m.Operation
	if op == nil || op.Key != m.Record.Attempt.Key {
		return true
	}
	return len(op.Objects(func(result observed.Result) bool { return result.Applied || result.Pruned })) > 0
}

func reportOnSource(source change.Source) SourceReport {
	return SourceReport{Name: nameOf(source), Follows: cmp.Or(source.TargetRevision, "HEAD"), IsChart: source.IsChart()}
}

func hostOf(server string) string {
	parsed, err := url.Parse(server)
	if err != nil || parsed.Hostname() == "kubernetes.default.svc" {
		return "in-cluster"
	}
	return parsed.Host
}

// nameOf leaves out the host and the credentials.
func nameOf(source change.Source) string {
	if source.Chart != "" {
		return source.Chart
	}
	return path.Join(source.Name(), source.Path)
}
