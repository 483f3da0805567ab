package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// The arguments that give a resource its target.
var (
	InManifest = problem.At("manifest")
	InTarget   = problem.At("target")
)

// serverProblem reports a failed call, at target if that is to blame. The client's errors already say what to try.
func serverProblem(target problem.Path, err error) problem.List {
	var problems problem.List
	var at problem.Path
	summary := "Cannot use Argo CD"
	switch {
	case errors.Is(err, context.Canceled):
		summary = "Interrupted"
	case errors.Is(err, argocd.ErrUnreachable):
		summary = "Cannot reach Argo CD"
	case errors.Is(err, argocd.ErrUnauthenticated):
		summary = "Credentials not accepted"
	case errors.Is(err, argocd.ErrDenied):
		summary = "Permission denied"
	case errors.Is(err, argocd.ErrRejected):
		summary, at = "Argo CD rejected the request", target
	case errors.Is(err, argocd.ErrFailed):
		summary, at = "Argo CD could not answer", target
	case errors.Is(err, errNoProject):
		summary, at = "Project does not exist", target
	case errors.Is(err, errAttached):
		summary, at = "Target has another owner", target
	}
	problems.Errorf(at, summary, "%s", problem.Sentence(err))
	return problems
}

func fetchProblem(at problem.Path, target observed.Ref, err error) problem.List {
	if errors.Is(err, argocd.ErrNotFound) {
		return problem.Failure(at, "Target does not exist",
			"Argo CD has no %s that this account may see. Check the kind and the name, and give the namespace of one outside Argo CD's own.", target)
	}
	return serverProblem(at, err)
}

const deferredChecks = "Apply checks who owns it, that each Application is in one wave, that no held change would ship, " +
	"that Argo CD knows every field, and that progressive syncs are on."

const deferredSummary = "Checks wait for apply"

// IsDeferred reports whether the problems are those of a plan that could not finish its checks.
func IsDeferred(problems problem.List) bool {
	return slices.ContainsFunc(problems, func(p problem.Problem) bool { return p.Summary == deferredSummary })
}

// Deferred reports the error, if any, that kept plan from finishing its checks.
func Deferred(name string, at problem.Path, err error) problem.List {
	var problems problem.List
	switch {
	case errors.Is(err, argocd.ErrUnauthenticated):
		return serverProblem(at, err)
	case errors.Is(err, errNoProject):
		problems.Warnf(at, "Project does not exist", "%s Apply fails unless the project exists by then.\n\n%s", problem.Sentence(err), deferredChecks)
	case err != nil:
		problems.Warnf(at, deferredSummary, "Plan cannot check %s. %s\n\n%s", name, problem.Sentence(err), deferredChecks)
	}
	return problems
}
