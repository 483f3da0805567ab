package preview

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// Revision is a branch, a commit or a chart version that someone asks about.
type Revision struct {
	Name string
	// Source is the name of a chart, or the end of a repository's URL. It may be empty where only one fits.
	Source string
	// Follows limits it to the sources that have one of these as their targetRevision.
	Follows []string
}

// Origin is a chart or a Git repository.
type Origin struct {
	RepoURL, Chart string
	IsChart        bool
}

func originOf(source change.Source) Origin {
	return Origin{source.RepoURL, source.Chart, source.IsChart()}
}

// is reports whether both are one chart or one repository, however its URL is written.
func (o Origin) is(other Origin) bool {
	return change.Source{RepoURL: o.RepoURL, Chart: o.Chart}.Origin() == change.Source{RepoURL: other.RepoURL, Chart: other.Chart}.Origin()
}

func (o Origin) String() string {
	if o.Chart != "" {
		return o.Chart
	}
	plain, _ := problem.SplitCredentials(o.RepoURL)
	return plain
}

func (o Origin) isCalled(name string) bool {
	bare := func(url string) string {
		return "/" + strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(url), "/"), ".git")
	}
	return o.Chart == name || o.Chart == "" && strings.HasSuffix(strings.ReplaceAll(bare(o.String()), ":", "/"), strings.ReplaceAll(bare(name), ":", "/"))
}

var versionLike = regexp.MustCompile(`^(sha256:|[~^]?v?\d+\.[\d*x])`)

// OriginIn finds what the revision is of. One that reads like a version is a chart's, if there is a chart.
func (r Revision) OriginIn(applications []document.Document) (Origin, error) {
	var all []Origin
	for _, application := range applications {
		for _, source := range writtenInputs(application).Sources {
			if origin := originOf(source); !slices.ContainsFunc(all, origin.is) {
				all = append(all, origin)
			}
		}
	}
	fitting := slices.DeleteFunc(slices.Clone(all), func(o Origin) bool {
		if r.Source != "" {
			return !o.isCalled(r.Source)
		}
		return o.IsChart != versionLike.MatchString(r.Name)
	})
	if len(fitting) == 0 && r.Source == "" {
		fitting = all
	}
	switch {
	case len(all) == 0:
		return Origin{}, errors.New("it has no Application with a source")
	case len(fitting) == 0:
		return Origin{}, fmt.Errorf("no source is called %q: write one of %s", r.Source, enumerateOrigins(all))
	case len(fitting) > 1:
		return Origin{}, fmt.Errorf("%s may be a revision of %s: say which with --source", r.Name, enumerateOrigins(fitting))
	}
	return fitting[0], nil
}

func enumerateOrigins(origins []Origin) string {
	names := make([]string, len(origins))
	for i, origin := range origins {
		names[i] = origin.String()
	}
	return problem.Enumerate(names)
}

func (r Revision) moves(source change.Source, origin Origin) bool {
	follows := func(branch string) bool {
		return strings.TrimPrefix(branch, "refs/heads/") == strings.TrimPrefix(orHead(source.TargetRevision), "refs/heads/")
	}
	return originOf(source).is(origin) && (len(r.Follows) == 0 || slices.ContainsFunc(r.Follows, follows))
}
