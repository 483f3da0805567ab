package check

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Path returns what to GET below the endpoint's URL: an escaped path, and perhaps a query.
func (r Request) Path() (string, error) {
	template, err := r.Check.Template()
	if err != nil {
		return "", err
	}
	filled, err := r.Subject.fill(template)
	if err != nil {
		return "", err
	}
	if r.Check.Prometheus != nil {
		return "/api/v1/query?" + url.Values{"query": {filled}}.Encode(), nil
	}
	// Servers read %2E as a dot, so no escape keeps a whole segment of dots from being a step up.
	path, _, _ := strings.Cut(strings.ReplaceAll(strings.ToUpper(filled), "%2E", "."), "?")
	if segments := strings.Split(path, "/"); slices.Contains(segments, ".") || slices.Contains(segments, "..") {
		return "", errors.New(`a placeholder makes "." or ".." a segment of the path, so nothing was sent`)
	}
	return filled, nil
}

func (s Subject) fill(template rule.Template) (string, error) {
	var text strings.Builder
	for _, part := range template {
		if part.Field == "" {
			text.WriteString(part.Literal)
			continue
		}
		// An empty value would match every series that lacks the label, or name the parent path.
		value, name := s.valueOf(part)
		if value == "" {
			return "", fmt.Errorf("the Application has no %s; set it, or take it out of the check", name)
		}
		text.WriteString(escape(value, part.Position))
	}
	return text.String(), nil
}

func (s Subject) valueOf(part rule.TemplatePart) (value, name string) {
	switch part.Field {
	case rule.FieldName:
		return s.Name, "name"
	case rule.FieldNamespace:
		return s.Namespace, "destination namespace"
	case rule.FieldCluster:
		return s.Cluster, "destination cluster"
	}
	return s.Labels[part.Label], "label " + strconv.Quote(part.Label)
}

func escape(value string, position rule.Position) string {
	switch position {
	case rule.InURLPath:
		return url.PathEscape(value)
	case rule.InURLQuery:
		return url.QueryEscape(value)
	case rule.InRegexp:
		value = regexp.QuoteMeta(value)
	}
	// PromQL has Go's escapes. Those in hexadecimal are valid between either kind of quote.
	quoted := strconv.Quote(value)
	return strings.NewReplacer(`\\`, `\\`, `\"`, `\x22`, `'`, `\x27`).Replace(quoted[1 : len(quoted)-1])
}
