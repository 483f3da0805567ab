package git_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/internal/git"
)

func TestCallersShareOneFetch(t *testing.T) {
	h := newHost(t)
	first, second := h.commit("a", "1"), h.commit("a", "2")
	h.commit("a", "3")
	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() { h.expect("1 2", first, second) })
	}
	if callers.Wait(); h.fetches.Load() != 1 {
		t.Errorf("%d fetches, want 1", h.fetches.Load())
	}
}

func TestAFetchHasNoHistoryAndNothingThatIsCached(t *testing.T) {
	h := newHost(t)
	const large = 1 << 20
	h.commit("gone", noise(4*large))
	h.commit("gone", gittest.Removed)
	h.commit("kept", noise(large))
	first := h.commit("a", "1")
	h.expect("1", first)
	if sent := h.sent.Swap(0); sent > 2*large {
		t.Errorf("the first fetch took %d bytes", sent)
	}
	h.commit("a", "2")
	h.expect("1 3", first, h.commit("a", "3"))
	if sent := h.sent.Load(); sent > large/10 {
		t.Errorf("the second fetch took %d bytes", sent)
	}
}

func TestAnEarlierCommitIsFetchedAfterALaterOne(t *testing.T) {
	h := newHost(t)
	text := strings.Repeat("a line that a delta can reuse\n", 100)
	first, second, third := h.commit("a", text+"1"), h.commit("a", text+"2"), h.commit("a", text+"3")
	h.expect(text+"3", third)
	h.expect(text+"1", first)
	h.expect(text+"2", second)
}

func TestTagsAreRead(t *testing.T) {
	h := newHost(t)
	tagged := h.commit("a", "1")
	h.git("tag", "--annotate", "--message=release", "v1", tagged)
	h.git("tag", "--annotate", "--message=again", "v1-again", "v1")
	head := h.commit("a", "2")
	h.expect("2", head)
	h.expect("1 1 1", h.git("rev-parse", "v1"), h.git("rev-parse", "v1-again"), tagged)
}

func TestBetweenFollowsOnlyABranch(t *testing.T) {
	h := newHost(t)
	first, second, third, fourth := h.commit("a", "1"), h.commit("a", "2"), h.commit("a", "3"), h.commit("a", "4")
	h.git("tag", "v4", fourth)
	h.Rewind(second)
	forced := h.commit("a", "forced")
	h.git("branch", "old", fourth)
	for _, c := range []struct {
		branch, earlier, later string
		want                   []string
	}{
		{"old", first, fourth, []string{third, second}},
		{"refs/heads/old", third, fourth, nil},
		{"HEAD", first, forced, []string{second}},
		{"main", third, forced, nil},
		{"old", fourth, second, nil},
		{"v4", first, fourth, nil},
		{"v*", first, fourth, nil},
	} {
		got, err := h.cache.Reader(t.Context()).Between(h.url, c.branch, c.earlier, c.later)
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s from %.7s to %.7s has %.7s, %v; want %.7s", c.branch, c.earlier, c.later, got, err, c.want)
		}
	}
}

func TestACommitThatAForcePushRemovedIsNamed(t *testing.T) {
	h := newHost(t)
	first, lost := h.commit("a", "1"), h.commit("a", "2")
	h.Rewind(first)
	h.commit("a", "forced")
	_ = h.expectError(lost, "no longer has commit "+lost[:7], "force push")
}

func TestALargeRepositoryIsRefused(t *testing.T) {
	h := newHost(t)
	h.limit(4 << 20)
	h.commit("a", "1")
	// It packs into a few kilobytes.
	if err := h.expectError(h.commit("zeros", strings.Repeat("0", 64<<20)), "too large", "4 MiB", "--git-cache-mib"); !errors.Is(err, git.ErrTooLarge) {
		t.Errorf("%v is not ErrTooLarge", err)
	}
	if size := h.cache.Size(); size != 0 {
		t.Errorf("%d bytes of it are kept", size)
	}
}

func TestTheCacheStaysWithinItsLimit(t *testing.T) {
	h := newHost(t)
	const limit = 1 << 20
	h.limit(limit)
	h.commit("a", "1")
	base := strings.TrimSuffix(h.url, ".git")
	for i := range 12 {
		h.url = base + []string{".git", "", ".git/"}[i/4] // To the cache, these are three repositories.
		h.expect("1", h.commit("large", noise(limit/3)))
		if size := h.cache.Size(); size > limit || size < limit/3 {
			t.Fatalf("after %d commits the cache has %d bytes", i+1, size)
		}
	}
}

func TestOnlyRemoteURLsAndWholeRevisionsAreRead(t *testing.T) {
	h := newHost(t)
	head := h.commit("a", "1")
	_ = h.expectError(head[:7], "not a full SHA-1")
	for _, h.url = range []string{h.Dir, "file://" + h.Dir} {
		_ = h.expectError(head, "not an HTTPS, HTTP or SSH URL")
	}
	if h.fetches.Load() > 0 {
		t.Errorf("%d fetches", h.fetches.Load())
	}
}
