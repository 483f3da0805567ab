package rule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var references = map[string]rule.Reference{
	"db":                  {Name: "db"},
	"shop/db":             {Namespace: "shop", Name: "db"},
	"Job/db":              {Kind: "Job", Name: "db"},
	"Job//db":             {Kind: "Job", Name: "db"},
	"Job/shop/db":         {Kind: "Job", Namespace: "shop", Name: "db"},
	"batch/Job//db":       {Group: "batch", Kind: "Job", Name: "db"},
	"batch/Job/shop/db":   {Group: "batch", Kind: "Job", Namespace: "shop", Name: "db"},
	"batch///db":          {Group: "batch", Name: "db"},
	"///db":               {Name: "db"},
	" Job / db\n":         {Kind: "Job", Name: "db"},
	"ClusterRole/a:B.c":   {Kind: "ClusterRole", Name: "a:B.c"},
	"core/db":             {Namespace: "core", Name: "db"},
	"Job / requires / db": {Kind: "Job", Namespace: "requires", Name: "db"},
}

var badReferences = map[string]string{
	"":                       "it has no name",
	"Job/":                   "it has no name",
	"a/B/c/d/e":              "it has 5 parts",
	"my db":                  "contains a space",
	"a\u200bb":               "does not print",
	"Job/db-*":               "takes no glob",
	"{{name}}":               "takes no glob or template",
	"job//db":                `the kind "job" is not capitalised`,
	"batch/Job/db":           `as in "batch/Job//db"`,
	"apps/v1/Deployment/api": `as in "apps/Deployment//api"`,
	"v1/Service/db":          "the core group has no name",
	"core/Service//db":       "the core group has no name",
}

func TestReferences(t *testing.T) {
	for text, want := range references {
		if got, err := rule.ParseReference(text); got != want || err != nil {
			t.Errorf("%q gives %#v, %v", text, got, err)
		}
	}
	for text, want := range badReferences {
		if _, err := rule.ParseReference(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func FuzzParseReference(f *testing.F) {
	for text := range references {
		f.Add(text)
	}
	for text := range badReferences {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reference, err := rule.ParseReference(text)
		if err != nil {
			return
		}
		if again, err := rule.ParseReference(reference.String()); again != reference || strings.ContainsAny(reference.String(), " ,\n") {
			t.Errorf("%q prints as %q, which gives %#v, %v", text, reference, again, err)
		}
	})
}

var globs = []struct {
	pattern rule.Glob
	text    string
	matches bool
}{
	{"", "any", true},
	{"job", "job-1", false},
	{"job-*", "job-1.a", true},
	{"job-?", "job-12", false},
	{"a.b", "axb", false},
	{"[a-c]x", "bx", true},
	{"[!a]x", "ax", false},
	{"{db,api}-*", "api-1", true},
	{`a\*`, "ab", false},
	{"db{,-old}", "db", true},
	{"db{,-old}", "db-old", true},
	{"a*a", "a", false},
	{"?", "", false},
	{"a{,}", "a", true},
	{"0{", "00", false},
	{"[ab^-]", "-", true},
}

func TestGlobs(t *testing.T) {
	for _, test := range globs {
		if test.pattern.Matches(test.text) != test.matches {
			t.Errorf("%q on %q gives %v", test.pattern, test.text, !test.matches)
		}
	}
}

// FuzzGlob looks for a pattern that would panic in the agent.
func FuzzGlob(f *testing.F) {
	for _, test := range globs {
		f.Add(string(test.pattern), test.text)
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if glob := rule.Glob(pattern); glob.Matches(text) && glob != "" && glob.IsLiteral() && pattern != text {
			t.Errorf("%q matches %q", pattern, text)
		}
	})
}

func TestSelectorsAgreeWithKubernetes(t *testing.T) {
	seeded.Run(t, 500, func(r *rand.Rand) {
		key, value := func() string { return seeded.Pick(r, "a", "b") }, func() string { return seeded.Pick(r, "1", "2", "3") }
		selector := rule.Selector{MatchLabels: seeded.Pick(r, nil, map[string]string{key(): value()})}
		for range 1 + r.IntN(2) {
			e := rule.Expression{Key: key(), Operator: seeded.Pick(r, rule.In, rule.NotIn, rule.Exists, rule.DoesNotExist)}
			if e.Operator == rule.In || e.Operator == rule.NotIn {
				e.Values = []string{value(), value()}
			}
			selector.MatchExpressions = append(selector.MatchExpressions, e)
		}
		parsed, err := labels.Parse(selector.String())
		if set := (labels.Set{key(): value(), key(): value()}); err != nil || parsed.Matches(set) != selector.Matches(set) {
			t.Errorf("%s on %v gives %v (%v)", selector, set, selector.Matches(set), err)
		}
	})
}

func TestALastWaveTakesOnlyTheRest(t *testing.T) {
	waves := []rule.Wave{{Selector: rule.Selector{MatchLabels: map[string]string{"a": "1"}}}, {Selector: rule.Selector{MatchLabels: map[string]string{"b": "1"}}}, {}}
	for text, want := range map[string][]int{"a=1": {0}, "a=1,b=1": {0, 1}, "a=2": {2}} {
		set, _ := labels.ConvertSelectorToLabelsMap(text)
		if got := rule.SelectorsOf(waves).Matching(set); !slices.Equal(got, want) {
			t.Errorf("%s is in %v, want %v", text, got, want)
		}
	}
}

func TestMaxUpdateOfTen(t *testing.T) {
	for limit, want := range map[rule.MaxUpdate]int{"": 10, "0": 0, "0%": 0, "3": 3, "1%": 1, "25%": 2, "100%": 10} {
		if got := limit.Of(10); got != want || limit.Holds() != (want == 0) {
			t.Errorf("%q lets %d go, want %d", limit, got, want)
		}
	}
}
