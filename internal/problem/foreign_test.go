package problem_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

func TestWithoutTemplate(t *testing.T) {
	const cause = `: template: base:2:8: executing "base" at <.evn>: map has no entry for key "evn"`
	for message, want := range map[string]string{
		"failed to execute go template password: hunter2\nenv: {{.evn}}" + cause + "\ntime=\"now\" params=\"map[token:abc]\"\n": "failed to execute go template" + cause,
		"failed to parse template password: hunter2\ntime=\"{{":                                                                 "failed to parse template",
		`error while converting template to json "password: hunter2": yaml: line 1`:                                             "error while converting template to json",
		"repository not found\n{\"error\":\"no\",\"level\":\"error\",\"params\":{\"token\":\"abc\"}}\n":                         "repository not found",
		`invalid templatePatch "{\"password\": [\"hunter2\"]}": json: cannot unmarshal`:                                         "invalid templatePatch",
		`failed to execute go template {{.pw | f}}: template: base:1:8: executing "base" at <f>: error calling f: parsing "hunter2"`: `failed to execute go template` +
			`: template: base:1:8: executing "base" at <f>: error calling f (hidden)`,
		"permission denied": "permission denied",
	} {
		if got := problem.WithoutTemplate(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
