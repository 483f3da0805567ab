package git_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/git"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// nest commits levels of folders, each of which has the next one under all the names, beside the file "a".
func (h *host) nest(levels int, names ...string) string {
	h.t.Helper()
	tree := h.git("rev-parse", h.commit("a", "1")+"^{tree}")
	file := h.git("ls-tree", tree) + "\n"
	for range levels {
		entries := file
		for _, name := range names {
			entries += "040000 tree " + tree + "\t" + name + "\n"
		}
		var err error
		tree, err = h.Git(entries, "mktree")
		must(h.t, err)
	}
	revision := h.git("-c", "user.name=Test", "-c", "user.email=test@localhost", "commit-tree", "-m", "nested", tree)
	h.git("update-ref", "refs/heads/nested", revision)
	return revision
}

func TestATreeIsMeasuredAsIfItWereWrittenOut(t *testing.T) {
	h := newHost(t)
	h.expect("1", h.nest(5, strings.Split("bcdefghijk", "")...))
	_ = h.expectError(h.nest(12, strings.Split("bcdefghijk", "")...), "too large", "over 1000000 files")
	h.expect("1", h.nest(16, strings.Repeat("b", 250)))
	_ = h.expectError(h.nest(17, strings.Repeat("b", 250)), "too large", "a path of over 4096 bytes")
}

func TestAListOfRefsCountsTowardsTheCache(t *testing.T) {
	h := newHost(t)
	head := h.commit("a", "1")
	var refs strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&refs, "%s refs/pull/%06d/head\n", head, i)
	}
	must(t, os.WriteFile(filepath.Join(h.Dir, "packed-refs"), []byte(refs.String()), 0o600))
	server, err := gittest.ServeSSH(h.root)
	must(t, err)
	defer server.Close()
	h.mount("org", map[string]string{"url": server.URL + "/org", "sshPrivateKey": server.PrivateKey, "ssh_known_hosts": server.KnownHosts})
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	for _, url := range []string{h.url, server.URL + "/org/web.git"} {
		for limit, want := range map[int]error{2 << 20: git.ErrTooLarge, 8 << 20: nil} {
			h.limit(limit)
			if _, err := h.cache.Reader(ctx).Trees(url, head); !errors.Is(err, want) {
				t.Errorf("%s with %d MiB: got %v, want %v", url, limit>>20, err, want)
			}
		}
	}
}

func TestOnlyTheStartOfAnErrorPageIsKept(t *testing.T) {
	h := newHost(t)
	head := h.commit("a", "1")
	h.url = h.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, strings.Repeat("sorry ", 1<<20), http.StatusBadGateway)
	})) + "/org/web.git"
	if err := h.expectError(head, "502"); len(err.Error()) > 32<<10 {
		t.Errorf("the error has %d bytes", len(err.Error()))
	}
}

func TestTreesThatAreBeingReadCountTowardsTheCache(t *testing.T) {
	h := newHost(t)
	h.limit(4 << 20)
	h.commit("a", "1")
	first, second := h.commit("large", noise(3<<20)), h.commit("large", noise(3<<20))
	other := strings.TrimSuffix(h.url, ".git") // To the cache, it is another repository.
	_, err := budget.NewPool(budget.DefaultShare).Run(t.Context(), budget.Work{Timeout: time.Hour, Do: func(ctx context.Context) {
		_, err := h.cache.Reader(ctx).Trees(h.url, first)
		must(t, err)
		for _, url := range []string{h.url, other} {
			if _, err := h.cache.Reader(t.Context()).Trees(url, second); !errors.Is(err, commit.ErrUnavailable) {
				t.Errorf("%s is fetched beside the commit that is being read: %v", url, err)
			}
		}
	}})
	must(t, err)
	for _, h.url = range []string{h.url, other} {
		h.cache.ForgetFailures()
		h.expect("1", second)
	}
}
