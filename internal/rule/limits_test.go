package rule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestARuleThatWouldTakeTooMuchIsRefused(t *testing.T) {
	meta, all := rule.Meta{Name: "large"}, []rule.Change{rule.ChangeAny}
	for want, r := range map[string]rule.Rule{
		"waves: List is too long":                   &rule.RolloutClass{Meta: meta, Changes: all, Waves: make([]rule.Wave, 101)},
		"group_by: List is too long":                &rule.RolloutClass{Meta: meta, Changes: all, GroupBy: slices.Repeat([]string{"env"}, 10001)},
		"paths[0]: Glob is too large":               &rule.RolloutClass{Meta: meta, Paths: []string{strings.Repeat("{a,a}", 40) + "b"}},
		"http.jq: Text is too long":                 &rule.Check{Meta: meta, HTTP: &rule.HTTPCheck{JQ: strings.Repeat("[", 9000) + strings.Repeat("]", 9000)}},
		"requires[0].application: Text is too long": &rule.ApplicationDependency{Meta: meta, Requires: []rule.Requirement{{Application: strings.Repeat("a", 17000)}}},
	} {
		problems := rule.Validate(r)
		if len(problems) != 1 || fmt.Sprintf("%s: %s", problems[0].Path, problems[0].Summary) != want {
			t.Errorf("got %.200v, want %s", problems.Err(), want)
		}
	}
}

func TestALargeGlobHasNoAnswer(t *testing.T) {
	if matches, err := rule.MatchPath("{dev,prod}/**/*.{yaml,yml}", "prod/eu/values.yml"); !matches || err != nil {
		t.Errorf("got %t, %v", matches, err)
	}
	for _, glob := range []string{strings.Repeat("{a,a}", 40) + "b", strings.Repeat("{a,{a,a},a}", 30) + "b", strings.Repeat("{", 5000) + strings.Repeat("}", 5000)} {
		if _, err := rule.MatchPath(glob, strings.Repeat("a", 40)); err == nil {
			t.Errorf("%.30s has an answer", glob)
		}
	}
}
