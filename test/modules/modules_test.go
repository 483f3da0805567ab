package modules

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	somePassed  = regexp.MustCompile(`Success! [1-9]\d* passed, 0 failed\.`)
	declaration = regexp.MustCompile(`(?m)^(?:variable|output) "(\w+)"`)
)

// TestModules runs each module's own tests, which need no server.
func TestModules(t *testing.T) {
	t.Parallel()
	modules, err := os.ReadDir(filepath.Join(checkout, "modules"))
	must(t, err)
	for _, module := range modules {
		t.Run(module.Name(), func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t, filepath.Join("modules", module.Name()))
			w.run(t, "fmt", "-check", "-diff", "-recursive")
			w.run(t, "init")
			if report := w.run(t, "test"); !somePassed.MatchString(report) {
				t.Errorf("no test has passed:\n%s", report)
			}
			checkReadme(t, w.dir)
		})
	}
}

func checkReadme(t *testing.T, dir string) {
	t.Helper()
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		return string(text)
	}
	readme := read("README.md")
	for _, match := range declaration.FindAllStringSubmatch(read("variables.tf")+read("outputs.tf"), -1) {
		if !strings.Contains(readme, "| `"+match[1]+"` |") {
			t.Errorf("the README has no row for %s", match[1])
		}
	}
}
