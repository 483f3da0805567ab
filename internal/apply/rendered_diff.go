package apply

import (
	"context"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// A plan renders this many Applications of one set, and waits this long for them.
const (
	plannedRenders = 10
	renderPatience = 30 * time.Second
)

// renderDifferences only ever warns: a chart that is published later in the same apply must not fail its plan.
func (s *Server) renderDifferences(ctx context.Context, p preview.Proposal, current, expected []document.Document) problem.List {
	ctx, cancel := context.WithTimeout(ctx, renderPatience)
	defer cancel()
	compiled, _ := policy.Decode(policy.TextOf(p.Result.Document)) // It is nil if no rule needs the agent.
	comparison := diff.Comparison{Render: s.client.Renders, Policy: compiled, Cluster: s.client.Cluster, Limit: plannedRenders}
	return p.ReportDifferences(comparison.Of(ctx, p.Moves(current, expected)))
}
