package change

import (
	"regexp"
	"strings"
)

// hash matches a whole commit ID or digest, and captures its digits.
var hash = regexp.MustCompile(`^(?:sha256:)?([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$`)

// shortHash is how many digits of a commit or a digest are shown.
const shortHash = 7

// Short abbreviates a commit or a digest, and leaves a version or a branch alone, however long it is.
func Short(revision string) string {
	if found := hash.FindStringSubmatch(revision); found != nil {
		return found[1][:shortHash]
	}
	return revision
}

// IsRevision reports whether what a person has written names the revision. A commit or a digest may be abbreviated as far as Short does.
func IsRevision(written, revision string) bool {
	if found := hash.FindStringSubmatch(revision); found != nil && len(written) >= shortHash && strings.HasPrefix(found[1], strings.ToLower(written)) {
		return true
	}
	return written != "" && written == revision
}
