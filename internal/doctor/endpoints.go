package doctor

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/endpoint"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// use is how the checks of rules use one endpoint.
type use struct {
	targets      []*target
	isPrometheus bool
}

// usesOf leaves out the checks that no wave names, which the agent never reads.
func usesOf(targets []*target) map[string]use {
	uses := map[string]use{}
	for _, t := range list.Where(targets, func(t *target) bool { return t.rules != nil && t.rules.AgentStarts }) {
		for _, class := range t.rules.Classes {
			for _, wave := range class.Waves {
				for _, name := range wave.Checks {
					named := t.rules.Check(name)
					u := uses[named.Endpoint]
					if !slices.Contains(u.targets, t) {
						u.targets = append(u.targets, t)
					}
					uses[named.Endpoint] = use{u.targets, u.isPrometheus || named.Prometheus != nil}
				}
			}
		}
	}
	return uses
}

func (e *examination) checkEndpoints(ctx context.Context) []Result {
	uses := usesOf(e.own)
	var results []Result
	if e.InPod || e.EndpointsFile != "" {
		results = e.fromHere(e.askEndpoints(ctx, uses))
	}
	switch {
	case e.fleetErr != nil:
		return append(results, withoutFleet("which endpoints the checks name"))
	case len(uses) == 0 && len(results) == 0:
		return []Result{OK.saying("no check names an endpoint")}
	case len(uses) == 0:
		return results
	}
	if !e.InPod {
		results = append(results, e.judgeAcknowledgedEndpoints(uses)...)
	}
	const fix = "correct the server, or its entry in the chart's endpoints.addresses or the Secret argosync-endpoints"
	results = append(results, e.evidence(results, showsEndpointFailure, fix)...)
	return e.unseen(results, "whether the agent gets an answer from "+problem.Count(len(uses), "endpoint"))
}

func showsEndpointFailure(report status.Status) (bool, string) {
	return report.Faults.Endpoint != "", report.Faults.Endpoint
}

// judgeAcknowledgedEndpoints goes by the names that the agent lists in each target's status.
func (e *examination) judgeAcknowledgedEndpoints(uses map[string]use) []Result {
	var results []Result
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		lacking := list.Where(uses[name].targets, func(t *target) bool { return t.report.Endpoints != nil && !slices.Contains(t.report.Endpoints, name) })
		if len(lacking) > 0 {
			results = append(results, missingEndpoint("the agent", name, lacking))
		}
	}
	return results
}

func missingEndpoint(holder, name string, targets []*target) Result {
	return Fault.saying("%s has no endpoint %q, so the checks of %s cannot pass", holder, name, namesOf(targets)).
		fixedBy(fmt.Sprintf("add '%s: {url: ...}' to the agent's --endpoints file, which comes from the chart's endpoints.addresses or else the Secret argosync-endpoints", name))
}

// askEndpoints also asks those that no check names yet, which is the state right after an install.
func (e *examination) askEndpoints(ctx context.Context, uses map[string]use) []Result {
	file := endpoint.NewFile(e.EndpointsFile)
	names, err := file.Names()
	if err != nil {
		return []Result{Fault.saying("the file of endpoints is not valid: %s", strings.Join(strings.Fields(err.Error()), " ")).
			fixedBy("correct it; until then no check passes, and the agent would not start again")}
	}
	results := inParallel(names, func(name string) Result { return e.askEndpoint(ctx, file, name, uses[name]) })
	holder := e.EndpointsFile
	if holder == "" {
		holder = "the agent, which runs without --endpoints,"
	}
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		if !slices.Contains(names, name) {
			results = append(results, missingEndpoint(holder, name, uses[name].targets))
		}
	}
	return results
}

// askEndpoint sends no check's own request, which is about one Application and may start a test of it.
func (e *examination) askEndpoint(ctx context.Context, file *endpoint.File, name string, u use) Result {
	call, cancel := e.call(ctx)
	defer cancel()
	path := "/"
	if u.isPrometheus {
		path = "/api/v1/query?query=1"
	}
	reply, err := file.Get(call, name, path)
	switch {
	case err != nil && ctx.Err() != nil:
		return NotChecked.saying("endpoint %q, since the time ran out", name).fixedBy("fix any that do not answer, or raise --timeout")
	case err != nil:
		return faultIf(len(u.targets) > 0).saying("endpoint %q: %v", name, err).
			fixedBy("correct its entry in " + e.EndpointsFile + ", or see that the server runs and that no network policy is in the way")
	}
	return judgeReply(name, u, reply)
}

func judgeReply(name string, u use, reply check.Reply) Result {
	const loginFix = "give the endpoint what it asks for: a tokenFile, a username with a passwordFile, or headers such as X-Scope-OrgID"
	refused := reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden
	switch {
	case u.isPrometheus && refused:
		return Fault.saying("endpoint %q refuses a query with status %d", name, reply.Status).fixedBy(loginFix)
	case u.isPrometheus:
		anyValue := check.Request{Check: &rule.Check{Prometheus: &rule.PrometheusCheck{}}}
		if reading := anyValue.Judge(reply); reading.Outcome != check.Good {
			return Fault.saying("endpoint %q: %s", name, reading.Text).fixedBy("see that Prometheus is ready, and that the url is its base, without /api/v1")
		}
		return OK.saying("endpoint %q answers a query", name)
	// The root of a server may be closed while a check's path is open.
	case refused:
		return Warning.saying("endpoint %q answers its url with status %d", name, reply.Status).fixedBy("unless the checks' paths need none, " + loginFix)
	case reply.Status >= http.StatusInternalServerError:
		return Warning.saying("endpoint %q answers its url with status %d", name, reply.Status).fixedBy("see that the server behind it runs")
	}
	return OK.saying("endpoint %q answers", name)
}
