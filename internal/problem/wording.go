package problem

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

// Closest returns the known word that word is probably a misspelling of.
func Closest[S ~string](word S, known []S) (S, bool) {
	plain := func(s S) string { return strings.ToLower(strings.ReplaceAll(string(s), "_", "")) }
	var best S
	bestDistance := 3
	if len(word) < 4 {
		bestDistance = 2
	}
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if distance := levenshtein.Distance(plain(word), plain(candidate), nil); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}

// Suggest returns a sentence that offers the closest known word, or else all of them.
func Suggest[S ~string](word S, known []S) string {
	if closest, ok := Closest(word, known); ok {
		return fmt.Sprintf("Did you mean %q?", closest)
	}
	quoted := make([]string, len(known))
	for i, candidate := range known {
		quoted[i] = strconv.Quote(string(candidate))
	}
	return "Use one of " + strings.Join(quoted, ", ") + "."
}

// MaxEnumerated is how many names Enumerate shows.
const MaxEnumerated = 5

// Enumerate lists the first few names and counts the rest, so that a fleet fits in a sentence.
func Enumerate(names []string) string {
	if len(names) <= MaxEnumerated {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:MaxEnumerated], ", "), len(names)-MaxEnumerated)
}

// Count reads like "1 set" or "2 sets".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "y"):
		return fmt.Sprintf("%d %sies", n, strings.TrimSuffix(noun, "y"))
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// TypeOf names the type of a decoded value as a user would.
func TypeOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "a string"
	case bool:
		return "true or false"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	default:
		return "a number"
	}
}

// Sentence gives an error the capital and full stop of a diagnostic's detail.
func Sentence(err error) string {
	text := strings.TrimSuffix(err.Error(), ".") + "."
	if word, _, _ := strings.Cut(text, " "); strings.ContainsAny(word, "_./") {
		return text // it starts with an argument or an address
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// OneLine writes each character that is not printable as an escape, so that a user's text cannot steer a terminal or forge a line.
func OneLine(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}

// printable is OneLine for a text whose own lines must stay.
func printable(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = OneLine(line)
	}
	return strings.Join(lines, "\n")
}
