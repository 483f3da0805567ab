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
	if report, _ := policy.StatusOf(live); report.Reason == policy.UnreadablePolicy {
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

// agentProgress judges Applications by the agent's reports. Those are good enough to end a wait, and authorise nothing.
// failedAtFirst names the Applications whose failure may be from before this apply.
func agentProgress(set document.Document, applications []document.Document, failedAtFirst map[string]bool) map[string]progress {
	all := map[string]progress{}
	var queued []string
	anyHeld := false
	for _, application := range applications {
		name := application.Name()
		report, reported := policy.StatusOf(application)
		if _, seen := failedAtFirst[name]; !seen || report.State != policy.Failed {
			failedAtFirst[name] = report.State == policy.Failed
		}
		reason := fmt.Sprintf("is %s: %s", report.State, cmp.Or(report.Message, string(report.Reason)))
		health := application.Text("status", "health", "status")
		switch {
		case conditionError(application) != "":
			all[name] = progress{troubled, "has an error: " + conditionError(application)}
		case !reported || report.Policy != policy.Digest(policy.TextOf(set)) || !compared(application):
			all[name] = progress{underWay, "has no report from the agent yet"}
		case report.State == policy.Failed && failedAtFirst[name]:
			all[name] = progress{troubled, reason}
		case report.State == policy.Failed:
			all[name] = progress{failed, reason}
		case report.State == policy.Held:
			all[name], anyHeld = progress{needsPerson, reason}, true
		case report.State != policy.Settled:
			all[name] = progress{underWay, reason}
			if slices.Contains([]policy.Reason{policy.EarlierWave, policy.RequirementNotMet}, report.Reason) {
				queued = append(queued, name)
			}
		default:
			all[name] = progressByHealth(health)
		}
	}
	// What queues behind a held Application waits for the same person.
	for _, name := range queued {
		if anyHeld {
			all[name] = progress{needsPerson, all[name].reason}
		}
	}
	return all
}

// isSettledOutOfSync is true of drift, and also of a report that the agent is slow to bring up to date.
func isSettledOutOfSync(application document.Document) bool {
	report, _ := policy.StatusOf(application)
	return report.State == policy.Settled && application.Text("status", "sync", "status") != "Synced"
}
