package change

import (
	"regexp"
	"strings"
)

// Keyless is what is known of a change that an earlier release has stored with a summary, and no Key.
type Keyless struct {
	Part Part
	// revision is the new one of a ChartVersion or a Commit. Any that had 40 characters or more is cut to seven.
	revision string
}

// storedSummaries has the wording of that release, which is fixed. The first that matches counts, and it captures the revision.
var storedSummaries = []struct {
	part    Part
	pattern *regexp.Regexp
}{
	{Whole, regexp.MustCompile(`^(?:create|source|destination|project)\b`)},
	{Content, regexp.MustCompile(`^render \(`)},
	{Options, regexp.MustCompile(`^syncOptions `)},
	{FixedSettings, regexp.MustCompile(`^(?:managedNamespaceMetadata|ignoreDifferences)`)},
	{ChartVersion, regexp.MustCompile(`^chart \S+ -> ([^\s,]+)`)},
	// A commit that changes an image has been inspected, and names its files. An inline image names none.
	{Inline, regexp.MustCompile(`^image \S+ -> \S+(?:$|,)`)},
	{Commit, regexp.MustCompile(`^\w+(?: and \w+)* (?:\S+ ->|at) ([^\s,]+)`)},
}

// ReadKeyless migrates a stored summary. It is only for data that has no key, at the time when that is read.
// Of a summary of several changes, it reads the first.
func ReadKeyless(summary string) Keyless {
	for _, stored := range storedSummaries {
		if found := stored.pattern.FindStringSubmatch(summary); found != nil {
			return Keyless{stored.part, strings.Join(found[1:], "")}
		}
	}
	return Keyless{Part: Inline}
}

// Key has what is known, for where the whole key cannot be found.
func (k Keyless) Key() Key { return Key{Part: k.Part, Revision: k.revision, Edit: "unknown"} }

// MayBe reports whether nothing that is known speaks against the key.
func (k Keyless) MayBe(key Key) bool {
	return k.Part == key.Part && (k.revision == "" || k.MayBring(key.Revision))
}

// MayBring reports whether the change is to that chart version or commit, as far as that was stored.
func (k Keyless) MayBring(revision string) bool {
	if k.revision == "" {
		return false
	}
	const shortestCut = 40
	digits := strings.TrimPrefix(revision, "sha256:")
	mayBeCut := len(k.revision) == shortHash && (k.Part == Commit || len(digits) >= shortestCut)
	return revision == k.revision || mayBeCut && strings.HasPrefix(digits, k.revision)
}
