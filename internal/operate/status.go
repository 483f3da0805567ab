package operate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/kube"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// ReportVersion is the format of the reports as JSON.
const ReportVersion = 1

// StatusReport is the fleet as the agent reports it.
type StatusReport struct {
	Version int `json:"version"`
	// AgentRunning is true if an agent runs, and every target has one.
	AgentRunning bool `json:"agentRunning"`
	// Counts cover every Application of the targets, whatever a Filter leaves out.
	Counts  Counts         `json:"counts"`
	Targets []TargetReport `json:"targets"`
}

// TargetReport is a set or a standalone Application.
type TargetReport struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// AgentRunning is true if an agent that governs this target runs.
	AgentRunning bool   `json:"agentRunning"`
	Counts       Counts `json:"counts"`
	// Error is why Argo CD cannot generate the set, whose Applications may then lack its present spec.
	Error string `json:"error,omitempty"`
	// Elsewhere is set if an agent in another namespace governs it. Its pause and its approvals are then not known.
	Elsewhere string `json:"elsewhere,omitempty"`
	// Pause is the one that covers the whole target.
	Pause *record.Pause `json:"pause,omitempty"`
	// Approvals has who last approved each wave, and when.
	Approvals    map[string]record.Stamp `json:"approvals,omitempty"`
	Applications []status.Answer         `json:"applications"`
}

// Status reports on the scopes. Applications are in order of group, wave and name.
// A target is left out if the filter leaves out all that it has.
func (s *Session) Status(ctx context.Context, scopes []Scope, filter Filter) (StatusReport, error) {
	if err := filter.checkWaves(scopes); err != nil {
		return StatusReport{}, err
	}
	agents, err := s.Agents(ctx)
	if err != nil {
		return StatusReport{}, err
	}
	return reportOnFleet(scopes, filter, agents), nil
}

func reportOnFleet(scopes []Scope, filter Filter, agents []kube.Coverage) StatusReport {
	report := StatusReport{Version: ReportVersion, AgentRunning: len(agents) > 0, Targets: []TargetReport{}}
	for _, scope := range scopes {
		target := scope.Report(filter)
		if len(target.Applications) == 0 && !filter.IsEmpty() {
			continue
		}
		target.AgentRunning = scope.hasAgent(agents)
		report.AgentRunning = report.AgentRunning && target.AgentRunning
		report.Counts.add(target.Counts)
		report.Targets = append(report.Targets, target)
	}
	return report
}

// Report is what `status` says of a scope, but whether its agent runs. It is a pure function of the scope.
func (s Scope) Report(filter Filter) TargetReport {
	report := TargetReport{
		Kind: s.Ref.Kind(), Namespace: s.Ref.Name.Namespace, Name: s.Ref.Name.Name,
		Approvals: map[string]record.Stamp{}, Applications: []status.Answer{},
	}
	if s.Set != nil {
		report.Error = s.Set.Error
	}
	for _, pause := range []*record.Pause{s.PauseAll, s.Commands.Pause} {
		if pause.InForce(s.Now) {
			report.Pause = pause
		}
	}
	for wave, approval := range s.Commands.Approvals {
		report.Approvals[wave] = approval.Stamp
	}
	if s.elsewhere != nil {
		report.Elsewhere, report.Pause, report.Approvals = s.elsewhere.Error(), nil, map[string]record.Stamp{}
	}
	all := slices.DeleteFunc(s.answerAll(), func(a answered) bool { return !s.has(a.Member) })
	slices.SortStableFunc(all, func(a, b answered) int { return cmp.Or(cmp.Compare(a.answer.Group, b.answer.Group), a.wave-b.wave) })
	for _, a := range all {
		report.Counts.add(countsOf(a.answer))
		if filter.keeps(a.answer, labels.Merge(s.Meta.Labels, a.Labels)) {
			report.Applications = append(report.Applications, a.answer)
		}
	}
	return report
}

// Drift counts the drifted objects. complete is false if there may be more.
func (r StatusReport) Drift() (objects int, complete bool) {
	complete = r.AgentRunning
	for _, target := range r.Targets {
		for _, application := range target.Applications {
			objects += len(application.Drift)
			complete = complete && application.Reported && !application.DriftUnchecked && application.Reason != status.UnreadablePolicy
		}
	}
	return objects, complete
}

// Requirements returns which Applications each of the scopes' requires.
func (s *Session) Requirements(scopes []Scope) graph.Graph {
	all := graph.Graph{}
	for _, scope := range scopes {
		maps.Copy(all, decide.Requirements(scope.Target, s.fleet, s.cluster.ArgoCDNamespace))
	}
	return all
}
