package rule

import (
	"errors"
	"reflect"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// The limits of a rule. Checking and obeying one takes more than linear time and memory.
const (
	// MaxText bounds each text, such as a glob, a query or a jq program.
	MaxText  = 16 << 10
	maxItems = 10000
	maxWaves = 100
	// maxAlternatives bounds the patterns that the braces of a path's glob stand for, since each is tried in turn.
	maxAlternatives = 1000
	maxBraces       = 100
)

// validateSize checks every text and list in a rule.
func validateSize(problems *problem.List, at problem.Path, value reflect.Value) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.String:
		if value.Len() > MaxText {
			problems.Errorf(at, "Text is too long", "It has %d bytes, and the limit is %d. Shorten it, or divide the rule.", value.Len(), MaxText)
		}
	case reflect.Slice:
		limit := maxItems
		if value.Type() == reflect.TypeFor[[]Wave]() {
			limit = maxWaves
		}
		if value.Len() > limit {
			problems.Errorf(at, "List is too long", "It has %d elements, and the limit is %d. Remove some.", value.Len(), limit)
			return
		}
		for i := range value.Len() {
			validateSize(problems, at.Index(i), value.Index(i))
		}
	case reflect.Struct:
		for field, item := range value.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Anonymous {
				validateSize(problems, at, item)
			} else {
				validateSize(problems, at.Key(snakeCase(key)), item)
			}
		}
	default: // The maps are of labels, which Kubernetes keeps short.
	}
}

var errLargeGlob = errors.New("the glob stands for too many patterns")

// MatchPath reports whether a file matches a glob of paths. An error means that it is not known, as the glob is not valid or too large.
func MatchPath(glob, file string) (bool, error) {
	if isLargeGlob(glob) {
		return false, errLargeGlob
	}
	return doublestar.Match(glob, file)
}

// isLargeGlob errs on the side of yes, since it takes braces within braces to multiply too.
func isLargeGlob(glob string) bool {
	if len(glob) > MaxText || strings.Count(glob, "{") > maxBraces {
		return true
	}
	alternatives := 1
	for _, after := range strings.Split(glob, "{")[1:] {
		if alternatives *= strings.Count(after, ",") + 1; alternatives > maxAlternatives {
			return true
		}
	}
	return false
}
