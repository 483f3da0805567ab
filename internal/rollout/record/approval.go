package record

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// PendingApproval is one class's pending change, which waits for an Approval with the same ID.
type PendingApproval struct {
	ID    string `json:"id"`
	Class string `json:"class"`
	Wave  string `json:"wave"`
	// Change is the digest of the exact inputs.
	Change string `json:"change"`
	// Keys has one for each change that Summary describes.
	Keys    []change.Key `json:"keys,omitempty"`
	Summary string       `json:"summary"`
	// SourcesOnly is true where Change is from version 1, whose inputs had no settings.
	SourcesOnly bool `json:"sourcesOnly,omitempty"`
}

// HasExactSummary reports whether the summary names all that is to be approved, so that no newer change can read the same.
// Only a chart version and a commit are named that exactly.
func (p PendingApproval) HasExactSummary() bool {
	listsAll := len(p.Keys) > 0 && len(p.Keys) <= problem.MaxEnumerated
	return listsAll && !slices.ContainsFunc(p.Keys, func(key change.Key) bool { return key.Revision == "" })
}

// ChangeID is what a person gives to approve exactly these, which are all that one class has pending in one wave of one group.
// It is another once any of them has changed. It may be shown, since no Helm value can be guessed from it without the Application.
func ChangeID(approvals []PendingApproval) string {
	ids := make([]string, len(approvals))
	for i, approval := range approvals {
		ids[i] = approval.ID
	}
	slices.Sort(ids)
	return document.Digest(ids)
}
