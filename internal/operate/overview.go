package operate

import (
	"fmt"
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

// Row is an Application's Answer, with what it runs and where.
type Row struct {
	status.Answer
	Running
	// Labels are its own and its set's.
	Labels   labels.Set
	Readings []record.Readings
	// Desired changes with what it would deploy, and Stamp with anything about it.
	Desired change.Inputs
	Stamp   string
}

// Agents are those that hold a Lease.
type Agents []kube.Coverage

// Overview reports on every target, as of now.
func (s *Session) Overview(agents Agents) []TargetOverview {
	var targets []TargetOverview
	for _, scope := range s.All() {
		target := scope.Overview()
		target.AgentRunning = scope.hasAgent(agents)
		targets = append(targets, target)
	}
	return targets
}

// Overview is all that the dashboard shows of a target, but whether its agent runs. It is a pure function of the scope.
func (s Scope) Overview() TargetOverview {
	target := TargetOverview{TargetReport: s.Report(Filter{}), Scope: s}
	members := make(map[string]*decide.Member, len(s.Members))
	for i := range s.Members {
		members[s.Members[i].Name.Name] = &s.Members[i]
	}
	for _, answer := range target.Applications {
		m := members[answer.Name]
		target.Rows = append(target.Rows, Row{
			Answer: answer, Running: runningOf(*m), Labels: labels.Merge(s.Meta.Labels, m.Labels),
			Readings: m.Record.Readings, Desired: m.Desired, Stamp: m.ResourceVersion,
		})
	}
	return target
}

// Keeps reports whether a row matches.
func (f Filter) Keeps(row Row) bool { return f.keeps(row.Answer, row.Labels) }

// Summary reads like "chart 1.0.0 -> 1.1.0, values (replicas)".
func (r Row) Summary() string { return summaryOf(r.Pending) }

func summaryOf(pending []status.PendingChange) string {
	summaries := make([]string, len(pending))
	for i, c := range pending {
		summaries[i] = c.Summary
	}
	return problem.Enumerate(summaries)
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
