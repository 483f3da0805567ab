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
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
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
	// Health is Argo CD's.
	Health     rule.Health     `json:"health,omitempty"`
	Failure    string          `json:"failure,omitempty"`
	Paused     bool            `json:"paused,omitempty"`
	Stalled    bool            `json:"stalled,omitempty"`
	Blocker    *status.Blocker `json:"blocker,omitempty"`
	Soak       *status.Soak    `json:"soak,omitempty"`
	Group      string          `json:"group,omitempty"`
	LeftBehind bool            `json:"leftBehind,omitempty"`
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
		target := reportOnTarget(scope, filter)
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

func reportOnTarget(s Scope, filter Filter) TargetReport {
	report := TargetReport{
		Kind: s.Ref.Kind(), Namespace: s.Ref.Name.Namespace, Name: s.Ref.Name.Name,
		Approvals: map[string]record.Stamp{}, Applications: []ApplicationReport{},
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
	waves := s.Waves()
	selectors := rule.SelectorsOf(waves)
	for _, member := range s.members() {
		if member.Deleting {
			continue // The agent has stopped reporting on it.
		}
		row := ReportOn(member.Application, s.PolicyDigest)
		if matched := selectors.Matching(member.Labels); len(matched) == 1 {
			row.Wave = waves[matched[0]].Name
		}
		report.Counts.add(countsOf(row, member))
		if filter.keeps(row, labels.Merge(s.Meta.Labels, member.Labels)) {
			report.Applications = append(report.Applications, row)
		}
	}
	position := func(row ApplicationReport) int {
		return slices.IndexFunc(waves, func(wave rule.Wave) bool { return wave.Name == row.Wave })
	}
	slices.SortStableFunc(report.Applications, func(a, b ApplicationReport) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(position(a), position(b)))
	})
	return report
}

// ReportOn reports on an Application whose target's policy has the digest.
func ReportOn(application *observed.Application, policyDigest string) ApplicationReport {
	current, reported := status.Current(application, policyDigest)
	return ApplicationReport{
		Name: application.Name.Name, Reported: reported,
		Wave: current.Wave, State: current.State, Reason: current.Reason, Message: current.Message,
		Pending: current.Pending, Drift: current.Drift, DriftUnchecked: current.DriftUnchecked,
		Health: status.HealthOf(application), Failure: current.Failure, Paused: current.Paused, Stalled: current.IsStalled(), Blocker: current.Blocker,
		Soak: current.Soak, Group: current.Group, LeftBehind: current.LeftBehind,
	}
}

// NeedsAttention is true of what only a person ends, of drift that stays, and of bad health outside a rollout.
func (a ApplicationReport) NeedsAttention() bool {
	driftStays := slices.ContainsFunc(a.Drift, func(d status.DriftedObject) bool { return d.Action != status.DriftRepairing })
	unwell := a.State == status.Settled && a.Health != rule.Healthy
	return a.Stalled || a.LeftBehind || a.State == status.Held || driftStays || unwell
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
