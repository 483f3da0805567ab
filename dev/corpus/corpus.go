// Package corpus lets tests run over more manifests than the project holds.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Variable names an absolute path to a folder that has more files, in the subfolders sets and workloads.
const Variable = "ARGOSYNC_CORPUS"

// Files lists the YAML files in a subfolder of the package's testdata, and of the folder that Variable names.
func Files(t *testing.T, subfolder string) []string {
	t.Helper()
	var all []string
	for _, root := range []string{"testdata", os.Getenv(Variable)} {
		if root == "" {
			continue
		}
		paths, err := filepath.Glob(filepath.Join(root, subfolder, "*.yaml"))
		if len(paths) == 0 {
			t.Fatalf("%s has no .yaml file (%v)", filepath.Join(root, subfolder), err)
		}
		all = append(all, paths...)
	}
	return all
}
