package preview

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// ChecksToRead returns those that the agent will read for the target.
func ChecksToRead(r *compile.Result) []rule.Check {
	if r.Starter != policy.StarterAgent {
		return nil
	}
	return r.Rules.NamedChecks()
}

// CheckEndpoints refuses a check whose endpoint is not among the agents'. Those are nil if no agent has listed them.
func CheckEndpoints(r *compile.Result, endpoints []string) problem.List {
	var problems problem.List
	for _, check := range ChecksToRead(r) {
		switch at := r.Rules.PathOf(&check); {
		case endpoints == nil:
			problems.Warnf(at, "Endpoint was not checked",
				"Check %q reads the endpoint %q, and no agent has listed its endpoints yet. Make sure that the agent runs, and has it in a valid --endpoints file.",
				check.Name, check.Endpoint)
		case !slices.Contains(endpoints, check.Endpoint):
			others := "It has no endpoints now."
			if len(endpoints) > 0 {
				others = problem.Suggest(check.Endpoint, endpoints)
			}
			problems.Errorf(at, "No agent has this endpoint",
				"Check %q of %s reads the endpoint %q, so its waves would never pass. Add the endpoint to the agent's --endpoints file first, or name another. %s",
				check.Name, r.Document.Name(), check.Endpoint, others)
		}
	}
	return problems
}
