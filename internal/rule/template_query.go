package rule

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var (
	errLoosePlaceholder = errors.New(`a placeholder is not in the quoted value of a label matcher, so it could change the query. Write it as in up{job="{{ .name }}"}`)
	errUnclosedString   = errors.New("a string is not closed. Add its closing quote")
)

// ParseQuery cuts PromQL at its placeholders. It takes them only in the value of a label matcher,
// since no escape keeps a value from being code anywhere else. It leaves the rest of the syntax to Prometheus.
func ParseQuery(query string) (Template, error) {
	s := queryScanner{rest: query}
	for s.rest != "" {
		var err error
		switch first := s.rest[0]; {
		case strings.HasPrefix(s.rest, "{{"):
			err = errLoosePlaceholder
		case first == '#':
			s.keep(strings.IndexAny(s.rest+"\n", "\r\n"))
		case first == '`':
			err = s.scanRawString()
		case first == '"' || first == '\'':
			err = s.scanString(first)
		default:
			s.code += strings.TrimSpace(s.rest[:1])
			s.code = s.code[max(0, len(s.code)-2):]
			s.keep(1)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(s.template, TemplatePart{Literal: s.literal.String()}), nil
}

type queryScanner struct {
	rest     string
	template Template
	// literal is the text since the last placeholder.
	literal strings.Builder
	// code is the last two characters since the last string, without spaces and comments.
	code string
}

func (s *queryScanner) keep(length int) {
	s.literal.WriteString(s.rest[:length])
	s.rest = s.rest[length:]
}

func (s *queryScanner) scanRawString() error {
	content, _, isClosed := strings.Cut(s.rest[1:], "`")
	if !isClosed {
		return errUnclosedString
	}
	if strings.Contains(content, "{{") {
		return errors.New("a placeholder is between backticks, where nothing can be escaped. Use double quotes")
	}
	s.code = ""
	s.keep(len(content) + 2)
	return nil
}

// marker stands for a placeholder in a regular expression. It is a group only where a value would be plain text.
const marker = "(?P<argosync>)"

func (s *queryScanner) scanString(quote byte) error {
	isRegexp, isExact := s.code == "=~" || s.code == "!~", strings.HasSuffix(s.code, "=")
	var value strings.Builder
	placeholders := 0
	s.code = ""
	for s.keep(1); s.rest == "" || s.rest[0] != quote; {
		if s.rest == "" {
			return errUnclosedString
		}
		if !strings.HasPrefix(s.rest, "{{") {
			char, _, rest, err := strconv.UnquoteChar(s.rest, quote)
			if err != nil {
				return errors.New(`a string has a backslash that starts no escape. Write \\ for a backslash`)
			}
			value.WriteRune(char)
			s.keep(len(s.rest) - len(rest))
			continue
		}
		part, rest, err := cutPlaceholder(s.rest)
		if err != nil {
			return err
		}
		if isRegexp {
			part.Position = InRegexp
		} else if !isExact {
			return errLoosePlaceholder
		}
		s.template, s.rest = append(s.template, TemplatePart{Literal: s.literal.String()}, part), rest
		s.literal.Reset()
		value.WriteString(marker)
		placeholders++
	}
	s.keep(1)
	if isRegexp && placeholders > 0 && countMarkers(value.String()) != placeholders {
		return errors.New("a regular expression with a placeholder is not valid, or has the placeholder in [] or after a backslash. Put it where plain text can stand")
	}
	return nil
}

func countMarkers(expression string) (count int) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return 0
	}
	for _, name := range compiled.SubexpNames() {
		if name == "argosync" {
			count++
		}
	}
	return count
}
