package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// mostProbed bounds the Applications with different sources that checkPatches renders.
const mostProbed = 10

// checkPatches refuses new sync wave patches that would match nothing, or undo an order that was written by hand.
// Kustomize reports neither, and a live render hides both. So a trial set renders the sources with patches that only mark what they match.
func (s *Server) checkPatches(ctx context.Context, p preview.Proposal) (problem.List, error) {
	want := p.Result.Document
	patches := compile.SyncWavePatchesOf(want)
	if s.client.Core() || !p.Result.OrdersResources() || len(patches) == 0 || document.Equal(patches, compile.SyncWavePatchesOf(p.Live)) {
		return nil, nil
	}
	expected, _, err := s.expected(ctx, p, nil)
	if err != nil || len(expected) == 0 {
		return nil, err
	}
	samples := withDistinctSources(expected)
	renders, err := s.renderMarked(ctx, want, samples[:min(len(samples), mostProbed)])
	if errors.Is(err, argocd.ErrDenied) || errors.Is(err, argocd.ErrRejected) {
		var problems problem.List
		problems.Warnf(problem.At("rules"), "Resource dependencies were not checked", "%s", problem.Sentence(err))
		return problems, nil
	} else if err != nil {
		return nil, err
	}
	return preview.CheckPatches(p.Result, renders, len(samples) <= mostProbed), nil
}

func withDistinctSources(applications []document.Document) []document.Document {
	var distinct []document.Document
	seen := map[string]bool{}
	for _, application := range applications {
		if key := document.Digest(application.Sources()); !seen[key] {
			seen[key], distinct = true, append(distinct, application)
		}
	}
	return distinct
}

// renderMarked renders each Application as compile.WithMarkingPatches has it.
func (s *Server) renderMarked(ctx context.Context, target document.Document, applications []document.Document) ([]preview.MarkedRender, error) {
	trial := newTrialSet(target)
	// An Application's name is also its Helm release's, which may have 53 characters.
	start, end, _ := strings.Cut(trial.Name(), trialInfix)
	nameOf := func(i int) string {
		return fmt.Sprintf("%s%s%s-%d", strings.TrimRight(start[:min(len(start), 30)], ".-"), trialInfix, end, i)
	}
	for i, application := range applications {
		marked, generator := compile.WithMarkingPatches(application), generatorOfOne()
		generator.Set(nameOf(i), "list", "template", "metadata", "name")
		for _, key := range []string{"project", "destination", "source", "sources"} {
			if value := marked.Get("spec", key); value != nil {
				generator.Set(value, "list", "template", "spec", key)
			}
		}
		trial.Append(map[string]any(generator), "spec", "generators")
	}
	var renders []preview.MarkedRender
	err := s.withTrialSet(ctx, "of the resource dependencies", trial, func(w *setWriter) error {
		if err := w.awaitApplications(ctx, trial, len(applications)); err != nil {
			return err
		}
		for i, application := range applications {
			manifests, err := s.manifests(ctx, w.live.Namespace(), nameOf(i))
			if err != nil {
				return fmt.Errorf("the sources of %s cannot be rendered: %w", application.Name(), err)
			}
			renders = append(renders, preview.MarkedRender{Application: application.Name(), Manifests: manifests})
		}
		return nil
	})
	return renders, err
}

// awaitApplications writes a new set, and waits until it has that many.
func (w *setWriter) awaitApplications(ctx context.Context, set document.Document, count int) error {
	if err := w.write(ctx, set); err != nil {
		return err
	}
	err := pollWithin(ctx, controllerPatience, func() (bool, error) {
		if err := w.read(ctx); err != nil {
			return false, err
		}
		if err := newSetError(w.live, ""); err != nil {
			return false, err
		}
		applications, err := w.applications(ctx, w.live)
		return len(applications) == count, err
	})
	if timedOut(err) {
		return w.controllerIsLate()
	}
	return err
}
