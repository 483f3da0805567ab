package apply

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rule"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// stage is where an Application stands, for an apply that waits.
type stage int

const (
	underWay stage = iota
	healthy
	needsPerson // it waits for a person, so apply does not
	troubled    // a failure if it lasts
	degraded    // a failure if it outlasts the grace
	failed
)

// progress is an Application's stage, and the reason for it.
type progress struct {
	stage  stage
	reason string
}

// argoCDProgress judges the Applications of a set whose syncs Argo CD or people start.
func argoCDProgress(set document.Document, applications []document.Document, since time.Time) map[string]progress {
	steps := set.Steps()
	stepOf, queued := map[string]int{}, map[string]bool{}
	for _, entry := range set.Objects("status", "applicationStatus") {
		name := entry.Text("application")
		stepOf[name], _ = strconv.Atoi(entry.Text("step"))
		queued[name] = entry.Text("status") == "Waiting" || entry.Text("status") == "Pending"
	}
	all := map[string]progress{}
	firstClosed, firstWaiting, waiting := len(steps)+1, len(steps)+1, ""
	for _, application := range applications {
		name := application.Name()
		step, listed := stepOf[name]
		all[name] = progressByStatus(application, since, len(steps) > 0 && (queued[name] || !listed))
		if step >= 1 && step <= len(steps) && all[name] == unstarted && policy.StepHolds(steps[step-1]) {
			firstClosed = min(firstClosed, step)
		}
		if step >= 1 && step <= len(steps) && all[name].stage == needsPerson && step < firstWaiting {
			firstWaiting, waiting = step, name
		}
	}
	for _, application := range applications {
		switch name := application.Name(); {
		case all[name] != unstarted:
		case policy.StarterOf(set) != policy.StarterRollingSync && application.AutoSync() == nil:
			all[name] = progress{needsPerson, "is not synced automatically"}
		case len(steps) > 0 && stepOf[name] < 0:
			all[name] = progress{needsPerson, "is in no step"}
		case len(steps) > 0 && stepOf[name] >= firstClosed:
			all[name] = progress{needsPerson, fmt.Sprintf("is held by the max_update of 0 in wave %d", firstClosed)}
		case waiting != "" && (stepOf[name] > firstWaiting || stepOf[name] == firstWaiting && steps[firstWaiting-1]["maxUpdate"] != nil):
			all[name] = progress{needsPerson, "waits for " + waiting}
		}
	}
	return all
}

var unstarted = progress{underWay, "is waiting for a sync"}

// progressByStatus judges an Application by its own status. Only a sync that failed after since is
// final. An earlier failure may be about to be replaced, and is if RollingSync has the Application queued.
func progressByStatus(application document.Document, since time.Time, queued bool) progress {
	facts, state := observed.ApplicationOf(application), application.Object("status", "operationState")
	op, phase := facts.Operation, state.Text("phase")
	finished, _ := time.Parse(time.RFC3339, state.Text("finishedAt"))
	syncFailed := (phase == "Failed" || phase == "Error") && triedDesired(application)
	switch {
	case facts.Deleting:
		return progress{underWay, "is being deleted"}
	case syncFailed && finished.After(since):
		return progress{failed, "failed to sync: " + lastFailure(application)}
	case op.Active():
		return progressOfSync(facts)
	case hasError(application):
		return progressOfError(application, facts.Error)
	case facts.Refreshing || !facts.SpecCompared:
		return progress{underWay, "is being compared with its sources"}
	case syncFailed && !queued && (!facts.Synced || facts.Health != rule.Healthy):
		return progress{troubled, "failed to sync: " + lastFailure(application)}
	case facts.Synced:
		return progressByHealth(facts.Health)
	case facts.AutoSync && op != nil && op.LacksResult:
		return progress{troubled, "is skipped by auto-sync, because its last operation has no syncResult; sync it once in Argo CD"}
	case facts.AutoSync && facts.SyncError != "":
		return progress{troubled, "is skipped by auto-sync: " + facts.SyncError}
	}
	return unstarted
}

// progressOfError judges the error in a condition of an Application or a set. The message is what may be shown of it.
func progressOfError(object document.Document, message string) progress {
	if showsOutage(object) {
		return progress{underWay, "waits for a part of Argo CD that does not answer: " + message}
	}
	return progress{troubled, "has an error: " + message}
}

// showsOutage reports whether a controller's error says that its call to the repo-server had no answer.
func showsOutage(object document.Document) bool {
	return slices.ContainsFunc(object.Objects("status", "conditions"), func(c document.Document) bool {
		message := c.Text("message")
		return strings.Contains(message, "rpc error: code = Unavailable") || strings.Contains(message, "rpc error: code = DeadlineExceeded")
	})
}

func progressOfSync(application *observed.Application) progress {
	switch op := application.Operation; {
	case op.Unconfirmed != "":
		return progress{needsPerson, fmt.Sprintf("prunes %s only once a person confirms that; %s", op.Unconfirmed, observed.HowToConfirm(application.Name))}
	case application.Health == rule.Suspended && len(op.Awaited()) > 0 && !op.AwaitsHook():
		return progressByHealth(rule.Suspended)
	default:
		return progress{underWay, "is syncing: " + cmp.Or(op.Message, "starting")}
	}
}

// progressByHealth judges an Application that has nothing left to sync.
func progressByHealth(health rule.Health) progress {
	reason := "is " + string(health)
	switch health {
	case rule.Healthy:
		return progress{healthy, reason}
	case rule.Degraded:
		return progress{degraded, reason}
	case rule.Suspended:
		return progress{needsPerson, reason}
	default:
		return progress{underWay, reason}
	}
}

// triedDesired reports whether the last sync was of the sources and revisions that are wanted now.
func triedDesired(application document.Document) bool {
	result, compared := application.Object("status", "operationState", "syncResult"), application.Object("status", "sync")
	if len(revisions(result)) == 0 {
		return true // it failed before it had resolved any
	}
	return slices.Equal(revisions(result), revisions(compared)) && observed.SameSources(result, application.Object("spec"))
}

func revisions(holder document.Document) []string {
	if revision := holder.Text("revision"); revision != "" && len(holder.List("revisions")) == 0 {
		return []string{revision}
	}
	return holder.Texts("revisions")
}

// hasError reports whether Argo CD cannot compare the Application.
func hasError(application document.Document) bool {
	isSet := func(conditionType string) bool { return condition(application, conditionType) != nil }
	return slices.ContainsFunc([]string{"InvalidSpecError", "ComparisonError", "UnknownError"}, isSet)
}

// lastFailure passes over the next sync, which RollingSync may have requested already.
func lastFailure(application document.Document) string {
	ended := maps.Clone(application)
	delete(ended, "operation")
	return syncFailure(observed.ApplicationOf(ended))
}

// syncFailure adds the objects at fault, which the operation's own message often leaves out.
func syncFailure(application *observed.Application) string {
	op := application.Operation
	causes := []string{op.Message}
	for _, result := range op.Results {
		if result.Failed || result.Running && op.Active() {
			causes = append(causes, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", result.Kind, application.Filter().Text(result.Name), result.Message), ": "))
		}
	}
	return strings.Join(causes[:min(len(causes), 4)], "; ")
}
