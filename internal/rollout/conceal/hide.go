package conceal

import (
	"regexp"
	"slices"
	"strings"
)

// wordPattern matches what lies between plain punctuation. A dot before a digit belongs to the word, as in a version.
// So do the characters that encodings use, such as % and +, and the padding "==".
var wordPattern = regexp.MustCompile("(?:[^\\s_.,:;'\"`()\\[\\]{}<>=/\\\\@?-]|==+)+(?:\\.\\d[^\\s_.,:;'\"`()\\[\\]{}<>=/\\\\@?-]*)*(?:=$)?")

const (
	// shortestPart is the length from which a part of a value gives some of it away. A shorter text counts only as a whole value.
	shortestPart = 4
	// longestValue bounds the work on one field. A longer text is a file, which is never safe as a whole.
	longestValue = 256
	// mostTinyWords may follow each other. More letters or small numbers in a row may be a value that is spelt out.
	mostTinyWords = 3
)

type word struct {
	text, folded string
	// before is the punctuation between the last word and this one.
	before         string
	public, hidden bool
}

// hide puts Hidden in the place of each run of words that are not safe.
func (s *secrets) hide(text string) string {
	if !s.rendered && s.folded == "" {
		return text
	}
	if before, after, found := strings.Cut(text, Hidden); found {
		return s.hide(before) + Hidden + s.hide(after)
	}
	for _, value := range s.punctuation {
		text = strings.ReplaceAll(text, value, "\x00") // It is no common word.
	}
	words, rest := s.split(text)
	s.markUnknown(words)
	s.markValues(words)
	s.markScraps(words)

	var shown strings.Builder
	for i, w := range words {
		switch {
		case !w.hidden:
			shown.WriteString(w.before + w.text)
		case i == 0 || !words[i-1].hidden || strings.ContainsAny(w.before, "\n") || strings.Contains(w.before, " ") && len(w.before) > 1:
			shown.WriteString(w.before + Hidden)
		}
	}
	return shown.String() + rest
}

// split returns the words, and the punctuation after the last.
func (s *secrets) split(text string) (words []word, rest string) {
	end := 0
	for _, at := range wordPattern.FindAllStringIndex(text, -1) {
		w := word{text: text[at[0]:at[1]], before: text[end:at[0]]}
		lower := strings.ToLower(w.text)
		w.folded, w.public = fold(lower), s.public[lower] || s.public[strings.TrimPrefix(lower, "v")]
		words, end = append(words, w), at[1]
	}
	return words, text[end:]
}

func (s *secrets) markUnknown(words []word) {
	for i, w := range words {
		words[i].hidden = !w.public && (s.rendered && !isCommon(w.text) || strings.Contains(w.text, "\x00"))
	}
}

// markValues hides each run of words that spells a value or a part of one.
func (s *secrets) markValues(words []word) {
	for first, w := range words {
		run := ""
		for last := first; w.folded != "" && last < min(len(words), first+longestValue); last++ {
			if run += words[last].folded; !s.hasPart(run) {
				break
			}
			if len(run) >= shortestPart || s.hasValue(run) || last > first && isTiny(w) {
				hideAll(words[first : last+1])
			}
		}
		if !w.hidden && (slices.ContainsFunc(piecesOf(w.text), s.mayHavePart) || s.isWithin(w.folded)) {
			hideAll(words[first : first+1])
		}
	}
}

// mayHavePart reports whether a piece of a word is a value or a part of one, or joins such a part to another word.
func (s *secrets) mayHavePart(piece string) bool {
	if piece = strings.ToLower(piece); len(piece) < shortestPart {
		return len(piece) > 1 && s.hasValue(piece)
	}
	if !s.rendered || isOneWord(piece) {
		return s.hasPart(piece)
	}
	for end := shortestPart; end <= len(piece); end++ {
		if s.hasPart(piece[end-shortestPart : end]) {
			return true
		}
	}
	return false
}

// isWithin reports whether a whole value is within a word. A template or an escape such as %3A can join it to another.
func (s *secrets) isWithin(folded string) bool {
	for value := range strings.SplitSeq(s.folded, "\n") {
		if (len(value) >= shortestPart || len(value) == 3 && isNumber(value)) && strings.Contains(folded, value) {
			return true
		}
	}
	return false
}

// markScraps hides the tiny words that may be the rest of something hidden: an encoding has punctuation at random places.
func (s *secrets) markScraps(words []word) {
	joins := func(scrap, other word, punctuation string) bool {
		return other.hidden && isTiny(scrap) && !strings.ContainsAny(punctuation, " \n")
	}
	for i := 1; i < len(words); i++ {
		if joins(words[i], words[i-1], words[i].before) {
			hideAll(words[i : i+1])
		}
	}
	for i := len(words) - 1; i > 0; i-- {
		if joins(words[i-1], words[i], words[i].before) {
			hideAll(words[i-1 : i])
		}
	}
	tiny := 0
	for i, w := range words {
		if tiny++; w.public || !isTiny(w) {
			tiny = 0
		}
		if s.rendered && tiny > mostTinyWords {
			hideAll(words[i-mostTinyWords : i+1])
		} else if s.rendered && tiny > 1 && w.before == " " { // No sentence has that, and a list of bytes does.
			hideAll(words[i-1 : i+1])
		}
	}
}

// isTiny is true of a single letter and of a number.
func isTiny(w word) bool { return len(w.text) == 1 || isNumber(w.text) }

func hideAll(words []word) {
	for i := range words {
		words[i].hidden = !words[i].public
	}
}

// allows reports whether a field's text may be shown.
func (s *secrets) allows(text string) bool {
	if !s.rendered {
		return s.hide(text) == text
	}
	if len(text) > longestValue || s.hide(text) != text {
		return false
	}
	folded := fold(text)
	if text == "" || s.public[strings.TrimPrefix(strings.ToLower(text), "v")] {
		return true
	}
	return folded != "" && !s.hasPart(folded) && (!isNumber(text) || s.allowsNumber(text))
}

// allowsNumber reports whether a number or a boolean may be shown. A number must be too short for any inline number, in any base up to 16.
func (s *secrets) allowsNumber(text string) bool {
	folded := fold(text)
	hasRoom := isNumber(folded) && s.fewestDigits > 0 && s.fewestDigits <= len(folded)+1
	isPart := len(folded) > 1 && s.hasPart(folded)
	return !s.rendered || !hasRoom && !isPart && isCommon(strings.TrimPrefix(text, "-"))
}
