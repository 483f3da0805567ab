package change

import "github.com/argosync/terraform-provider-argosync/internal/manifest/document"

// InlineEdit is what becomes of one inline setting. Both sides are digests, since a value may be a secret.
type InlineEdit struct{ From, To string }

// InlineEdits has the inline settings that differ between two sources, by their keys.
func InlineEdits(before, after Source) map[string]InlineEdit {
	edits := map[string]InlineEdit{}
	for _, s := range settingsBetween(before, after) {
		e := edits[s.key] // A key can be set in several places.
		edits[s.key] = InlineEdit{document.Digest(e.From, s.from), document.Digest(e.To, s.to)}
	}
	return edits
}
