package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// shortestMasked leaves alone what would turn up in every other word.
const shortestMasked = 4

// masker hides an Application's inline Helm values. A provider cannot see which of them Terraform has marked as sensitive.
// Both renders have the same ones, so this does not hide what has changed.
type masker struct{ *strings.Replacer }

func maskerFor(application document.Document) masker {
	var texts, pairs []string
	for _, source := range application.Sources() {
		for _, text := range change.NewSource(source, "").InlineTexts() {
			texts = append(texts, strings.Split(text, "\n")...) // A template indents each line.
		}
	}
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, text := range texts {
		if text = strings.TrimSpace(text); len(text) >= shortestMasked {
			pairs = append(pairs, text, "(inline value)")
		}
	}
	return masker{strings.NewReplacer(pairs...)}
}

func (m masker) mask(value any) any {
	switch value := value.(type) {
	case string:
		return m.Replace(value)
	case []any:
		masked := make([]any, len(value))
		for i, item := range value {
			masked[i] = m.mask(item)
		}
		return masked
	case map[string]any:
		masked := make(map[string]any, len(value))
		for key, item := range value {
			masked[key] = m.mask(item)
		}
		return masked
	}
	return value
}
