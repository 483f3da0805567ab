package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// offlineCommands work on files, and need no cluster.
func offlineCommands() []*cobra.Command {
	return []*cobra.Command{newCompileCommand(), newOrderCommand()}
}

const stdinPath = "-"

// readInputs reads files, folders and standard input, each file once.
func readInputs(command *cobra.Command, paths []string) ([]yamlfile.Input, error) {
	var inputs []yamlfile.Input
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := expandPath(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if seen[filepath.Clean(file)] {
				continue
			}
			seen[filepath.Clean(file)] = true
			input, err := readPath(command, file)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, input)
		}
	}
	return inputs, nil
}

func expandPath(path string) ([]string, error) {
	if info, err := os.Stat(path); path == stdinPath || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Opening the file reports the same error.
	}
	files, err := filesIn(path, func(entry fs.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), ".") && (entry.IsDir() || isYAMLOrJSON(strings.ToLower(entry.Name())))
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the folder %s has no .yaml, .yml or .json file", path)
	}
	return files, err
}

func isYAMLOrJSON(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
}

// filesIn lists the wanted files of a folder and of its wanted subfolders, in the order of their paths.
func filesIn(folder string, isWanted func(fs.DirEntry) bool) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && !isWanted(entry):
			return fs.SkipDir
		case !entry.IsDir() && isWanted(entry):
			files = append(files, filepath.Join(folder, path))
		}
		return nil
	})
	return files, err
}

func readPath(command *cobra.Command, path string) (yamlfile.Input, error) {
	if path == stdinPath {
		return readStdin(command)
	}
	file, err := os.Open(path)
	if err != nil {
		return yamlfile.Input{}, err
	}
	defer file.Close()
	return readInput(path, file)
}

// readStdin gives up at Ctrl-C, which does not end a read from a terminal.
func readStdin(command *cobra.Command) (yamlfile.Input, error) {
	var input yamlfile.Input
	done := make(chan error, 1)
	go func() {
		var err error
		input, err = readInput("stdin", command.InOrStdin())
		done <- err
	}()
	select {
	case err := <-done:
		return input, err
	case <-command.Context().Done():
		return yamlfile.Input{}, errors.New("interrupted while waiting for standard input")
	}
}

// readInput stops just past the size limit, which is enough for the parser to refuse.
func readInput(name string, from io.Reader) (yamlfile.Input, error) {
	data, err := io.ReadAll(io.LimitReader(from, yamlfile.MaxSize+1))
	return yamlfile.Input{Name: name, Data: data}, err
}

// printProblems writes to standard error, and returns an error if any problem is one.
func printProblems(command *cobra.Command, problems yamlfile.Problems) error {
	const shown = 100
	errorCount := 0
	for i, p := range problems {
		if i < shown {
			command.PrintErrln(p)
		}
		if p.Severity == problem.Error {
			errorCount++
		}
	}
	if len(problems) > shown {
		command.PrintErrf("... and %d more.\n", len(problems)-shown)
	}
	if errorCount > 0 {
		return fmt.Errorf("the input has %s", countOf(errorCount, "error"))
	}
	return nil
}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// drawing is the value of a --graph flag.
type drawing string

func (d *drawing) String() string { return string(*d) }

func (*drawing) Type() string { return "format" }

func (d *drawing) Set(format string) error {
	if format != "mermaid" && format != "dot" {
		return errors.New("use mermaid or dot")
	}
	*d = drawing(format)
	return nil
}

func (d *drawing) of(g graph.Graph) string {
	if *d == "dot" {
		return g.DOT()
	}
	return g.Mermaid()
}
