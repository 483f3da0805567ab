package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// proposal is a write that plan shows and apply makes. Both review it, since the server can change between them.
type proposal struct {
	result   *compile.Result
	previous *compile.Result   // what the last apply compiled, if anything
	live     document.Document // nil until the target exists
	at       problem.Path      // the argument that gives the target

	releaseHeld, deletionProtection types.Bool
}

var errNoProject = errors.New("create the project first, or correct its name")

// preflight finds what a write would do, and the reasons to refuse it. An error means that it could not finish.
func (s *server) preflight(ctx context.Context, p proposal) (problem.List, error) {
	want := p.result.Document
	if p.live != nil && p.previous != nil && len(differences(want, p.live)) == 0 {
		return nil, nil
	}
	current, err := s.applications(ctx, p.live)
	if err != nil {
		return nil, err
	}
	problems := checkReleases(p.live, want, p.previous, current, nil, p.releaseHeld, "this edit")
	releasesFound := len(problems) > 0
	if err := s.checkProject(ctx, want); errors.Is(err, errNoProject) && s.client.Core() {
		problems.Warnf(p.at, "Project does not exist", "%s", sentence(err)) // Kubernetes takes the set all the same.
	} else if err != nil {
		return problems, err
	}
	dropped, err := s.checkFields(ctx, want, p.at)
	if problems = append(problems, dropped...); err != nil {
		return problems, err
	}
	expected, known, err := s.expected(ctx, p, current)
	if err != nil {
		return problems, err
	}
	if !known {
		return append(problems, p.unforeseeable(len(current))...), nil
	}
	if !releasesFound {
		problems = append(problems, checkReleases(p.live, want, p.previous, current, expected, p.releaseHeld, "this edit")...)
	}
	if want.IsSet() {
		problems = append(problems, p.result.CheckPlacement(expected)...)
	}
	return append(problems, p.report(preview.Forecast(p.result, p.live, current, expected))...), nil
}

// preflightAtPlan puts off what it cannot check, since this apply may be what creates the server, the project or the repository's credentials.
func (s *server) preflightAtPlan(ctx context.Context, p proposal) problem.List {
	problems, err := s.preflight(ctx, p)
	if err == nil && p.result.OrdersResources() {
		var current []document.Document
		current, err = s.applications(ctx, p.live)
		problems = append(problems, s.checkRendered(ctx, p.result, current)...)
	}
	return append(problems, deferred(p.result.Document.Name(), p.at, err)...)
}

// preflightAtApply returns only errors, since plan has given the warnings.
func (s *server) preflightAtApply(ctx context.Context, p proposal) problem.List {
	problems, err := s.preflight(ctx, p)
	if err != nil {
		problems = append(problems, serverProblem(p.at, err)...)
	}
	return errorsOf(problems)
}

const deferredChecks = "Apply checks who owns it, that each Application is in one wave, that no held change would ship, " +
	"that Argo CD knows every field, and that progressive syncs are on."

// deferred reports the error, if any, that kept plan from finishing its checks.
func deferred(name string, at problem.Path, err error) problem.List {
	var problems problem.List
	switch {
	case errors.Is(err, argocd.ErrUnauthenticated):
		return serverProblem(at, err)
	case errors.Is(err, errNoProject):
		problems.Warnf(at, "Project does not exist", "%s Apply fails unless the project exists by then.\n\n%s", sentence(err), deferredChecks)
	case err != nil:
		problems.Warnf(at, "Checks wait for apply", "Plan cannot check %s. %s\n\n%s", name, sentence(err), deferredChecks)
	}
	return problems
}

var (
	errUnknownSettings = errors.New("the provider's settings are not known yet")
	errUnknownInputs   = errors.New("some of its arguments are not known yet")
)

// checkProject asks once for each project. An account that may not read projects learns of a missing one from the write.
func (s *server) checkProject(ctx context.Context, want document.Document) error {
	name := want.Template().Text("spec", "project")
	if _, checked := s.projects.Load(name); checked || name == "" || strings.Contains(name, "{{") {
		return nil
	}
	_, err := s.client.GetProject(ctx, "", name)
	if errors.Is(err, argocd.ErrNotFound) && s.client.Core() {
		_, err = s.client.GetProject(ctx, want.Namespace(), name)
	}
	switch {
	case errors.Is(err, argocd.ErrNotFound):
		return fmt.Errorf("there is no project %q in Argo CD, and %s needs it: %w", name, want.Name(), errNoProject)
	case err != nil && !errors.Is(err, argocd.ErrDenied):
		return err
	}
	s.projects.Store(name, true)
	return nil
}

// expected returns the Applications that there will be after the write, if that can be known.
func (s *server) expected(ctx context.Context, p proposal, current []document.Document) (_ []document.Document, known bool, _ error) {
	want := p.result.Document
	if !want.IsSet() {
		return []document.Document{want}, true, nil
	}
	if s.client.Core() {
		applications, known := p.result.Extrapolate(p.live, current)
		return applications, known, nil
	}
	// Terraform plans each resource again just before it applies it, so apply takes that answer.
	key := document.Digest(referenceTo(want).id(), want["spec"])
	if entry, found := s.generated.LoadAndDelete(key); found {
		applications, _ := entry.([]document.Document)
		return applications, true, nil
	}
	generated, err := s.client.Generate(ctx, want)
	if err != nil {
		return nil, false, err
	}
	s.generated.Store(key, documents(generated))
	return documents(generated), true, nil
}
