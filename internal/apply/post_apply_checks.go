package apply

import (
	"context"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// mostRendered bounds the renders of one check. The Applications of a set mostly share their objects' names.
const mostRendered = 3

// checkRendered holds resource dependencies against what the first few Applications render.
func (s *Server) checkRendered(ctx context.Context, result *compile.Result, applications []document.Document) problem.List {
	if !result.OrdersResources() {
		return nil
	}
	var problems problem.List
	for _, application := range applications[:min(len(applications), mostRendered)] {
		manifests, err := s.manifests(ctx, application.Namespace(), application.Name())
		if err != nil {
			problems.Warnf(problem.At("rules"), "Resource dependencies were not checked",
				"%s cannot be rendered, so a reference that matches nothing would go unnoticed. %s", application.Name(), problem.Sentence(err))
			break
		}
		problems = append(problems, preview.CheckRendered(result, application, manifests)...)
	}
	return problems
}

// checkAfterApply makes the checks that need the Applications as the write leaves them. A set's write must
// have asked for a refresh. It only warns: the write stands, and an Application in no wave does not sync.
func (s *Server) checkAfterApply(ctx context.Context, result *compile.Result, stored document.Document, placement bool) problem.List {
	ctx, cancel := context.WithTimeout(ctx, controllerPatience)
	defer cancel()
	var applications []document.Document
	err := poll(ctx, twice(func() (bool, error) {
		live, err := s.fetch(ctx, observed.RefTo(stored))
		if err != nil || live.Annotation(document.SetRefreshAnnotation) != "" && condition(live, "ErrorOccurred").Text("status") != "True" {
			return false, err
		}
		applications, err = s.applications(ctx, live)
		return true, err
	}))
	var problems problem.List
	if err != nil {
		problems.Warnf(problem.At("rules"), "Rules were not checked", "%s is written, and its Applications could not be held against the rules. %s", stored.Name(), problem.Sentence(err))
		return problems
	}
	if placement {
		problems = preview.CheckPlacement(result, applications)
	}
	for i := range problems {
		problems[i].Severity = problem.Warning
	}
	return append(problems, s.checkRendered(ctx, result, applications)...)
}

// firstPassPatience is how long a create waits for the controller's first word on the set.
const firstPassPatience = 5 * time.Second

// checkFirstPass warns about a new set that Argo CD has accepted, and cannot make the Applications of.
// Once the controller has left one set of a namespace untouched, the others get a single look.
func (w *setWriter) checkFirstPass(ctx context.Context) problem.List {
	ctx, cancel := context.WithTimeout(ctx, firstPassPatience)
	defer cancel()
	err := poll(ctx, func() (bool, error) {
		_, slow := w.slowController.Load(w.live.Namespace())
		err := w.read(ctx)
		return slow || condition(w.live, "ErrorOccurred") != nil, err
	})
	if timedOut(err) {
		w.slowController.Store(w.live.Namespace(), true)
	}
	var problems problem.List
	if argocd.IsOutage(err) {
		problems.Warnf(InManifest, "Set was not checked", "%s is written, and whether Argo CD can make its Applications is not known. %s", w.live.Name(), problem.Sentence(err))
	}
	if message := setError(w.live); message != "" {
		problems.Warnf(InManifest, "Argo CD reports an error for "+w.live.Name(),
			"The set is written, and has the condition ErrorOccurred, so Applications may be missing: %s. Correct the manifest or what it refers to.",
			strings.TrimSuffix(message, "."))
	}
	return problems
}
