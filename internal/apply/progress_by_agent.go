package apply

import (
	"cmp"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// agentProgress judges Applications by the agent's reports. Those are good enough to end a wait, and authorise nothing.
// failedAtFirst names the Applications whose failure may be from before this apply. lookUp is that of status.FollowQueues.
func agentProgress(set document.Document, applications []document.Document, failedAtFirst map[string]bool, lookUp func(observed.Name) status.Answer) map[string]progress {
	digest := policy.Digest(policy.TextOf(set))
	facts, answers := make([]*observed.Application, len(applications)), make([]status.Answer, len(applications))
	for i, application := range applications {
		facts[i] = observed.ApplicationOf(application)
		answers[i] = status.Read(facts[i], digest)
		last, _ := status.Of(application)
		if _, seen := failedAtFirst[application.Name()]; !seen || !last.EndsInFailure() {
			failedAtFirst[application.Name()] = last.EndsInFailure()
		}
	}
	status.FollowQueues(answers, lookUp)

	all := map[string]progress{}
	for i, a := range answers {
		switch {
		case a.LeftBehind:
			all[a.Name] = progress{needsPerson, "is left behind: " + a.Message}
		case a.Removal != nil: // Its sources or its cluster may be gone.
			all[a.Name] = progress{stageOf(a.Standing, false), fmt.Sprintf("is %s: %s", a.State, a.Message)}
		case hasError(applications[i]):
			all[a.Name] = progressOfError(applications[i], facts[i].Error)
		case !a.Reported || !facts[i].SpecCompared:
			all[a.Name] = progress{underWay, "has no report from the agent yet"}
		case a.IsRolledOut():
			all[a.Name] = progressByHealth(a.Health)
		default:
			all[a.Name] = progress{stageOf(a.Standing, failedAtFirst[a.Name]), fmt.Sprintf("is %s: %s", a.State, cmp.Or(a.Message, string(a.Reason)))}
		}
	}
	return all
}

// stageOf is for an Application that is not rolled out. A freeze can last for days, so apply does not wait for it.
func stageOf(standing status.Standing, failedAtFirst bool) stage {
	switch standing {
	case status.StandingFailed:
		if failedAtFirst {
			return troubled
		}
		return failed
	case status.StandingNeedsPerson, status.StandingRolledBack, status.StandingFrozen:
		return needsPerson
	default:
		return underWay
	}
}

// isSettledOutOfSync is true of drift, and also of a report that the agent is slow to bring up to date.
func isSettledOutOfSync(application document.Document) bool {
	report, _ := status.Of(application)
	return report.State == status.Settled && application.Text("status", "sync", "status") != "Synced"
}
