package commit

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	// mentionOfFiles finds each way to get at a chart's .Files, with the method and its argument where those follow.
	mentionOfFiles = regexp.MustCompile(`(?:\.Files\b|"Files")(?:\.(\w+)\s+("[^"\\]*"|\$\w+\b\.?))?`)
	// loopOverFiles finds the variable that takes each match of a literal glob.
	loopOverFiles = regexp.MustCompile(`range\s+(\$\w+)\s*,\s*\$\w*\s*:=\s*\(?\s*\$?\w*\.Files\.Glob\s+"`)
	// Each begins with a fixed text, which is many times faster to search for.
	callOfInclude, callOfTemplate = regexp.MustCompile(`include\s+"([^"]*)"`), regexp.MustCompile(`template\s+"([^"]*)"`)
)

// embeddedFiles tells which other files of its folder a chart's templates may read through .Files.
// values are searched too, since a template can run them with tpl.
func (r *reading) embeddedFiles(folder string, values [][]byte, hasDependencies bool) func(file string) bool {
	var texts []string
	known := true
	templates, _ := r.tree.locate(path.Join(folder, "templates")) // Reading the folder reports an error.
	templates.walk(templates.path, func(file string, template Entry) {
		if template.Type == Link {
			target, _ := r.tree.locate(file)
			template = target.Entry
		}
		texts, known = append(texts, string(template.content())), known && template.Type == File
	})
	if len(texts) == 0 && templates.Type != Submodule { // A dependency sees only its own files.
		return func(string) bool { return false }
	}
	known = known && templates.Type == Folder
	all := strings.Join(texts, "\n")
	calls := slices.Concat(callOfInclude.FindAllStringSubmatch(all, -1), callOfTemplate.FindAllStringSubmatch(all, -1))
	callsLibrary := hasDependencies && slices.ContainsFunc(calls, func(call []string) bool {
		return !strings.Contains(all, `define "`+call[1]+`"`)
	})
	for _, text := range values {
		texts = append(texts, string(text))
	}
	var globs []string
	for _, text := range texts {
		found, complete := globsIn(text)
		globs, known = append(globs, found...), known && complete
	}
	return func(file string) bool {
		matches := func(glob string) bool {
			// Helm lets ** stand for any text, and doublestar only for whole folders.
			if start, _, isDeep := strings.Cut(glob, "**"); isDeep && !strings.ContainsAny(start, `*?[{\`) {
				return strings.HasPrefix(file, start)
			}
			matched, err := doublestar.Match(glob, file)
			return glob == file || matched || err != nil || strings.Contains(glob, "**")
		}
		return !known || slices.ContainsFunc(globs, matches) || callsLibrary && !isValuesOrProse(file)
	}
}

// globsIn lists the files and globs that a template names. It is false if the template computes one.
func globsIn(template string) (globs []string, complete bool) {
	if !strings.Contains(template, "Files") {
		return nil, true
	}
	var loopVariables []string
	for _, loop := range loopOverFiles.FindAllStringSubmatch(template, -1) {
		assignment := regexp.MustCompile(regexp.QuoteMeta(loop[1]) + `\s*:?=`)
		if !assignment.MatchString(template) {
			loopVariables = append(loopVariables, loop[1])
		}
	}
	for _, mention := range mentionOfFiles.FindAllStringSubmatch(template, -1) {
		switch argument := mention[2]; {
		case strings.HasPrefix(argument, `"`):
			globs = append(globs, strings.Trim(argument, `"`))
		case !slices.Contains(loopVariables, argument):
			return nil, false
		}
	}
	return globs, true
}

// isValuesOrProse picks the files that a library chart's helpers are taken not to read.
func isValuesOrProse(file string) bool {
	extension := path.Ext(file)
	isYAML := extension == ".yaml" || extension == ".yml"
	return extension == ".md" || isYAML && (strings.Contains(file, "values") || strings.HasPrefix(file, ".argocd-source"))
}
