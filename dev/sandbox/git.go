package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Branch is the default branch of every repository.
const Branch = "main"

// Commit identifies a commit in one of the sandbox's Git repositories.
type Commit struct {
	// URL is the repository's, for an Application's repoURL.
	URL string
	SHA string
}

// RepoURL is the URL that a repository has, or will have after its first commit.
func (s *Sandbox) RepoURL(repo string) string { return s.GitURL() + "/" + repo + ".git" }

// Commit adds a commit to the main branch of a repository, which it creates if
// need be. The commit writes files, given as path and content, deletes the
// paths in remove, and keeps the rest. Argo CD sees it at the next refresh.
func (s *Sandbox) Commit(ctx context.Context, repo string, files map[string]string, remove ...string) (Commit, error) {
	if err := checkNames("repository", repo, files); err != nil {
		return Commit{}, err
	}
	unlock, err := s.lock(ctx, "git-"+repo)
	if err != nil {
		return Commit{}, err
	}
	defer unlock()

	dir := s.path("git", repo+".git")
	if _, err := os.Stat(dir); err != nil {
		if _, err := s.git(ctx, dir, "", "init", "--bare", "--initial-branch="+Branch); err != nil {
			return Commit{}, err
		}
	}
	parent, err := s.git(ctx, dir, "", "for-each-ref", "--format=%(objectname)", "refs/heads/"+Branch)
	if err != nil {
		return Commit{}, err
	}
	sha, err := s.git(ctx, dir, importStream(parent, files, remove), "fast-import", "--quiet")
	return Commit{URL: s.RepoURL(repo), SHA: sha}, err
}

// Git runs a command of git in a repository, such as "tag", and returns its output.
func (s *Sandbox) Git(ctx context.Context, repo string, args ...string) (string, error) {
	if err := checkNames("repository", repo, nil); err != nil {
		return "", err
	}
	return s.git(ctx, s.path("git", repo+".git"), "", append([]string{"-c", "user.name=Sandbox", "-c", "user.email=sandbox@localhost"}, args...)...)
}

// importStream describes a commit to `git fast-import`, which needs no work
// tree and moves the branch only if the whole commit is valid.
func importStream(parent string, files map[string]string, remove []string) string {
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/heads/%s\nmark :1\n", Branch)
	fmt.Fprintf(&stream, "committer Sandbox <sandbox@localhost> %d +0000\ndata <<END\nUpdate files\nEND\n", time.Now().Unix())
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for _, path := range remove {
		fmt.Fprintf(&stream, "D \"%s\"\n", quote(path))
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&stream, "M 100644 inline \"%s\"\ndata %d\n%s\n", quote(filepath.Clean(path)), len(files[path]), files[path])
	}
	stream.WriteString("\nget-mark :1\n")
	return stream.String()
}

func (s *Sandbox) git(ctx context.Context, dir, input string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = s.dir, append(s.childEnv(), "GIT_DIR="+dir)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s in %s: %w: %s", args[0], dir, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
