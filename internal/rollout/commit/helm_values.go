package commit

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var (
	urlScheme     = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	wholeVariable = regexp.MustCompile(`^\$([a-zA-Z_]\w*|\{\w+\})$`)
)

// valuePath turns an entry of valueFiles or fileParameters into a path from the root. It is false for a file that is elsewhere.
// Like Argo CD, it takes out each .. before it follows any link.
func (r *reading) valuePath(written string) (string, bool) {
	first, rest, _ := strings.Cut(written, "/")
	isHere, isRef := r.refs[first]
	switch scheme := strings.ToLower(urlScheme.FindString(written)); {
	case isRef:
		return path.Join(".", rest), isHere
	case scheme != "":
		// A Helm plugin takes a local file behind its own scheme, as in secrets://secrets.yaml.
		r.opaque = r.opaque || scheme != "http:" && scheme != "https:"
		r.readURL(written)
		return "", false
	case first == "", wholeVariable.MatchString(first) && !strings.Contains(first, "ARGOCD_"): // Argo CD puts nothing in place of a variable that it lacks.
		return path.Join(".", rest), true
	case strings.Contains(written, "$"):
		r.opaque = true
	}
	return path.Join(r.path, written), true
}

func isGlob(file string) bool { return strings.ContainsAny(file, "*?[") }

// readValues reads a value file, a glob of them, or a file parameter. It returns the file, or no File if it is not one that can be seen.
func (r *reading) readValues(file string, as role) Entry {
	switch {
	case strings.Contains(file, "$"): // Argo CD fills in a variable.
		r.opaque = true
	case isGlob(file) && as != asParameter:
		r.readFile(file, asValues) // Before Argo CD 3.4, it is a name.
		folder, glob := doublestar.SplitPattern(file)
		r.readFolder(folder, asValues, func(below string) role {
			if matches, err := rule.MatchPath(glob, below); matches || err != nil {
				return asValues
			}
			return unread
		})
		if strings.Contains(glob, "/") || strings.Contains(glob, "**") {
			r.readSubmodules(folder, asValues)
		}
	default:
		return orEmpty(r.readFile(r.behindLinks(file, as), as).Entry)
	}
	return Entry{}
}

// maxValueLinks is how many links Argo CD follows from a value file.
const maxValueLinks = 10

// behindLinks returns the path that Argo CD gives to Helm for a value file. It joins a link's target to the
// path as that is written, which leads elsewhere than on disk if a folder on the way is a link too.
func (r *reading) behindLinks(file string, as role) string {
	for range maxValueLinks {
		folder, _ := r.tree.locate(path.Dir(file)) // Reading the file reports an error.
		link := folder.child(path.Base(file))
		if link.Type != Link || len(link.Data) > MaxPathBytes {
			break
		}
		target := path.Join(path.Dir(file), string(link.Data))
		if path.IsAbs(string(link.Data)) || leavesRoot(target) {
			break
		}
		r.uses = append(r.uses, use{path.Join(r.follow(path.Dir(file), as).path, link.Name), always(as)})
		file = target
	}
	return file
}

func leavesRoot(file string) bool { return strings.HasPrefix(file+"/", "../") }

// valuePaths lists a source's valueFiles and fileParameters as they are written.
func valuePaths(source document.Document) (valueFiles, parameters []string) {
	for _, parameter := range source.Objects("helm", "fileParameters") {
		parameters = append(parameters, parameter.Text("path"))
	}
	return source.Texts("helm", "valueFiles"), parameters
}

// namesRef reports whether a source takes a file through a ref, such as $values.
func namesRef(source document.Document, ref string) bool {
	valueFiles, parameters := valuePaths(source)
	return slices.ContainsFunc(slices.Concat(valueFiles, parameters), func(written string) bool { return strings.HasPrefix(written, ref+"/") })
}

// readThroughRef reads the files that another source names with a ref.
func (r *reading) readThroughRef(other document.Document, ref string) {
	read := func(paths []string, as role) {
		for _, written := range paths {
			if file, found := strings.CutPrefix(written, ref+"/"); found {
				r.readValues(path.Join(".", file), as)
			}
		}
	}
	valueFiles, parameters := valuePaths(other)
	read(valueFiles, asValues)
	read(parameters, asParameter)
}
