package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// progress is where an Application stands, for an apply that waits.
type progress int

const (
	underWay progress = iota
	healthy
	parked   // it waits for a person, so apply does not
	troubled // a failure if it lasts
	failed
)

// standing is an Application's progress, and the reason for it.
type standing struct {
	progress progress
	reason   string
}

// argoCDStandings judges the Applications of a set whose syncs Argo CD or people start.
func argoCDStandings(set document.Document, applications []document.Document, since time.Time) map[string]standing {
	steps := set.Steps()
	stepOf, queued := map[string]int{}, map[string]bool{}
	for _, entry := range set.Objects("status", "applicationStatus") {
		name := entry.Text("application")
		stepOf[name], _ = strconv.Atoi(entry.Text("step"))
		queued[name] = entry.Text("status") == "Waiting" || entry.Text("status") == "Pending"
	}
	standings := map[string]standing{}
	firstClosed := len(steps) + 1
	for _, application := range applications {
		name := application.Name()
		step, listed := stepOf[name]
		standings[name] = argoCDStanding(application, since, len(steps) > 0 && (queued[name] || !listed))
		if step >= 1 && step <= len(steps) && standings[name] == unstarted && compile.StepHolds(steps[step-1]) {
			firstClosed = min(firstClosed, step)
		}
	}
	for _, application := range applications {
		switch name := application.Name(); {
		case standings[name] != unstarted:
		case compile.StarterOf(set) != compile.StarterRollingSync && application.AutoSync() == nil:
			standings[name] = standing{parked, "is not synced automatically"}
		case len(steps) > 0 && stepOf[name] < 0:
			standings[name] = standing{parked, "is in no step"}
		case len(steps) > 0 && stepOf[name] >= firstClosed:
			standings[name] = standing{parked, fmt.Sprintf("is held by the max_update of 0 in wave %d", firstClosed)}
		}
	}
	return standings
}

var unstarted = standing{underWay, "is waiting for a sync"}

// argoCDStanding judges an Application by its own status. Only a sync that failed after since is
// final. An earlier failure may be about to be replaced, and is if RollingSync has the Application queued.
func argoCDStanding(application document.Document, since time.Time, queued bool) standing {
	operation := application.Object("status", "operationState")
	phase, health := operation.Text("phase"), application.Text("status", "health", "status")
	synced := application.Text("status", "sync", "status") == "Synced"
	finished, _ := time.Parse(time.RFC3339, operation.Text("finishedAt"))
	syncFailed := (phase == "Failed" || phase == "Error") && triedTarget(application)

	switch {
	case application.Get("metadata", "deletionTimestamp") != nil:
		return standing{underWay, "is being deleted"}
	case syncFailed && finished.After(since):
		return standing{failed, "failed to sync: " + syncFailure(operation, "Failed")}
	case application["operation"] != nil || phase == "Running" || phase == "Terminating":
		return standing{underWay, "is syncing: " + cmp.Or(operation.Text("message"), "starting")}
	case conditionError(application) != "":
		return standing{troubled, "has an error: " + conditionError(application)}
	case application.Annotation(document.RefreshAnnotation) != "" || !compared(application):
		return standing{underWay, "is being compared with its sources"}
	case syncFailed && !queued && (!synced || health != "Healthy"):
		return standing{troubled, "failed to sync: " + syncFailure(operation, "Failed")}
	case synced:
		return standingByHealth(health)
	}
	return unstarted
}

// standingByHealth judges an Application that has nothing left to sync.
func standingByHealth(health string) standing {
	reason := "is " + health
	switch health {
	case "Healthy":
		return standing{healthy, reason}
	case "Degraded":
		return standing{troubled, reason}
	case "Suspended":
		return standing{parked, reason}
	}
	return standing{underWay, reason}
}

// compared reports whether the Application's status is about its present spec.
func compared(application document.Document) bool {
	spec, comparedTo := application.Object("spec"), application.Object("status", "sync", "comparedTo")
	if application.Text("status", "reconciledAt") == "" {
		return false
	}
	for key, value := range spec.Object("destination") {
		if value != "" && comparedTo.Get("destination", key) != value {
			return false
		}
	}
	return spec["sourceHydrator"] != nil || sameSources(spec, comparedTo)
}

// triedTarget reports whether the last sync was of the sources and revisions that are wanted now.
func triedTarget(application document.Document) bool {
	result, target := application.Object("status", "operationState", "syncResult"), application.Object("status", "sync")
	if len(revisions(result)) == 0 {
		return true // it failed before it had resolved any
	}
	return slices.Equal(revisions(result), revisions(target)) && sameSources(result, application.Object("spec"))
}

func revisions(holder document.Document) []string {
	if revision := holder.Text("revision"); revision != "" && len(holder.List("revisions")) == 0 {
		return []string{revision}
	}
	return holder.Texts("revisions")
}

func sameSources(a, b document.Document) bool {
	return slices.EqualFunc(document.SourcesOf(a), document.SourcesOf(b), func(a, b document.Document) bool {
		return document.Equal(document.CanonicalSource(a), document.CanonicalSource(b))
	})
}

// conditionError returns why Argo CD cannot compare the Application, or "".
func conditionError(application document.Document) string {
	for _, conditionType := range []string{"InvalidSpecError", "ComparisonError", "UnknownError"} {
		if c := condition(application, conditionType); c != nil {
			return c.Text("message")
		}
	}
	return ""
}

// syncFailure adds the objects at fault, which the operation's own message often leaves out.
func syncFailure(operation document.Document, hookPhase string) string {
	causes := []string{operation.Text("message")}
	for _, resource := range operation.Objects("syncResult", "resources") {
		if resource.Text("status") == "SyncFailed" || resource.Text("hookPhase") == hookPhase {
			causes = append(causes, fmt.Sprintf("%s %s: %s", resource.Text("kind"), resource.Text("name"), resource.Text("message")))
		}
	}
	return strings.Join(causes[:min(len(causes), 4)], "; ")
}
