package programs

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEntryIsFilledOnceForEachSetOfPins(t *testing.T) {
	c := &cache{dir: t.TempDir(), progress: io.Discard}
	var fills atomic.Int32
	var callers sync.WaitGroup
	for _, pin := range []string{"v1", "v1", "v2", "v1", "v2", "v1"} {
		callers.Go(func() {
			dir, err := c.entry(t.Context(), "tool", []string{pin}, func(dir string) error {
				fills.Add(1)
				return errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, pin), nil, 0o600))
			})
			if err != nil || !exists(filepath.Join(dir, pin)) {
				t.Errorf("the entry for %s is %q, with error %v", pin, dir, err)
			}
		})
	}
	callers.Wait()
	if fills.Load() != 2 {
		t.Errorf("filled %d times, want 2", fills.Load())
	}
}

func TestFailedEntryIsFilledAgainFromNothing(t *testing.T) {
	c := &cache{dir: t.TempDir(), progress: io.Discard}
	broken := errors.New("broken")
	_, err := c.entry(t.Context(), "tool", nil, func(dir string) error {
		return errors.Join(os.MkdirAll(filepath.Join(dir, "partial"), 0o700), broken)
	})
	if !errors.Is(err, broken) {
		t.Fatalf("got %v, want the fill's error", err)
	}
	dir, err := c.entry(t.Context(), "tool", nil, func(dir string) error { return os.Mkdir(dir, 0o700) })
	if err != nil || exists(filepath.Join(dir, "partial")) {
		t.Errorf("the second fill gave %v, or kept files of the first", err)
	}
}

func TestEveryReleaseIsPinned(t *testing.T) {
	for name, rel := range releases {
		m, err := openModule("argocd-" + name)
		if err != nil {
			t.Fatal(err)
		}
		if version, err := m.versionOf(rel.module); !strings.HasPrefix(version, "v"+name+".") {
			t.Errorf("release %s is pinned to %q (%v)", name, version, err)
		}
	}
}

func TestSourceIsChecked(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for source, want := range map[string]string{"conda": "needs micromamba", "apt": "set it to conda or go"} {
		t.Setenv(SourceVariable, source)
		if _, err := condaChosen(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", source, err, want)
		}
	}
	t.Setenv(SourceVariable, "")
	if conda, err := condaChosen(); conda || err != nil {
		t.Errorf("without micromamba, got conda=%v and %v", conda, err)
	}
}
