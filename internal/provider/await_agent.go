package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// agentPatience is how long an agent gets to acknowledge a policy.
const agentPatience = 10 * time.Second

// awaitAgent reports a written policy that no agent reads: as an error if apply is about to wait for that agent's syncs.
// Once one policy of a namespace has gone unread, the others get a single look.
func (s *server) awaitAgent(ctx context.Context, written document.Document, required bool) problem.List {
	ctx, cancel := context.WithTimeout(ctx, agentPatience)
	defer cancel()
	live := written
	acknowledged := func() bool { return policy.TextOf(live) == policy.TextOf(written) && policy.Acknowledged(live) }
	_ = poll(ctx, func() (bool, error) { // However it ends, what counts is the last answer.
		latest, err := s.fetch(ctx, referenceTo(written))
		if err == nil {
			live = latest
		}
		_, absent := s.agentless.Load(written.Namespace())
		return acknowledged() || absent && !required, err
	})
	if acknowledged() {
		s.agentless.Delete(written.Namespace())
		return nil
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil // An interrupt says nothing of the agent.
	}
	s.agentless.Store(written.Namespace(), true)

	consequence := "the rules that need it are not enforced"
	if compile.StarterOf(live) == compile.StarterAgent {
		consequence = "none of its Applications syncs by itself"
	}
	fix := "Install one with `kubectl apply -k deploy/` from the argosync repository, or check that yours runs and watches namespace " + live.Namespace() + "."
	if status, _ := policy.StatusOf(live); status.Reason == policy.UnreadablePolicy {
		fix = "The agent that runs cannot read it. Upgrade it to the provider's release with `kubectl apply -k deploy/`."
	}
	report := problem.Problem{
		Severity: problem.Warning, Path: problem.At("rules"), Summary: "No agent has read the policy",
		Detail: fmt.Sprintf("%s is written, and no argosync agent has acknowledged its policy. Until one does, %s. %s", live.Name(), consequence, fix),
	}
	if required {
		report.Severity = problem.Error
	}
	return problem.List{report}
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

// isSettledOutOfSync is true of drift, and also of a report that the agent is slow to bring up to date.
func isSettledOutOfSync(application document.Document) bool {
	status, _ := policy.StatusOf(application)
	return status.State == policy.Settled && application.Text("status", "sync", "status") != "Synced"
}
