package change

import (
	"context"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// maxInlineBytes bounds the memory for comparing inline values by key. It holds about 30,000 keys and values.
const maxInlineBytes = 32 << 20

// ValuesFit reports whether inline Helm values, as a text or as an object, are within the limits.
func ValuesFit(values any) bool {
	if text, isText := values.(string); isText {
		return budget.NewShare(context.Background(), maxInlineBytes).BorrowYAML("", []byte(text)) == nil
	}
	shape := budget.MeasureJSON(document.Document{"": values}.JSON())
	return shape.Depth <= budget.MaxDepth && shape.Bytes+shape.Values*budget.ValueBytes <= maxInlineBytes
}

// Weight is at least the memory that it takes to compare the source's inline settings, or to write its Document.
func (s Source) Weight() int {
	if strings.Contains(s.Inline, "*") && (strings.Contains(s.Inline, "&") || strings.Contains(s.Inline, `\u0026`)) { // It may have aliases.
		return maxInlineBytes
	}
	return (len(s.Inline) + len(s.Overlay)) * budget.ValueBytes / 2
}
