package rule

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// FileKinds are the kinds that a file of an inspected commit can be.
var FileKinds = []Change{ChangeChartVersion, ChangeValues, ChangeImage, ChangeManifests}

// Inspects reports whether the class looks at the files of a commit.
func (c *RolloutClass) Inspects() bool { return c.InspectCommits || len(c.Paths) > 0 }

// ClaimsPath reports whether one of the class's globs matches a file. A glob matches itself, so it can stand for a file that is not known.
func (c *RolloutClass) ClaimsPath(file string) bool {
	return slices.ContainsFunc(c.Paths, func(glob string) bool { return glob == file || doublestar.MatchUnvalidated(glob, file) })
}

// FileChange is a file of an inspected commit, as the classes see it.
type FileChange struct {
	Path string
	// Kinds is what the file counts as, followed by the kind that it falls under where no class names the first.
	Kinds []Change
	// Uninspected is what its commit counts as to a class that does not inspect.
	Uninspected Change
}

const fileMark = "file:"

// Claim writes the file as a list of kinds, which is how every change is passed to a policy and stored.
func (f FileChange) Claim() []Change {
	return slices.Concat(f.Kinds, []Change{f.Uninspected, Change(fileMark + f.Path)})
}

// FileChangeOf reads what Claim has written. It is false for the claim of any other change.
func FileChangeOf(claim []Change) (FileChange, bool) {
	n := len(claim)
	if n < 3 {
		return FileChange{}, false
	}
	file, isFile := strings.CutPrefix(string(claim[n-1]), fileMark)
	return FileChange{Path: file, Kinds: claim[: n-2 : n-2], Uninspected: claim[n-2]}, isFile
}

func (c *RolloutClass) validatePaths(problems *problem.List) {
	for i, glob := range c.Paths {
		switch at := problem.At("paths").Index(i); {
		case isLargeGlob(glob):
			problems.Errorf(at, "Glob is too large", "It has over %d braces, or they stand for over %d patterns. Use * in place of some, or list several globs.", maxBraces, maxAlternatives)
		case glob == "" || !doublestar.ValidatePattern(glob):
			problems.Errorf(at, "Invalid glob", "%q is not a glob. Close each [ and {, and write one such as \"**/dashboards/*.json\".", glob)
		case glob != path.Clean(glob) || path.IsAbs(glob) || glob == "." || strings.HasPrefix(glob+"/", "../"):
			problems.Errorf(at, "Path would match nothing",
				"%q is not written as Git names a file. Start at the root of the repository, with no \"/\", \"./\" or \"../\", and end a folder with \"/**\".", glob)
		case strings.HasPrefix(glob, "!"):
			problems.Errorf(at, "Path would match nothing", "%q does not exclude anything. Give those files to a manual class, which wins over an automatic one.", glob)
		}
	}
	claimsFiles := slices.ContainsFunc(c.Changes, func(kind Change) bool { return kind == ChangeAny || slices.Contains(FileKinds, kind) })
	if c.InspectCommits && len(c.Paths) == 0 && len(c.Changes) > 0 && !claimsFiles {
		problems.Errorf(problem.At("inspect_commits"), "Unused inspect_commits",
			"No file of a commit is of this class's kinds. Add chart_version, values, image or manifests to changes, or remove inspect_commits.")
	}
}
