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
// failedAtFirst names the Applications whose failure may be from before this apply. lookUp finds the status of another target's Application.
func agentProgress(set document.Document, applications []document.Document, failedAtFirst map[string]bool, lookUp func(string) status.Status) map[string]progress {
	digest := policy.Digest(policy.TextOf(set))
	all, reports := map[string]progress{}, map[string]status.Status{}
	for _, application := range applications {
		name, facts := application.Name(), observed.ApplicationOf(application)
		last, _ := status.Of(application)
		if _, seen := failedAtFirst[name]; !seen || !hasFailed(last) {
			failedAtFirst[name] = hasFailed(last)
		}
		report, current := status.Current(facts, digest)
		switch {
		case current && report.LeftBehind:
			all[name] = progress{needsPerson, "is left behind: " + report.Message}
		case hasError(application):
			all[name] = progressOfError(application, facts.Error)
		case !current || !facts.SpecCompared: // A hold or a failure may be about to end with the new spec.
			all[name] = progress{underWay, "has no report from the agent yet"}
		case report.State == status.Settled:
			all[name] = progressByHealth(status.HealthOf(facts))
		default:
			reports[facts.Name.String()] = report
		}
	}

	needing := status.NeedingPerson(reports, lookUp)
	for qualified, report := range reports {
		name := observed.ParseName(qualified, "").Name
		p := progress{underWay, fmt.Sprintf("is %s: %s", report.State, cmp.Or(report.Message, string(report.Reason)))}
		switch {
		case hasFailed(report) && failedAtFirst[name]:
			p.stage = troubled
		case hasFailed(report):
			p.stage = failed
		case needing[qualified]:
			p.stage = needsPerson
		}
		all[name] = p
	}
	return all
}

// isSettledOutOfSync is true of drift, and also of a report that the agent is slow to bring up to date.
func isSettledOutOfSync(application document.Document) bool {
	report, _ := status.Of(application)
	return report.State == status.Settled && application.Text("status", "sync", "status") != "Synced"
}

// hasFailed is also true once a class has rolled the failure back, which can be too soon for a poll to see it.
func hasFailed(report status.Status) bool {
	return report.State == status.Failed || report.Reason == status.RolledBack && report.Failure != ""
}
