package rule

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

var (
	// notInURL matches what a URL must have escaped. Go would escape such a path anew, and turn a value's %2F into a slash.
	notInURL = regexp.MustCompile(`[^\w\-.~!$&'()*+,;=:@/?%\[\]]`)
	// dotSegment matches . and .. as any common server reads them.
	dotSegment = regexp.MustCompile(`[/\\]\.\.?([/\\;]|$)`)
)

// ParsePath cuts the path of an HTTP check, which may have a query, at its placeholders.
func ParsePath(text string) (Template, error) {
	if !strings.HasPrefix(text, "/") || strings.HasPrefix(text, "//") {
		return nil, errors.New(`it must start with one slash, since it is added to the endpoint's URL. Write one such as "/smoke/{{ .name }}"`)
	}
	var template Template
	position, decoded := InURLPath, ""
	for text != "" {
		if strings.HasPrefix(text, "{{") {
			part, rest, err := cutPlaceholder(text)
			if err != nil {
				return nil, err
			}
			part.Position = position
			template, text, decoded = append(template, part), rest, decoded+"value"
			continue
		}
		literal, _, _ := strings.Cut(text, "{{")
		if char := notInURL.FindString(literal); char != "" {
			return nil, fmt.Errorf("a URL cannot have %q. Write %s", char, url.PathEscape(char))
		}
		if _, err := url.PathUnescape(literal); err != nil {
			return nil, errors.New("a % is not followed by two hexadecimal digits. Write %25 for a percent sign")
		}
		if position == InURLPath {
			path, _, hasQuery := strings.Cut(literal, "?")
			plain, _ := url.PathUnescape(path) // The whole literal has just been decoded.
			if decoded += plain; hasQuery {
				position = InURLQuery
				decoded += "/"
			}
		}
		template, text = append(template, TemplatePart{Literal: literal}), text[len(literal):]
	}
	if dotSegment.MatchString(decoded) {
		return nil, errors.New(`it has "." or ".." as a segment, and a check cannot leave the endpoint's URL. Remove that segment`)
	}
	return template, nil
}
