package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

var errNoProject = errors.New("create the project first, or correct its name")

// preflight finds what a write would do, and the reasons to refuse it. An error means that it could not finish.
func (s *Server) preflight(ctx context.Context, p preview.Proposal, renders bool) (problem.List, error) {
	want := p.Result.Document
	if p.Live != nil && p.Previous != nil && len(differences(want, p.Live)) == 0 {
		return nil, nil
	}
	current, err := s.applications(ctx, p.Live)
	if err != nil {
		return nil, err
	}
	problems := p.CheckReleases(current, nil)
	releasesFound := len(problems) > 0
	missing, err := s.checkEndpoints(ctx, p.Result, p.Live)
	if problems = slices.Concat(problems, p.ReportGates(current), missing); err != nil {
		return problems, err
	}
	if err := s.checkProject(ctx, want); errors.Is(err, errNoProject) && s.client.Core() {
		problems.Warnf(p.At, "Project does not exist", "%s", problem.Sentence(err)) // Kubernetes takes the set all the same.
	} else if err != nil {
		return problems, err
	}
	dropped, err := s.checkFields(ctx, want, p.At)
	if problems = append(problems, dropped...); err != nil {
		return problems, err
	}
	expected, known, err := s.expected(ctx, p, current)
	if err != nil {
		return problems, err
	}
	if !known {
		return append(problems, p.ReportWithoutForecast(len(current))...), nil
	}
	if !releasesFound {
		problems = append(problems, p.CheckReleases(current, expected)...)
	}
	if want.IsSet() {
		problems = append(problems, preview.CheckPlacement(p.Result, expected)...)
	}
	if problems = append(problems, p.Report(current, expected)...); renders && !problems.HasError() {
		problems = append(problems, s.renderDifferences(ctx, p, current, expected)...)
	}
	return problems, nil
}

// preflightAtPlan puts off what it cannot check, since this apply may be what creates the server, the project or the repository's credentials.
func (s *Server) preflightAtPlan(ctx context.Context, p preview.Proposal) problem.List {
	problems, err := s.preflight(ctx, p, s.RendersDiffs)
	if err == nil && p.Result.OrdersResources() {
		var current []document.Document
		current, err = s.applications(ctx, p.Live)
		problems = append(problems, s.checkRendered(ctx, p.Result, current)...)
	}
	return append(problems, Deferred(p.Result.Document.Name(), p.At, err)...)
}

// preflightAtApply leaves out the warnings that plan has given, and adds the checks that have to write something.
func (s *Server) preflightAtApply(ctx context.Context, p preview.Proposal) problem.List {
	problems, err := s.preflight(ctx, p, false)
	if problems = problems.Errors(); err == nil && !problems.HasError() {
		problems, err = s.checkPatches(ctx, p)
	}
	if err != nil {
		problems = append(problems, serverProblem(p.At, err)...)
	}
	if !problems.HasError() {
		problems = append(problems, s.checkApplicationsSync(ctx, p.Result, p.Live)...)
	}
	return problems
}

// checkProject asks once for each project. An account that may not read projects learns of a missing one from the write.
func (s *Server) checkProject(ctx context.Context, want document.Document) error {
	name := want.Template().Text("spec", "project")
	if _, checked := s.projects.Load(name); checked || name == "" || strings.Contains(name, "{{") {
		return nil
	}
	switch _, err := s.project(ctx, want); {
	case errors.Is(err, argocd.ErrNotFound):
		return fmt.Errorf("there is no project %q in Argo CD, and %s needs it: %w", name, want.Name(), errNoProject)
	case err != nil && !errors.Is(err, argocd.ErrDenied):
		return err
	}
	s.projects.Store(name, true)
	return nil
}

// expected returns the Applications that there will be after the write, if that can be known.
func (s *Server) expected(ctx context.Context, p preview.Proposal, current []document.Document) (_ []document.Document, known bool, _ error) {
	want := p.Result.Document
	if !want.IsSet() {
		return []document.Document{want}, true, nil
	}
	if s.client.Core() {
		applications, known := preview.Extrapolate(p.Result, p.Live, current)
		return applications, known, nil
	}
	// Terraform plans each resource again just before it applies it, so apply takes that answer.
	key := document.Digest(observed.RefTo(want).ID(), want["spec"])
	if entry, found := s.generated.LoadAndDelete(key); found {
		applications, _ := entry.([]document.Document)
		return applications, true, nil
	}
	generated, err := s.list(ctx, func() ([]argocd.Object, error) { return s.client.Generate(ctx, want) })
	if err != nil {
		return nil, false, err
	}
	s.generated.Store(key, generated)
	return generated, true, nil
}
