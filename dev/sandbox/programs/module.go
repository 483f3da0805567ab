package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
)

// module is a Go module under tools/, which pins the programs built from it.
type module struct {
	dir  string
	file *modfile.File
}

func openModule(name string) (*module, error) {
	tools, err := toolsDir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(tools, name, "go.mod")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := modfile.ParseLax(path, data, nil)
	return &module{dir: filepath.Dir(path), file: file}, err
}

// toolsDir looks above the working directory, then above this source file.
func toolsDir() (string, error) {
	wd, _ := os.Getwd()
	_, source, _, _ := runtime.Caller(0)
	for _, dir := range []string{wd, source} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if tools := filepath.Join(dir, "tools"); exists(filepath.Join(tools, "argocd-"+DefaultRelease, "go.mod")) {
				return tools, nil
			}
		}
	}
	return "", errors.New("cannot find the tools folder that pins the sandbox's programs: run this inside a checkout of argosync")
}

func (m *module) versionOf(path string) (string, error) {
	for _, require := range m.file.Require {
		if require.Mod.Path == path {
			return require.Mod.Version, nil
		}
	}
	return "", fmt.Errorf("%s/go.mod does not require %s: restore it from Git", m.dir, path)
}

// pins returns all that decides the result of building pkg with these linker settings.
func (m *module) pins(pkg string, variables []string) ([]string, error) {
	files := []string{filepath.Join(m.dir, "go.mod")}
	if strings.HasPrefix(pkg, "./") {
		files = append(files, filepath.Join(m.dir, pkg, "main.go"))
	}
	pins := append([]string{pkg}, variables...)
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		pins = append(pins, string(data))
	}
	return pins, nil
}

// build returns the command that compiles pkg, with each name=value in variables set by the linker.
func (m *module) build(ctx context.Context, pkg, output string, variables []string) *exec.Cmd {
	ldflags := strings.Join(append([]string{"-s -w"}, variables...), " -X ")
	return m.goCommand(ctx, "build", "-buildvcs=false", "-ldflags", ldflags, "-o", output, pkg)
}

func (m *module) goCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = m.dir
	// Some pins need a newer Go than argosync does. With "auto", the go command
	// fetches the one that go.mod names, even where the user's setting is "local".
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN=auto", "GOWORK=off")
	return cmd
}
