package policy_test

import (
	"os"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// The fixture fills every field of version 1. Add a file for a later version, and never edit this one.
func fixture(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/v1/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func decode(t *testing.T, text string) *policy.Policy {
	t.Helper()
	p, err := policy.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestVersion1OpensWhole(t *testing.T) {
	text := fixture(t, "policy.json")
	want, _ := document.FromJSON([]byte(text))
	if got, _ := document.FromJSON([]byte(decode(t, text).Encode())); !document.Equal(got, want) {
		t.Errorf("got  %s\nwant %s", got.JSON(), want.JSON())
	}
}

func TestDecodeRefusesWhatItDoesNotFullyUnderstand(t *testing.T) {
	for text, want := range map[string]string{
		``:                               "not valid JSON",
		`{"version": 1} {}`:              "not valid JSON",
		`{}`:                             "version 0",
		`{"version": 99}`:                "version 99",
		`{"version": 1, "freeze": true}`: `unknown field "freeze"`,

		`{"version": 1, "classes": [{"name": "a", "changes": ["future"]}]}`: "invalid rule",
		`{"version": 1, "terminations": [{"name": "a", "timeout": "0s"}]}`:  "invalid rule",
		`{"version": 1, "classes": [{"name": "a", "changes": ["image"], "waves": [{"name": "dev"}]},
			{"name": "b", "changes": ["values"], "waves": [{"name": "prod"}]}]}`: "do not share their waves",
	} {
		if p, err := policy.Decode(text); p != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func TestEncodeHidesBracesFromTemplates(t *testing.T) {
	const braces = "{{{ .name }}}"
	text := (&policy.Policy{Version: policy.Version, Displaced: policy.Displaced{Strategy: braces}}).Encode()
	if strings.Contains(text, "{{") || decode(t, text).Displaced.Strategy != braces {
		t.Errorf("it is encoded as %s", text)
	}
}

func TestTheMostSpecificClassWins(t *testing.T) {
	p := &policy.Policy{}
	if class := p.ClassFor(rule.ChangeImage); class != nil {
		t.Errorf("a policy with no class gives %v", class)
	}
	for _, kind := range []rule.Change{rule.ChangeAny, rule.ChangeValues, rule.ChangeImage} {
		p.Classes = append(p.Classes, rule.RolloutClass{Changes: []rule.Change{kind}})
		if got := p.ClassFor(rule.ChangeImage, rule.ChangeValues).Changes[0]; got != kind {
			t.Errorf("an image goes to the class for %s, want %s", got, kind)
		}
	}
}

func TestOnlyAClassThatNamesRenderClaimsIt(t *testing.T) {
	p := &policy.Policy{Classes: []rule.RolloutClass{{Changes: []rule.Change{rule.ChangeAny}}}}
	if class := p.ClassFor(rule.ChangeRender); class != nil {
		t.Errorf("a render change goes to the class for %v", class.Changes)
	}
	p.Classes = append(p.Classes, rule.RolloutClass{Changes: []rule.Change{rule.ChangeRender}})
	if class := p.ClassFor(rule.ChangeRender); class != &p.Classes[1] {
		t.Errorf("a render change goes to %v, want the class that names it", class)
	}
}
