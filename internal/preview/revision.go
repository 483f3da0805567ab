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
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Revision is a branch, a commit or a chart version that someone asks about.
type Revision struct {
	Name string
	// Source is the name of a chart, or the end of a repository's URL. It may be empty where only one fits.
	Source string
	// Follows limits it to the sources that have one of these as their targetRevision.
	Follows []string
}

func originOf(source change.Source) rule.Origin {
	return rule.Origin{RepoURL: source.RepoURL, Chart: source.Chart}
}

var versionLike = regexp.MustCompile(`^(sha256:|[~^]?v?\d+\.[\d*x])`)

// OriginIn finds what the revision is of. One that reads like a version is a chart's, if there is a chart.
func (r Revision) OriginIn(applications []document.Document) (rule.Origin, error) {
	var all []rule.Origin
	for _, application := range applications {
		for _, source := range writtenInputs(application).Sources {
			if origin := originOf(source); !slices.ContainsFunc(all, origin.Is) {
				all = append(all, origin)
			}
		}
	}
	fitting := slices.DeleteFunc(slices.Clone(all), func(o rule.Origin) bool {
		if r.Source != "" {
			return !o.IsCalled(r.Source)
		}
		return o.IsChart() != versionLike.MatchString(r.Name)
	})
	if len(fitting) == 0 && r.Source == "" {
		fitting = all
	}
	switch {
	case len(all) == 0:
		return rule.Origin{}, errors.New("it has no Application with a source")
	case len(fitting) == 0:
		return rule.Origin{}, fmt.Errorf("no source is called %q: write one of %s", r.Source, enumerateOrigins(all))
	case len(fitting) > 1:
		return rule.Origin{}, fmt.Errorf("%s may be a revision of %s: say which with --source", r.Name, enumerateOrigins(fitting))
	}
	return fitting[0], nil
}

func enumerateOrigins(origins []rule.Origin) string {
	names := make([]string, len(origins))
	for i, origin := range origins {
		names[i] = origin.String()
	}
	return problem.Enumerate(names)
}

func (r Revision) moves(source change.Source, origin rule.Origin) bool {
	follows := func(branch string) bool {
		return strings.TrimPrefix(branch, "refs/heads/") == strings.TrimPrefix(orHead(source.TargetRevision), "refs/heads/")
	}
	return originOf(source).Is(origin) && (len(r.Follows) == 0 || slices.ContainsFunc(r.Follows, follows))
}
