package apply

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// checkEndpoints goes by the agent of the live target. If that has said nothing, any agent of the namespace may get the target.
func (s *Server) checkEndpoints(ctx context.Context, result *compile.Result, live document.Document) (problem.List, error) {
	if len(preview.ChecksToRead(result)) == 0 {
		return nil, nil
	}
	if report, _ := status.Of(live); report.Endpoints != nil {
		return preview.CheckEndpoints(result, report.Endpoints), nil
	}
	endpoints, err := s.endpointsIn(ctx, result.Document.Namespace())
	if err != nil {
		return nil, err
	}
	return preview.CheckEndpoints(result, endpoints), nil
}

// endpointsIn lists the sets of a namespace once for each command. It is nil if no agent has listed its endpoints there.
func (s *Server) endpointsIn(ctx context.Context, namespace string) ([]string, error) {
	entry, _ := s.endpoints.LoadOrStore(namespace, sync.OnceValues(func() ([]string, error) {
		sets, err := s.listSets(ctx, namespace)
		if err != nil && !errors.Is(err, argocd.ErrDenied) { // An account that may not list them gets the warning.
			s.endpoints.Delete(namespace)
			return nil, err
		}
		var names []string
		for _, set := range sets {
			if report, _ := status.Of(set); report.Endpoints != nil {
				names = append(append([]string{}, names...), report.Endpoints...)
				slices.Sort(names)
				names = slices.Compact(names)
			}
		}
		return names, nil
	}))
	list, _ := entry.(func() ([]string, error))
	return list()
}

// checkOwnEndpoints is for a target that its agent has just acknowledged. The write stands, so it fails only an apply that would wait in vain.
func checkOwnEndpoints(result *compile.Result, live document.Document, required bool) problem.List {
	report, _ := status.Of(live)
	problems := preview.CheckEndpoints(result, report.Endpoints)
	for i := range problems {
		if !required {
			problems[i].Severity = problem.Warning
		}
	}
	return problems
}
