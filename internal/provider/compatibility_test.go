package provider_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Each folder of testdata/releases has a configuration, and the state and rule JSON that one
// release made of it. Add a folder when a format changes, and never edit an old one.
func eachRelease(t *testing.T, test func(t *testing.T, read func(name string) []byte)) {
	t.Parallel()
	const folder = "testdata/releases"
	releases, err := os.ReadDir(folder)
	must(t, err)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			test(t, func(name string) []byte {
				data, err := os.ReadFile(filepath.Join(folder, release.Name(), name))
				must(t, err)
				return data
			})
		})
	}
}

func TestStateOfEachReleaseOpens(t *testing.T) {
	eachRelease(t, func(t *testing.T, read func(string) []byte) {
		w := newWorkspace(t, string(read("main.tf")))
		w.write("terraform.tfstate", string(read("state.json")))
		w.run("plan", "-refresh=false", "-out=plan")
		var plan struct {
			Changes []struct {
				Address, Type string
				Change        struct{ Actions []string }
			} `json:"resource_changes"`
		}
		must(t, json.Unmarshal([]byte(w.run("show", "-json", "plan")), &plan))
		equal(t, "the number of resources", len(plan.Changes), 7)
		for _, c := range plan.Changes {
			// A release may word a set's summary anew. Nothing else may change.
			reworded := c.Type == "argosync_application_set" && slices.Equal(c.Change.Actions, []string{"update"})
			if !reworded && !slices.Equal(c.Change.Actions, []string{"no-op"}) {
				t.Errorf("the plan for %s is %v", c.Address, c.Change.Actions)
			}
		}
	})
}

func TestRulesOfEachReleaseKeepTheirMeaning(t *testing.T) {
	eachRelease(t, func(t *testing.T, read func(string) []byte) {
		var rules []string
		must(t, json.Unmarshal(read("rules.json"), &rules))
		equal(t, "the number of rules", len(rules), 5)
		for _, text := range rules {
			parsed, problems := rule.Parse(text)
			must(t, problems.Err())
			equal(t, "the rule as written today", rule.Marshal(parsed), text)
		}
	})
}

func TestAttachmentRecordOfEachReleaseOpens(t *testing.T) {
	eachRelease(t, func(t *testing.T, read func(string) []byte) {
		attached := parse(t, string(read("attached.json")))
		attachment, err := attach.Decode(attached.Annotation(attach.Annotation))
		must(t, err)
		equal(t, "what a destroy leaves changed", changedPaths(parse(t, string(read("unattached.yaml"))), attach.Detach(attached, attachment)), "")
	})
}
