package programs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

type cache struct {
	dir      string
	progress io.Writer
}

func openCache(progress io.Writer) (*cache, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("find a folder for the sandbox's programs: %w", err)
	}
	c := &cache{dir: filepath.Join(base, "argosync"), progress: progress}
	return c, os.MkdirAll(c.dir, 0o750)
}

// entry returns the folder for name and pins, after calling fill on it if no
// earlier call succeeded. A marker file records success, rather than a rename,
// because a conda environment cannot be moved.
func (c *cache) entry(ctx context.Context, name string, pins []string, fill func(dir string) error) (string, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s %q", runtime.GOOS, runtime.GOARCH, pins))
	dir := filepath.Join(c.dir, fmt.Sprintf("%s-%x", name, sum[:6]))
	marker := filepath.Join(dir, ".complete")
	if exists(marker) {
		return dir, nil
	}

	lock := flock.New(dir + ".lock")
	defer lock.Close()
	if locked, _ := lock.TryLock(); !locked {
		c.say("waiting for another process that is preparing %s", name)
		if _, err := lock.TryLockContext(ctx, 250*time.Millisecond); err != nil {
			return "", fmt.Errorf("wait for the lock on %s: %w", dir, err)
		}
	}
	if exists(marker) {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(marker, nil, 0o600)
}

// run runs a slow command, and reports while it lasts. The command's output is
// shown only if it fails.
func (c *cache) run(activity string, cmd *exec.Cmd) error {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	// An interrupt lets the command stop its own children.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second

	c.say("%s (once; kept in %s)", activity, c.dir)
	began := time.Now()
	done := make(chan error, 1)
	go func() { done <- cmd.Run() }()
	ticker := time.NewTicker(30 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.say("still %s (%s)", activity, time.Since(began).Round(time.Second))
		case err := <-done:
			if err != nil {
				return fmt.Errorf("%s: %w\n%s", activity, err, strings.TrimSpace(output.String()))
			}
			c.say("finished %s in %s", activity, time.Since(began).Round(time.Second))
			return nil
		}
	}
}

func (c *cache) say(format string, args ...any) {
	fmt.Fprintf(c.progress, "sandbox: "+format+"\n", args...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
