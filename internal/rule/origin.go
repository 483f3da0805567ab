package rule

import (
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Origin is what revisions are of: a Helm chart, an OCI artifact or a Git repository.
type Origin struct {
	RepoURL, Chart string
}

// IsChart reports whether its revisions are versions or digests, and not commits.
func (o Origin) IsChart() bool { return o.Chart != "" || strings.HasPrefix(o.RepoURL, "oci://") }

// Is reports whether both are one chart or one repository, however its URL is written.
func (o Origin) Is(other Origin) bool { return o.canonical() == other.canonical() }

func (o Origin) canonical() Origin {
	if o.IsChart() {
		return Origin{strings.TrimSuffix(o.RepoURL, "/"), o.Chart}
	}
	return Origin{RepoURL: document.GitRepository(o.RepoURL)}
}

// String is the chart's name, or else the FullName.
func (o Origin) String() string {
	if o.Chart != "" {
		return o.Chart
	}
	return o.FullName()
}

// FullName is the URL without credentials, followed by the chart's name if there is one.
func (o Origin) FullName() string {
	url, _ := problem.SplitCredentials(o.RepoURL)
	if o.Chart != "" {
		return strings.TrimSuffix(url, "/") + "/" + o.Chart
	}
	return url
}

// IsCalled reports whether a name is the end of the FullName, in whole parts.
func (o Origin) IsCalled(name string) bool {
	bare := func(url string) string {
		return "/" + strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(url), "/"), ".git"), ":", "/")
	}
	return strings.HasSuffix(bare(o.FullName()), bare(name))
}

// Artifact is one revision of an origin.
type Artifact struct {
	Origin
	Revision string
}
