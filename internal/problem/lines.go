package problem

import (
	"regexp"
	"slices"
	"strings"
)

// What Helm says of a value that a chart's schema rejects, where that quotes the value.
var (
	rejectedPattern = regexp.MustCompile(`(?m)^(\s*- at '.*?': )'.*' (does not match pattern )`)
	rejectedFormat  = regexp.MustCompile(`(?m)^(\s*- at '.*?': )(?:'.*'|\S+) (is not valid [\w-]+).*`)
	rejectedNumber  = regexp.MustCompile(`(?m)^(\s*- at '.*?': \w+: )got \S+, (want )`)
)

// WithoutRejectedValues takes the values out of Helm's list of what a chart's schema rejects, and keeps their keys and the rules.
// They may be from a value file, which no filter knows.
func WithoutRejectedValues(message string) string {
	if !strings.Contains(message, "- at '") {
		return message
	}
	message = rejectedPattern.ReplaceAllString(message, "${1}it $2")
	message = rejectedFormat.ReplaceAllString(message, "${1}it $2")
	return rejectedNumber.ReplaceAllString(message, "$1$2")
}

// heading is a line such as the name of a chart, above the list of its faults.
var heading = regexp.MustCompile(`^[\w.-]+:$`)

// FirstLine divides another program's error into its first line, and the lines that carry it on, as one: headings, lists
// and what is indented. It drops the rest, which is advice, a log or a whole object. Each list is sorted, since Helm's
// come in another order each time.
func FirstLine(message string) (first, continuation string) {
	first, rest, _ := strings.Cut(message, "\n")
	var parts, list []string
	endList := func() {
		if slices.Sort(list); len(list) > 0 {
			parts, list = append(parts, strings.Join(list, "; ")), nil
		}
	}
	for line := range strings.Lines(rest) {
		text := strings.TrimSpace(line)
		if strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "* ") {
			list = append(list, text[2:])
			continue
		}
		if text == "" {
			continue
		}
		if isIndented := line[0] == ' '; !isIndented && !heading.MatchString(text) {
			break
		}
		endList()
		parts = append(parts, text)
	}
	endList()
	return first, strings.Join(parts, " ")
}
