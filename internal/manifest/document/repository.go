package document

import (
	"net/url"
	"regexp"
	"strings"
)

// scpLike matches an SSH URL that has no scheme, such as git@example.com:org/web.git.
var scpLike = regexp.MustCompile(`^[^/:]*@[^@]+$`)

// GitRepository is equal for two URLs exactly where Argo CD takes them for one Git repository: it keeps one
// checkout of that, so sources that refer to each other must be at one commit. The result is only for comparing.
func GitRepository(repoURL string) string {
	name := strings.ToLower(strings.TrimSpace(repoURL))
	if !strings.Contains(name, "://") && scpLike.MatchString(name) {
		name = "ssh://" + strings.Replace(name, ":", "/", 1)
	}
	parsed, err := url.Parse(strings.TrimSuffix(name, ".git"))
	if err != nil {
		return repoURL
	}
	return strings.TrimPrefix(parsed.String(), "ssh://")
}
