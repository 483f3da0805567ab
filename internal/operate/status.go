package operate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// ReportVersion is the format of the reports as JSON.
const ReportVersion = 1

// StatusReport is the fleet as the agent reports it.
type StatusReport struct {
	Version      int            `json:"version"`
	AgentRunning bool           `json:"agentRunning"`
	Targets      []TargetReport `json:"targets"`
}

// TargetReport is a set or a standalone Application.
type TargetReport struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Pause is the one that covers the whole target.
	Pause *record.Pause `json:"pause,omitempty"`
	// Approvals has who last approved each wave, and when.
	Approvals    map[string]record.Stamp `json:"approvals,omitempty"`
	Applications []ApplicationReport     `json:"applications"`
}

// ApplicationReport is the current status of one Application.
type ApplicationReport struct {
	Name string `json:"name"`
	// Reported is false until the agent has written a status that is current.
	Reported       bool                   `json:"reported"`
	Wave           string                 `json:"wave,omitempty"`
	State          status.State           `json:"state,omitempty"`
	Reason         status.Reason          `json:"reason,omitempty"`
	Message        string                 `json:"message,omitempty"`
	Pending        []status.PendingChange `json:"pending,omitempty"`
	Drift          []status.DriftedObject `json:"drift,omitempty"`
	DriftUnchecked bool                   `json:"driftUnchecked,omitempty"`
}

// Status reports on the scopes. Applications are in order of wave, and then of name.
func (s *Session) Status(ctx context.Context, scopes []Scope) (StatusReport, error) {
	runs, err := s.AgentRuns(ctx)
	if err != nil {
		return StatusReport{}, err
	}
	report := StatusReport{Version: ReportVersion, AgentRunning: runs, Targets: []TargetReport{}}
	for _, scope := range scopes {
		report.Targets = append(report.Targets, reportOnTarget(scope))
	}
	return report, nil
}

func reportOnTarget(s Scope) TargetReport {
	report := TargetReport{
		Kind: s.Ref.Kind(), Namespace: s.Ref.Name.Namespace, Name: s.Ref.Name.Name,
		Approvals: map[string]record.Stamp{}, Applications: []ApplicationReport{},
	}
	for _, pause := range []*record.Pause{s.PauseAll, s.Commands.Pause} {
		if pause.InForce(time.Now()) {
			report.Pause = pause
		}
	}
	for wave, approval := range s.Commands.Approvals {
		report.Approvals[wave] = approval.Stamp
	}
	for _, member := range s.members() {
		report.Applications = append(report.Applications, ReportOn(member.Application, s.PolicyDigest))
	}
	var waves []rule.Wave
	if s.Policy != nil {
		waves = s.Policy.Waves()
	}
	position := func(row ApplicationReport) int {
		return slices.IndexFunc(waves, func(wave rule.Wave) bool { return wave.Name == row.Wave })
	}
	slices.SortStableFunc(report.Applications, func(a, b ApplicationReport) int { return cmp.Compare(position(a), position(b)) })
	return report
}

// ReportOn reports on an Application whose target's policy has the digest.
func ReportOn(application *observed.Application, policyDigest string) ApplicationReport {
	current, reported := status.Current(application, policyDigest)
	return ApplicationReport{
		Name: application.Name.Name, Reported: reported,
		Wave: current.Wave, State: current.State, Reason: current.Reason, Message: current.Message,
		Pending: current.Pending, Drift: current.Drift, DriftUnchecked: current.DriftUnchecked,
	}
}

// Drift counts the drifted objects. complete is false if there may be more.
func (r StatusReport) Drift() (objects int, complete bool) {
	complete = r.AgentRunning
	for _, target := range r.Targets {
		for _, application := range target.Applications {
			objects += len(application.Drift)
			complete = complete && application.Reported && !application.DriftUnchecked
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
