package apply

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// checkFields refuses, without writing, a server that would not store all of a set. It makes a
// dry run only for a field that this server has not yet been seen to keep, so a fleet of sets needs few.
func (s *Server) checkFields(ctx context.Context, want document.Document, at problem.Path) (problem.List, error) {
	fields := fieldsOf("", map[string]any(want.Canonical()))
	unseen := func(field string) bool { _, seen := s.keptFields.Load(field); return !seen }
	if !want.IsSet() || !slices.ContainsFunc(fields, unseen) {
		return nil, nil
	}
	stored, err := ask(ctx, s, func() (argocd.Object, error) { return s.client.DryRunSet(ctx, want) })
	if err != nil {
		return nil, err
	}
	if lost := lostFields(want, stored); lost != "" {
		return problem.Failure(at, "Argo CD would drop a field",
			"%s does not know %s, and would drop it in silence. Upgrade Argo CD, or take the field out of the manifest or the rules "+
				"(automated.enabled needs 3.1; deletionOrder, teardown and retry.refresh need 3.2). Nothing was written.", s.product(ctx), lost), nil
	}
	for _, field := range fields {
		s.keptFields.Store(field, true)
	}
	return nil, nil
}

// freeForm lists the fields whose keys are the user's own.
var freeForm = []string{"annotations", "elements", "labels", "matchLabels", "values", "valuesObject"}

// fieldsOf returns the path of each field under value, without list positions.
func fieldsOf(path string, value any) []string {
	fields := []string{path}
	switch typed := value.(type) {
	case []any:
		for _, item := range typed {
			fields = append(fields, fieldsOf(path, item)...)
		}
	case map[string]any:
		for key, item := range typed {
			if slices.Contains(freeForm, key) {
				item = nil
			}
			fields = append(fields, fieldsOf(path+"/"+key, item)...)
		}
	}
	return fields
}

// checkFinalizers refuses a finalizer that the server would not add to a set that exists.
func (s *Server) checkFinalizers(ctx context.Context, want, live document.Document) (problem.List, error) {
	added := func(name string) bool { return !slices.Contains(finalizers(live), name) }
	if live == nil || s.client.Core() || !slices.ContainsFunc(finalizers(want), added) {
		return nil, nil
	}
	if older, err := s.olderThan(ctx, "3.1"); !older {
		return nil, err
	}
	return problem.Failure(InManifest, "Argo CD would drop a field",
		"The API of %s cannot add to metadata.finalizers of a set that exists. Add the finalizer with kubectl, or set core = true. Nothing was written.", s.product(ctx)), nil
}

// checkStored compares want with the server's answer to writing it. A dry run over the Argo CD
// API stops short of Kubernetes, where an outdated CRD can still drop a field.
func checkStored(want, stored document.Document, at problem.Path) problem.List {
	if lost := lostFields(want, stored); lost != "" {
		return problem.Failure(at, "Kubernetes dropped a field",
			"%s was written, and came back without %s. Update the %s CRD to match Argo CD, or look for a mutating webhook.", want.Name(), lost, want.Kind())
	}
	return nil
}

func (s *Server) product(ctx context.Context) string {
	if release, err := s.client.Version(ctx); err == nil {
		release, _, _ = strings.Cut(release, "+")
		return "Argo CD " + release
	}
	return "This Argo CD"
}

// olderThan is false for a build that states no version number.
func (s *Server) olderThan(ctx context.Context, release string) (bool, error) {
	text, err := ask(ctx, s, func() (string, error) { return s.client.Version(ctx) })
	running, _ := version.ParseGeneric(text)
	return running != nil && running.LessThan(version.MustParseGeneric(release)), err
}

func lostFields(want, stored document.Document) string {
	var lost []string
	for _, difference := range differences(want, stored) {
		if !difference.Added {
			lost = append(lost, difference.Path.String())
		}
	}
	return problem.Enumerate(lost)
}
