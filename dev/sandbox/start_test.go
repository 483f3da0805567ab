package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestPortBlocksAreNotShared(t *testing.T) {
	block, listener, err := reservePorts()
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if second, err := block.reserve(); err == nil {
		_ = second.Close()
		t.Errorf("block %d was reserved twice", block)
	}
}

// cancelOnStart ends a context once Start has made its folder.
type cancelOnStart struct{ cancel func() }

func (c cancelOnStart) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "starting Argo CD") {
		c.cancel()
	}
	return len(line), nil
}

func TestUnfinishedStartLeavesNothingRunning(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the sandbox's programs, which -short leaves out")
	}
	// Not t.TempDir, whose long name would overflow a socket's path.
	tmp, err := os.MkdirTemp("", "start") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(tmp)
	t.Setenv("TMPDIR", tmp)
	expect := func(want ...string) {
		t.Helper()
		var got []string
		kept, _ := filepath.Glob(filepath.Join(tmp, "argosync-*", "*"))
		for _, path := range kept {
			got = append(got, filepath.Base(path))
		}
		if !slices.Equal(got, want) {
			t.Errorf("the folder holds %q, want %q", got, want)
		}
		// No parallel test has begun yet, so any child is from this start.
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
			t.Errorf("a child process remains: %d, %v", pid, err)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := Start(ctx, Options{Progress: cancelOnStart{cancel}}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled start gave %v", err)
	}
	expect()

	_, err = Start(t.Context(), Options{Progress: io.Discard, Flags: map[Component][]string{KubeAPIServer: {"--misspelt"}}})
	if err == nil || !strings.Contains(err.Error(), "kube-apiserver ended") || !strings.Contains(err.Error(), "unknown flag: --misspelt") {
		t.Errorf("got %v, want the component and its own message", err)
	}
	expect("logs")
}
