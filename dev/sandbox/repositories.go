package sandbox

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
)

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// GitURL is the parent of every Git repository's URL.
func (s *Sandbox) GitURL() string { return s.repositoriesURL() + "/git" }

// ChartURL is the URL of the Helm repository.
func (s *Sandbox) ChartURL() string { return s.repositoriesURL() + "/charts" }

func (s *Sandbox) repositoriesURL() string {
	return "http://" + s.state.Ports.address(portRepositories)
}

// serveRepositories reserves the sandbox's ports, and serves Git and charts,
// read-only, on the first. They are served from this process because
// `git daemon` forks, and would outlive a killed parent.
func (s *Sandbox) serveRepositories() error {
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.path("charts", "index.yaml"), []byte("apiVersion: v1\nentries: {}\n"), 0o600); err != nil {
		return err
	}
	block, listener, err := reservePorts()
	if err != nil {
		return err
	}
	s.state.Ports = block

	// Clients get the errors, and Argo CD logs them.
	quiet := log.New(io.Discard, "", 0)
	mux := http.NewServeMux()
	mux.Handle("/charts/", http.StripPrefix("/charts/", http.FileServer(http.Dir(s.path("charts")))))
	mux.Handle("/git/", &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: "/git", Dir: s.dir, Logger: quiet, Stderr: io.Discard,
		Env: append(s.childEnv(), "GIT_PROJECT_ROOT="+s.path("git"), "GIT_HTTP_EXPORT_ALL=1"),
	})
	server := &http.Server{Handler: unconditional(mux), ReadHeaderTimeout: time.Minute, ErrorLog: quiet}
	s.closers = append(s.closers, func() { _, _ = server.Close(), listener.Close() })
	go func() { _ = server.Serve(listener) }()
	return nil
}

// unconditional keeps two writes within one second from looking like one.
func unconditional(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("If-Modified-Since")
		next.ServeHTTP(w, r)
	})
}

// lock excludes other goroutines, and other processes attached to this sandbox.
func (s *Sandbox) lock(ctx context.Context, name string) (unlock func(), err error) {
	file := flock.New(s.path("tmp", name+".lock"))
	if _, err := file.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	return func() { _ = file.Close() }, nil
}

func checkNames(what, name string, files map[string]string) error {
	if !plainName.MatchString(name) {
		return fmt.Errorf("%q cannot name a %s: use letters, digits, dots, dashes and underscores", name, what)
	}
	for path := range files {
		if !filepath.IsLocal(path) {
			return fmt.Errorf("file %q is outside %s %q: use a relative path without \"..\"", path, what, name)
		}
	}
	return nil
}
