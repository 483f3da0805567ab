package migrate

import (
	"regexp"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// keyless is what is known of a change that an earlier release has stored with a summary, and no Key.
type keyless struct {
	Part change.Part
	// revision is the new one of a ChartVersion or a Commit. Any that had 40 characters or more is cut to seven.
	revision string
}

// storedSummaries has the wording of that release, which is fixed. The first that matches counts, and it captures the revision.
var storedSummaries = []struct {
	part    change.Part
	pattern *regexp.Regexp
}{
	{change.Whole, regexp.MustCompile(`^(?:create|source|destination|project)\b`)},
	{change.Content, regexp.MustCompile(`^render \(`)},
	{change.Options, regexp.MustCompile(`^syncOptions `)},
	{change.FixedSettings, regexp.MustCompile(`^(?:managedNamespaceMetadata|ignoreDifferences)`)},
	{change.ChartVersion, regexp.MustCompile(`^chart \S+ -> ([^\s,]+)`)},
	// A commit that changes an image has been inspected, and names its files. An inline image names none.
	{change.Inline, regexp.MustCompile(`^image \S+ -> \S+(?:$|,)`)},
	{change.Commit, regexp.MustCompile(`^\w+(?: and \w+)* (?:\S+ ->|at) ([^\s,]+)`)},
}

// readKeyless migrates a stored summary. It is only for data that has no key, at the time when that is read.
// Of a summary of several changes, it reads the first.
func readKeyless(summary string) keyless {
	for _, stored := range storedSummaries {
		if found := stored.pattern.FindStringSubmatch(summary); found != nil {
			return keyless{stored.part, strings.Join(found[1:], "")}
		}
	}
	return keyless{Part: change.Inline}
}

// Key has what is known, for where the whole key cannot be found.
func (k keyless) Key() change.Key {
	return change.Key{Part: k.Part, Revision: k.revision, Edit: "unknown"}
}

// MayBe reports whether nothing that is known speaks against the key.
func (k keyless) MayBe(key change.Key) bool {
	return k.Part == key.Part && (k.revision == "" || k.MayBring(key.Revision))
}

// MayBring reports whether the change is to that chart version or commit, as far as that was stored.
func (k keyless) MayBring(revision string) bool {
	if k.revision == "" {
		return false
	}
	const shortestCut, abbreviated = 40, 7
	digits := strings.TrimPrefix(revision, "sha256:")
	mayBeCut := len(k.revision) == abbreviated && (k.Part == change.Commit || len(digits) >= shortestCut)
	return revision == k.revision || mayBeCut && strings.HasPrefix(digits, k.revision)
}
