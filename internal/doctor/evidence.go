package doctor

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// reported names the Applications whose status shows something, and quotes the first.
// It passes over a target that no agent is known to run for, whose statuses may be of any age.
func (e *examination) reported(shows symptom) (names, message string) {
	var found []string
	for _, t := range e.own {
		if len(e.leases.covering(t)) == 0 {
			continue
		}
		for _, a := range t.applications {
			isShown, words := shows(a.report)
			if !isShown {
				continue
			}
			if found = append(found, a.From(e.Cluster.ArgoCDNamespace)); len(found) == 1 {
				message = words
			}
		}
	}
	return problem.Enumerate(found), message
}

// A symptom reports whether a status shows something, and in which words.
type symptom func(status.Status) (isShown bool, words string)

func hasReason(reasons ...status.Reason) symptom {
	return func(report status.Status) (bool, string) {
		return slices.Contains(reasons, report.Reason), report.Message
	}
}

// evidence turns what the agent's statuses say into a result, beside those of the check's own calls.
// In the Pod those calls are the better witness, since a status lags behind a fix.
func (e *examination) evidence(own []Result, shows symptom, fix string) []Result {
	names, message := e.reported(shows)
	explained := e.InPod && slices.ContainsFunc(own, func(r Result) bool { return r.Outcome == Fault })
	if names == "" || explained {
		return nil
	}
	if e.InPod {
		fix = "if you have just fixed that, wait for the agent to try again; otherwise " + fix
	}
	return []Result{faultIf(!e.InPod).saying("the agent says of %s: %s", names, message).fixedBy(fix)}
}

// unseen ends a check of the agent's own network and credentials that is made from elsewhere.
func (e *examination) unseen(results []Result, what string) []Result {
	if e.InPod {
		return results
	}
	return append(results, NotChecked.saying("%s: only its Pod has its credentials and its network", what).fixedBy(e.runInPod()))
}
