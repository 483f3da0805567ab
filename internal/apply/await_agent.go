package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// agentPatience is how long an agent gets to acknowledge a policy.
const agentPatience = 10 * time.Second

// awaitAgent reports a written policy that no agent reads: as an error if apply is about to wait for that agent's syncs.
// Once one policy of a namespace has gone unread, the others get a single look.
func (s *Server) awaitAgent(ctx context.Context, result *compile.Result, written document.Document, required bool) problem.List {
	if !required { // A warning is not worth waiting out a long outage.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, controllerPatience)
		defer cancel()
	}
	live := written
	acknowledged := func() bool { return policy.TextOf(live) == policy.TextOf(written) && status.Acknowledged(live) }
	err := pollWithin(ctx, agentPatience, func() (bool, error) {
		latest, err := s.fetch(ctx, observed.RefTo(written))
		if errors.Is(err, argocd.ErrNotFound) {
			return false, nil // The server's cache may not have a new set yet.
		} else if err != nil {
			return false, err
		}
		live = latest
		_, absent := s.agentless.Load(written.Namespace())
		return acknowledged() || absent && !required, nil
	})
	severity := problem.Warning
	if required {
		severity = problem.Error
	}
	switch {
	case acknowledged():
		s.agentless.Delete(written.Namespace())
		return checkOwnEndpoints(result, live, required)
	case errors.Is(ctx.Err(), context.Canceled):
		return nil // An interrupt says nothing of the agent.
	case err != nil && !timedOut(err):
		return problem.List{{
			Severity: severity, Path: problem.At("rules"), Summary: "Agent was not checked",
			Detail: fmt.Sprintf("%s is written, and whether an agent has read its policy is not known. %s", live.Name(), problem.Sentence(err)),
		}}
	}
	s.agentless.Store(written.Namespace(), true)

	consequence := "the rules that need it are not enforced"
	if policy.StarterOf(live) == policy.StarterAgent {
		consequence = "none of its Applications syncs by itself"
	}
	fix := "Install one with the Helm chart argosync-agent or `kubectl apply -k deploy/`. If you have one, it must watch namespace " + live.Namespace() + ": run `argosync doctor`."
	if report, _ := status.Of(live); report.Reason == status.UnreadablePolicy {
		fix = "The agent that runs cannot read it. Upgrade it to the provider's release."
	}
	return problem.List{{
		Severity: severity, Path: problem.At("rules"), Summary: "No agent has read the policy",
		Detail: fmt.Sprintf("%s is written, and no argosync agent has acknowledged its policy. Until one does, %s. %s", live.Name(), consequence, fix),
	}}
}
