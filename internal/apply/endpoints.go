package apply

import (
	"context"
	"slices"
	"sync"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// checkEndpoints goes by the agent of the live target. If that has said nothing, any agent of the namespace may get the target.
func (s *Server) checkEndpoints(ctx context.Context, result *compile.Result, live document.Document) problem.List {
	if len(preview.ChecksToRead(result)) == 0 {
		return nil
	}
	report, _ := status.Of(live)
	if report.Endpoints == nil {
		return preview.CheckEndpoints(result, s.endpointsIn(ctx, result.Document.Namespace()))
	}
	return preview.CheckEndpoints(result, report.Endpoints)
}

// endpointsIn lists the sets of a namespace once for each command. It is nil if no agent has listed its endpoints there.
func (s *Server) endpointsIn(ctx context.Context, namespace string) []string {
	entry, _ := s.endpoints.LoadOrStore(namespace, sync.OnceValue(func() []string {
		sets, _ := s.client.ListSets(ctx, namespace) // An account that may not list them gets the warning.
		var names []string
		for _, set := range documents(sets) {
			if report, _ := status.Of(set); report.Endpoints != nil {
				names = append(append([]string{}, names...), report.Endpoints...)
				slices.Sort(names)
				names = slices.Compact(names)
			}
		}
		return names
	}))
	list, _ := entry.(func() []string)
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
