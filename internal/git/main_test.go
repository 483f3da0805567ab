package git_test

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/internal/git"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// host has one repository, org/web, with a cache that reads it.
type host struct {
	*gittest.Repository
	t           *testing.T
	root, url   string
	handler     http.Handler
	credentials string
	cache       *git.Cache
	fetches     atomic.Int32
	sent        atomic.Int64
}

func newHost(t *testing.T) *host {
	t.Helper()
	t.Parallel()
	h := &host{t: t, root: t.TempDir(), credentials: t.TempDir()}
	var err error
	h.Repository, err = gittest.New(h.root, "org/web")
	must(t, err)
	h.handler, err = gittest.Handler(h.root)
	must(t, err)
	h.url = h.serve(h.handler) + "/org/web.git"
	h.limit(git.DefaultLimit)
	return h
}

// limit starts an empty cache.
func (h *host) limit(bytes int) {
	h.cache = git.NewCache(git.Options{CredentialsDir: h.credentials, Limit: bytes, Fetched: func(error) { h.fetches.Add(1) }})
}

type countingWriter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.count.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

func (h *host) serve(handler http.Handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(countingWriter{w, &h.sent}, r) }))
	h.t.Cleanup(server.Close)
	return server.URL
}

func (h *host) commit(file, content string) string {
	h.t.Helper()
	revision, err := h.Commit(map[string]string{file: content})
	must(h.t, err)
	return revision
}

func (h *host) git(args ...string) string {
	h.t.Helper()
	output, err := h.Git("", args...)
	must(h.t, err)
	return output
}

func (h *host) mount(name string, keys map[string]string) {
	h.t.Helper()
	folder := filepath.Join(h.credentials, name)
	must(h.t, os.RemoveAll(folder))
	must(h.t, os.MkdirAll(folder, 0o700))
	for key, value := range keys {
		must(h.t, os.WriteFile(filepath.Join(folder, key), []byte(value), 0o600))
	}
}

// read returns the file "a" of each revision.
func (h *host) read(revisions ...string) (string, error) {
	trees, err := h.cache.Reader(h.t.Context()).Trees(h.url, revisions...)
	if err != nil {
		return "", err
	}
	var contents []string
	for _, revision := range revisions {
		entries := trees[revision].Entries
		contents = append(contents, string(entries[slices.IndexFunc(entries, func(e commit.Entry) bool { return e.Name == "a" })].Data))
	}
	return strings.Join(contents, " "), nil
}

func (h *host) expect(want string, revisions ...string) {
	h.t.Helper()
	if got, err := h.read(revisions...); got != want || err != nil {
		h.t.Errorf("read %q, %v; want %q", got, err, want)
	}
}

// expectError asks an empty cache, which has no failure to remember.
func (h *host) expectError(revision string, parts ...string) error {
	h.t.Helper()
	h.limit(h.cache.Limit)
	_, err := h.read(revision)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			h.t.Errorf("got the error %v, want %q in it", err, part)
		}
	}
	return err
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
