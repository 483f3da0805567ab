package conceal

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// wordList has the words of Kubernetes' fields, of the usual names of objects, and of the errors of Argo CD, Helm and
// Kubernetes. To add one is safe: a word that spells an inline value is hidden all the same.
//
//go:embed words.txt
var wordList string

var dictionary = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(wordList) {
		words[word] = true
	}
	return words
})

var (
	// smallNumber matches a number of up to three digits with its unit, a version of such numbers, and an API version.
	smallNumber = regexp.MustCompile(`^(v?\d{1,3}(\.\d{1,3}){0,2}|\d{1,3}(ms?|[sh%]|[KMGT]i?)|v\d(alpha|beta)\d)$`)
	// numbered matches letters, with a number such as tells siblings apart.
	numbered = regexp.MustCompile(`^([A-Za-z]{2,64})\d{0,3}$`)
)

// isCommon reports whether a word could stand in any chart or error, whatever the values are.
func isCommon(word string) bool {
	if smallNumber.MatchString(word) || dictionary()[word] || len(word) == 1 && unicode.IsLetter(rune(word[0])) {
		return true
	}
	letters := numbered.FindStringSubmatch(word)
	return letters != nil && !slices.ContainsFunc(piecesOf(letters[1]), func(piece string) bool { return !isCompound(strings.ToLower(piece)) })
}

func isOneWord(letters string) bool { return dictionary()[letters] || isInflected(letters) }

// piecesOf divides a word where its case changes, and around its numbers: "podIPs2" has pod, IPs and 2.
func piecesOf(word string) []string {
	var pieces []string
	for field := range strings.SplitSeq(word, ".") {
		runes, start := []rune(field), 0
		for i := 1; i < len(runes); i++ {
			endsAcronym := i+1 < len(runes) && unicode.IsLower(runes[i+1]) && string(runes[i+1:]) != "s"
			if unicode.IsDigit(runes[i]) != unicode.IsDigit(runes[i-1]) || unicode.IsUpper(runes[i]) && (unicode.IsLower(runes[i-1]) || endsAcronym) {
				pieces, start = append(pieces, string(runes[start:i])), i
			}
		}
		pieces = append(pieces, string(runes[start:]))
	}
	return pieces
}

// shortestStem keeps chance from making a compound or an inflected word.
const shortestStem = 3

// isCompound reports whether the letters are one word or several, as "configmaps" is.
func isCompound(letters string) bool {
	// ends has the places where a whole number of words ends.
	ends := []int{0}
	for end := shortestStem; end <= len(letters); end++ {
		if slices.ContainsFunc(ends, func(start int) bool { return end-start >= shortestStem && isInflected(letters[start:end]) }) {
			ends = append(ends, end)
		}
	}
	return dictionary()[letters] || ends[len(ends)-1] == len(letters)
}

// endings has each with what it takes the place of.
var endings = [][2]string{
	{"", ""},
	{"s", ""},
	{"es", ""},
	{"ies", "y"},
	{"ed", ""},
	{"ed", "e"},
	{"ied", "y"},
	{"ing", ""},
	{"ing", "e"},
	{"ly", ""},
	{"er", ""},
	{"er", "e"},
	{"ers", ""},
	{"ers", "e"},
	{"or", ""},
	{"or", "e"},
	{"ors", ""},
	{"ors", "e"},
	{"ion", ""},
	{"ion", "e"},
	{"ions", ""},
	{"ions", "e"},
	{"ation", "e"},
	{"able", ""},
	{"able", "e"},
}

func isInflected(letters string) bool {
	return slices.ContainsFunc(endings, func(ending [2]string) bool {
		stem, found := strings.CutSuffix(letters, ending[0])
		stem += ending[1]
		return found && len(stem) >= shortestStem && dictionary()[stem]
	})
}
