// Package gittest makes Git repositories with the real git, and serves them on loopback over HTTP and SSH.
package gittest

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A file's content may begin with one of these, which makes it something else.
const (
	Link      = "link:"
	Submodule = "submodule:"
	Removed   = "removed:"
)

// Repository is a bare one, with the branch main.
type Repository struct {
	Dir  string
	head string
}

// New makes the repository NAME.git in a folder.
func New(root, name string) (*Repository, error) {
	r := &Repository{Dir: filepath.Join(root, name+".git")}
	if err := os.MkdirAll(r.Dir, 0o700); err != nil {
		return nil, err
	}
	_, err := r.Git("", "init", "--bare", "--initial-branch=main")
	return r, err
}

func environment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@localhost",
	}
}

// Git runs a command in the repository, and returns its output.
func (r *Repository) Git(input string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = append(environment(), "GIT_DIR="+r.Dir), strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// Commit adds one commit to main for each set of files, and returns the last.
func (r *Repository) Commit(commits ...map[string]string) (string, error) {
	var stream strings.Builder
	for i, files := range commits {
		stream.WriteString("commit refs/heads/main\nmark :1\ncommitter Test <test@localhost> 1700000000 +0000\ndata 0\n")
		if i == 0 && r.head != "" {
			fmt.Fprintf(&stream, "from %s\n", r.head)
		}
		for _, file := range slices.Sorted(maps.Keys(files)) {
			writeFile(&stream, file, files[file])
		}
	}
	head, err := r.Git(stream.String()+"\nget-mark :1\n", "fast-import", "--quiet", "--force")
	r.head = head
	return head, err
}

func writeFile(stream *strings.Builder, file, content string) {
	if target, isLink := strings.CutPrefix(content, Link); isLink {
		fmt.Fprintf(stream, "M 120000 inline %s\ndata %d\n%s\n", file, len(target), target)
	} else if commit, isSubmodule := strings.CutPrefix(content, Submodule); isSubmodule {
		fmt.Fprintf(stream, "M 160000 %s %s\n", commit, file)
	} else if content == Removed {
		fmt.Fprintf(stream, "D %s\n", file)
	} else {
		fmt.Fprintf(stream, "M 100644 inline %s\ndata %d\n%s\n", file, len(content), content)
	}
}

// Rewind makes the next commit follow an earlier one, as a force push does.
func (r *Repository) Rewind(commit string) { r.head = commit }
