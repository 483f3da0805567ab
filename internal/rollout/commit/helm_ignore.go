package commit

import (
	"path"
	"slices"
	"strings"
)

// ignoreRules are the lines of a .helmignore. Helm leaves what they match out of .Files.
type ignoreRules []string

// parseIgnoreRules gives none for a file with an exception, which releases of Helm need not read alike.
func parseIgnoreRules(text string) ignoreRules {
	var rules ignoreRules
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		switch rule := strings.TrimSpace(line); {
		case strings.HasPrefix(rule, "!"):
			return nil
		case rule != "" && !strings.HasPrefix(rule, "#"):
			rules = append(rules, rule)
		}
	}
	return rules
}

// has reports whether a rule matches the file or one of its folders.
func (rules ignoreRules) has(file string) bool {
	for at := file; at != "."; at = path.Dir(at) {
		if slices.ContainsFunc(rules, func(rule string) bool {
			pattern, onlyFolders := strings.CutSuffix(rule, "/")
			name := at
			if !strings.Contains(pattern, "/") {
				name = path.Base(at)
			}
			matched, _ := path.Match(strings.TrimPrefix(pattern, "/"), name) // Helm refuses a chart with a bad pattern.
			return matched && (!onlyFolders || at != file)
		}) {
			return true
		}
	}
	return false
}
