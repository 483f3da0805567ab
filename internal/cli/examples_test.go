package cli

import (
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

var exampleCommand = regexp.MustCompile(`argosync ((?:diff|wait) [^>|\n]*)`)

func TestPipelineExamplesUseFlagsThatExist(t *testing.T) {
	for _, name := range []string{"github", "gitlab"} {
		text, err := os.ReadFile("../../examples/ci/" + name + ".yaml")
		if err == nil {
			err = yaml.UnmarshalStrict(text, new(map[string]any))
		}
		commands := exampleCommand.FindAllSubmatch(text, -1)
		if err != nil || len(commands) != 2 {
			t.Fatalf("%s has %d commands: %v", name, len(commands), err)
		}
		for _, command := range commands {
			var problems strings.Builder
			args := append(strings.Fields(strings.ReplaceAll(string(command[1]), `"`, "")), "--help")
			if code := Run(t.Context(), "test", args, nil, io.Discard, &problems); code != exitOK {
				t.Errorf("%s: %s", command[0], &problems)
			}
		}
	}
}
