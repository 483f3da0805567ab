package upgrade

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

const (
	// beforeSnapshots is the last commit before baselines had snapshots.
	beforeSnapshots = "6dd7a393176d974633b8643def26890fb8e72167"
	// beforeDelays has histories, releases, checks and guards, and is the last commit before checks had a delay.
	beforeDelays = "5fb6e39ec1534e0ae7d556c4defe0bcad6f06649"
	checkout     = "../.."
)

// release is a folder that holds a provider and a CLI.
type release string

func (r release) provider() string { return filepath.Join(string(r), "terraform-provider-argosync") }

func (r release) cli() string { return filepath.Join(string(r), "argosync") }

// builds has a function that builds once for each commit, and for the working tree under "".
var builds sync.Map

// releases builds a commit and the working tree, once for all tests.
func releases(t *testing.T, s *sandboxtest.Sandbox, commit string) (old, current release) {
	t.Helper()
	once := func(key string, build func() (release, error)) release {
		stored, _ := builds.LoadOrStore(key, sync.OnceValues(build))
		built, err := stored.(func() (release, error))()
		must(t, err)
		return built
	}
	old = once(commit, func() (release, error) { return oldRelease(commit) })
	return old, once("", func() (release, error) {
		r := release(filepath.Join(s.Dir(), fmt.Sprint("release-", os.Getpid())))
		return r, r.build(checkout)
	})
}

// oldRelease keeps its build beside the sandbox's programs, since a commit never changes.
func oldRelease(commit string) (release, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "argosync", "release-"+commit[:12]+"-"+runtime.Version())
	if exists(dir) {
		return release(dir), nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "release-draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	source, programs := filepath.Join(draft, "source"), filepath.Join(draft, "bin")
	if err := extract(commit, source); err != nil {
		return "", err
	}
	if err := release(programs).build(source); err != nil {
		return "", err
	}
	// Another run may have finished the same build first.
	if err := os.Rename(programs, dir); err != nil && !exists(dir) {
		return "", err
	}
	return release(dir), nil
}

func extract(commit, dir string) error {
	archive, err := output(checkout, "git", "archive", "--format=zip", commit)
	if err != nil {
		return fmt.Errorf("the upgrade test needs commit %.7s from Git's history. In a shallow clone, run `git fetch --unshallow`: %w", commit, err)
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// build uses the flags of `make build`, so that the two share Go's cache.
func (r release) build(source string) error {
	const ldflags = "-s -w -X main.version=0.1.0"
	if _, err := output(source, "go", "build", "-ldflags", ldflags, "-o", r.provider(), "."); err != nil {
		return err
	}
	_, err := output(source, "go", "build", "-ldflags", ldflags, "-o", r.cli(), "./cmd/argosync")
	return err
}

func output(dir, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	stdout, err := cmd.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		err = fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(exit.Stderr))
	}
	return stdout, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
