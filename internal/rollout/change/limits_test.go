package change_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/measure"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func withHelm(helm map[string]any) change.Inputs {
	return change.Inputs{Sources: []change.Source{change.NewSource(document.Document{"repoURL": "charts", "chart": "app", "helm": helm}, "v1")}}
}

// beneathLongKeys nests a value beneath 64,000 bytes of keys. first tells two such paths apart in their middle.
func beneathLongKeys(first, value string) string {
	keys := strings.Repeat("{"+strings.Repeat("k", 1000)+": ", 32)
	return keys + "{" + first + ": " + keys + value + strings.Repeat("}", 65)
}

func TestLongKeysTakeMemoryInProportion(t *testing.T) {
	list := "list: [" + strings.Repeat("1,", 7000) + "]"
	before := beneathLongKeys("a", "{image: {tag: v1}, "+list+"}")
	for name, c := range map[string]struct{ after, want string }{
		"an image":    {beneathLongKeys("a", "{image: {tag: v2}, "+list+"}"), "[[image values]]"},
		"another key": {beneathLongKeys("b", "{image: {tag: v1}, "+list+"}"), "[[image values] [values]]"},
	} {
		t.Run(name, func(t *testing.T) {
			measure.AllocatesAtMost(t, 64<<20, func() {
				changes := change.Diff(withHelm(map[string]any{"values": before}), withHelm(map[string]any{"values": c.after}), rule.DefaultImageKeys)
				if got := changes[0]; fmt.Sprint(got.Claims) != c.want || got.Cosmetic || len(got.Summary) > 2000 {
					t.Errorf("got %v with a summary of %d bytes, want %s", got.Claims, len(got.Summary), c.want)
				}
			})
		})
	}
}

func TestASummaryStaysShort(t *testing.T) {
	long := strings.Repeat("x", 300000)
	after := withHelm(map[string]any{"parameters": []any{map[string]any{"name": long, "value": "1"}, map[string]any{"name": "image.tag", "value": long}}})
	if summary := change.Diff(withHelm(nil), after, rule.DefaultImageKeys)[0].Summary; len(summary) > 1000 || !strings.HasPrefix(summary, "image unset -> xxx") {
		t.Errorf("the summary has %d bytes: %.100s", len(summary), summary)
	}
}

func oversizedValues() map[string]map[string]any {
	var deep any = "leaf"
	for range 5000 {
		deep = map[string]any{"a": deep}
	}
	return map[string]map[string]any{
		"aliases":       {"values": "a: &a " + strings.Repeat("x", 40000) + "\nb: [" + strings.Repeat("*a,", 10000) + "]"},
		"many values":   {"values": "a: [" + strings.Repeat("{a},", 100000) + "]"},
		"a deep text":   {"values": strings.Repeat("{a: ", 5000) + strings.Repeat("}", 5000)},
		"a deep object": {"valuesObject": deep},
		"a long list":   {"valuesObject": map[string]any{"a": make([]any, 100000)}},
	}
}

func TestOversizedValuesCountAsEveryKindThatTheyMayHide(t *testing.T) {
	for name, helm := range oversizedValues() {
		t.Run(name, func(t *testing.T) {
			small, large := withHelm(map[string]any{"values": "a: 1"}), withHelm(helm)
			helm["parameters"] = []any{map[string]any{"name": "replicas", "value": "2"}}
			edited := withHelm(helm)
			measure.AllocatesAtMost(t, 128<<20, func() {
				if got, want := describe(change.Diff(small, large, nil)), "[[values] [image values]] values (a, too large to compare by key)"; got != want {
					t.Errorf("got %.200s, want %s", got, want)
				}
				if got, want := describe(change.Diff(large, edited, nil)), "[[values]] values (replicas)"; got != want {
					t.Errorf("got %.200s, want %s", got, want)
				}
			})
		})
	}
}

func TestAnOverlayNeverDropsOversizedValues(t *testing.T) {
	for name, helm := range oversizedValues() {
		source := withHelm(helm).Sources[0]
		source.Overlay = change.Overlay{Values: map[string]any{"held": "old"}}.Encode()
		text := source.Document().Text("helm", "values")
		if _, err := change.ParseValues([]byte(text)); err == nil || !strings.Contains(text, "too large") {
			t.Errorf("%s: Helm would take %.200q", name, text)
		}
	}
}
