package operate

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// TargetOverview is a TargetReport with all that a page shows. It makes no request.
type TargetOverview struct {
	TargetReport
	Scope Scope
	// Rows has one for each of Applications.
	Rows []Row
}

// Row is an ApplicationReport, with what the Application runs and where.
type Row struct {
	ApplicationReport
	// Labels are its own and its set's.
	Labels labels.Set
	// Cluster is its label of that name, or else its destination. Namespace is that of the destination.
	Cluster, Namespace string
	Sources            []SourceReport
	Readings           []record.Readings
	// Desired changes with what it would deploy, and Stamp with anything about it.
	Desired change.Inputs
	Stamp   string
}

// SourceReport has no credential and no value. Runs is empty before the first sync.
type SourceReport struct {
	Name, Follows, Runs, Desires string
	IsChart                      bool
}

// Agents are those that hold a Lease.
type Agents []kube.Coverage

// Overview reports on every target, as of now.
func (s *Session) Overview(agents Agents) []TargetOverview {
	var targets []TargetOverview
	for _, scope := range s.All() {
		target := TargetOverview{TargetReport: reportOnTarget(scope, Filter{}), Scope: scope}
		target.AgentRunning = scope.hasAgent(agents)
		members := make(map[string]*decide.Member, len(scope.Members))
		for i := range scope.Members {
			members[scope.Members[i].Name.Name] = &scope.Members[i]
		}
		for _, report := range target.Applications {
			target.Rows = append(target.Rows, rowOf(scope, members[report.Name], report))
		}
		targets = append(targets, target)
	}
	return targets
}

func rowOf(scope Scope, m *decide.Member, report ApplicationReport) Row {
	destination := m.Desired.Destination
	row := Row{
		ApplicationReport: report, Labels: labels.Merge(scope.Meta.Labels, m.Labels), Namespace: destination.Namespace,
		Cluster: cmp.Or(m.Labels["cluster"], destination.Name, hostOf(destination.Server)), Readings: m.Record.Readings,
		Desired: m.Desired, Stamp: m.ResourceVersion,
	}
	for _, source := range m.Desired.Sources {
		s := SourceReport{Name: nameOf(source), Follows: cmp.Or(source.TargetRevision, "HEAD"), Desires: change.Short(source.Revision), IsChart: source.IsChart()}
		if baseline := m.Record.Baseline; baseline != nil && !m.Record.New {
			isSame := func(other change.Source) bool {
				return other.Origin() == source.Origin() && other.Path == source.Path && other.Ref == source.Ref
			}
			if i := slices.IndexFunc(baseline.Sources, isSame); i >= 0 {
				s.Runs = change.Short(baseline.Sources[i].Revision)
			}
		}
		row.Sources = append(row.Sources, s)
	}
	return row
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

// Version is the revision that an Application is known by: that of its first chart, or else of its first source.
func (r Row) Version() string {
	if len(r.Sources) == 0 {
		return ""
	}
	return r.Sources[max(0, slices.IndexFunc(r.Sources, func(s SourceReport) bool { return s.IsChart }))].Runs
}

// Keeps reports whether a row matches.
func (f Filter) Keeps(row Row) bool { return f.keeps(row.ApplicationReport, row.Labels) }

// Summary reads like "chart 1.0.0 -> 1.1.0, values (replicas)".
func (a ApplicationReport) Summary() string { return summaryOf(a.Pending) }

func summaryOf(pending []status.PendingChange) string {
	summaries := make([]string, len(pending))
	for i, c := range pending {
		summaries[i] = c.Summary
	}
	return problem.Enumerate(summaries)
}

// Urgency is lowest for what to look at first.
func (a ApplicationReport) Urgency() int {
	switch {
	case a.State == status.Failed || a.Failure != "":
		return 0
	case a.Stalled || a.LeftBehind:
		return 1
	case a.State == status.Settled && a.NeedsAttention():
		return 2
	case a.Reason != status.ManualChange && a.Reason != status.Paused && a.NeedsAttention():
		return 3
	}
	return 4
}

// WaveRules sums up what the classes ask of one wave, as in "soak 10m".
func (s Scope) WaveRules(name string) []string {
	var asked []string
	ask := func(when bool, format string, args ...any) {
		if text := fmt.Sprintf(format, args...); when && !slices.Contains(asked, text) {
			asked = append(asked, text)
		}
	}
	for _, class := range s.Policy.Classes {
		if i := slices.IndexFunc(class.Waves, func(w rule.Wave) bool { return w.Name == name }); i >= 0 {
			wave := class.Waves[i]
			ask(wave.Approval, "approval")
			ask(wave.MaxUpdate != "", "%s at a time", wave.MaxUpdate)
			for _, check := range wave.Checks {
				ask(true, "check %s", check)
			}
			ask(wave.Soak != "", "soak %s", wave.Soak)
		}
	}
	return asked
}
