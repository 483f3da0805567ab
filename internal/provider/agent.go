package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// How long an agent gets to acknowledge a policy, and how long once it has missed another in this apply.
const (
	agentPatience       = 15 * time.Second
	absentAgentPatience = time.Second
)

// awaitAgent reports a policy that no agent reads: as an error if apply is about to wait for that agent's syncs.
func (w *setWriter) awaitAgent(ctx context.Context, required bool) problem.List {
	patience := agentPatience
	if w.agentAbsent.Load() && !required {
		patience = absentAgentPatience
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := poll(ctx, func() (bool, error) { err := w.read(ctx); return policy.Acknowledged(w.live), err })
	w.agentAbsent.Store(err != nil)
	if err == nil {
		return nil
	}

	consequence := "the rules that need it are not enforced"
	if compile.StarterOf(w.live) == compile.StarterAgent {
		consequence = "none of its Applications syncs by itself"
	}
	fix := "Install one with `kubectl apply -k deploy/` from the argosync repository, or check that yours runs and watches namespace " + w.live.Namespace() + "."
	if status, _ := policy.StatusOf(w.live); status.Reason == policy.UnreadablePolicy {
		fix = "The agent that runs cannot read it. Upgrade it to the provider's release with `kubectl apply -k deploy/`."
	}
	report := problem.Problem{
		Severity: problem.Warning, Path: problem.At("rules"), Summary: "No agent has read the policy",
		Detail: fmt.Sprintf("%s is written, and no argosync agent has acknowledged its policy. Until one does, %s. %s", w.live.Name(), consequence, fix),
	}
	if required {
		report.Severity = problem.Error
	}
	return problem.List{report}
}

// checkReleases refuses an edit that would ship what the agent holds, unless allowed is true.
func (s *server) checkReleases(ctx context.Context, live, want document.Document, allowed types.Bool) (problem.List, error) {
	if compile.StarterOf(live) != compile.StarterAgent || allowed.IsUnknown() {
		return nil, nil
	}
	applications, err := s.applications(ctx, live)
	if err != nil {
		return nil, err
	}
	var held []string
	for _, release := range compile.Releases(live, want, applications) {
		held = append(held, release.String())
	}
	var problems problem.List
	switch {
	case len(held) == 0:
	case allowed.ValueBool():
		problems.Warnf(problem.At("release_held"), "Held changes will ship", "This apply releases %s.", problem.Enumerate(held))
	default:
		problems.Errorf(problem.At("release_held"), "Edit would ship a held change",
			"The agent holds %s, and after this edit nothing would. Sync or revert that first (`argosync diff` shows it), or set release_held = true.",
			problem.Enumerate(held))
	}
	return problems, nil
}

// agentStandings judges Applications by the agent's reports. Those are good enough to end a wait, and authorise nothing.
// failedAtFirst names the Applications whose failure may be from before this apply.
func agentStandings(set document.Document, applications []document.Document, failedAtFirst map[string]bool) map[string]standing {
	standings := map[string]standing{}
	var queued []string
	anyHeld := false
	for _, application := range applications {
		name := application.Name()
		status, reported := policy.StatusOf(application)
		if _, seen := failedAtFirst[name]; !seen || status.State != policy.Failed {
			failedAtFirst[name] = status.State == policy.Failed
		}
		reason := fmt.Sprintf("is %s: %s", status.State, cmp.Or(status.Message, string(status.Reason)))
		health := application.Text("status", "health", "status")
		switch {
		case conditionError(application) != "":
			standings[name] = standing{troubled, "has an error: " + conditionError(application)}
		case !reported || status.Policy != policy.Digest(policy.TextOf(set)) || !compared(application):
			standings[name] = standing{underWay, "has no report from the agent yet"}
		case status.State == policy.Failed && failedAtFirst[name]:
			standings[name] = standing{troubled, reason}
		case status.State == policy.Failed:
			standings[name] = standing{failed, reason}
		case status.State == policy.Held:
			standings[name], anyHeld = standing{parked, reason}, true
		case status.State != policy.Settled:
			standings[name] = standing{underWay, reason}
			if slices.Contains([]policy.Reason{policy.EarlierWave, policy.RequirementNotMet}, status.Reason) {
				queued = append(queued, name)
			}
		default:
			standings[name] = standingByHealth(health)
		}
	}
	// What queues behind a held Application waits for the same person.
	for _, name := range queued {
		if anyHeld {
			standings[name] = standing{parked, standings[name].reason}
		}
	}
	return standings
}
