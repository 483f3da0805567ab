package change

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// The sync options that give other fields their effect.
const (
	CreateNamespace = "CreateNamespace=true"
	RespectIgnored  = "RespectIgnoreDifferences=true"
)

// Settings are the fields outside the sources that change what a sync does.
type Settings struct {
	// Options are the sync options but RespectIgnored, for which Ignored stands.
	Options []string `json:"options,omitempty"`
	// Namespace is the digest of the managedNamespaceMetadata that a sync applies, if it applies any.
	Namespace string `json:"namespace,omitempty"`
	// Ignored has a digest for each field of ignoreDifferences that a sync leaves at its live value.
	Ignored []string `json:"ignored,omitempty"`
}

// NewSettings reads the sync options of a spec or an operation, and the fields that they switch on.
func NewSettings(options []string, namespaceMetadata document.Document, ignoreDifferences []document.Document) Settings {
	var s Settings
	for _, option := range options {
		if !strings.HasPrefix(option, "RespectIgnoreDifferences=") {
			s.Options = append(s.Options, option)
		}
	}
	if slices.Contains(options, CreateNamespace) {
		s.Namespace = NamespaceDigest(namespaceMetadata)
	}
	if !slices.Contains(options, RespectIgnored) {
		return s
	}
	for _, entry := range ignoreDifferences {
		for _, notation := range []string{"jsonPointers", "jqPathExpressions", "managedFieldsManagers"} {
			for _, field := range entry.Texts(notation) {
				s.Ignored = append(s.Ignored, document.Digest(entry.Text("group"), entry.Text("kind"), entry.Text("namespace"), entry.Text("name"), notation, field))
			}
		}
	}
	return s
}

// NamespaceDigest returns the digest of a managedNamespaceMetadata, or "" for none.
func NamespaceDigest(metadata document.Document) string {
	if metadata == nil {
		return ""
	}
	return document.Digest(metadata.TextMap("labels"), metadata.TextMap("annotations"))
}

// SameOptions reports whether both have the same sync options, in any order.
func (s Settings) SameOptions(other Settings) bool { return sameItems(s.Options, other.Options) }

// StillIgnores reports whether a sync leaves alone every field that it did with the earlier settings.
func (s Settings) StillIgnores(earlier Settings) bool {
	return len(missing(earlier.Ignored, s.Ignored)) == 0
}

func (s Settings) equal(other Settings) bool {
	return s.Namespace == other.Namespace && s.SameOptions(other) && sameItems(s.Ignored, other.Ignored)
}

func (s Settings) optionsID() string { return document.Digest("options", sorted(s.Options)) }
func (s Settings) fixedID() string {
	return document.Digest("settings", s.Namespace, sorted(s.Ignored))
}

// ChangesFrom leaves out what only makes a sync do less: one more ignored field, or a namespace that is no longer managed.
func (s Settings) ChangesFrom(before Settings) []Change {
	var changes []Change
	var fixed, fields []string
	if s.Namespace != "" && s.Namespace != before.Namespace {
		fixed, fields = append(fixed, "managedNamespaceMetadata"), append(fields, "namespace")
	}
	if !s.StillIgnores(before) {
		fixed, fields = append(fixed, "ignoreDifferences (fewer fields)"), append(fields, "ignored")
	}
	source := []Claim{{rule.ChangeSource}}
	if len(fixed) > 0 {
		changes = append(changes, Change{Part: FixedSettings, Claims: source, IDs: []string{s.fixedID()}, Summary: strings.Join(fixed, ", "), edit: strings.Join(fields, ",")})
	}
	if !before.SameOptions(s) {
		added, removed := missing(s.Options, before.Options), missing(before.Options, s.Options)
		edits := slices.Clone(added)
		for _, option := range removed {
			edits = append(edits, "no "+option)
		}
		summary := "syncOptions (" + problem.Enumerate(edits) + ")"
		changes = append(changes, Change{
			Part: Options, Claims: source, IDs: []string{s.optionsID()}, Summary: summary,
			edit: document.Digest(sorted(added), sorted(removed)), options: before.Options,
		})
	}
	return changes
}

func sameItems(a, b []string) bool {
	return slices.Equal(a, b) || len(missing(a, b))+len(missing(b, a)) == 0
}

// missing returns the items that the list lacks.
func missing(items, list []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(list, item) })
}

func sorted(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
