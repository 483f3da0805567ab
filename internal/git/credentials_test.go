package git_test

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/internal/git"
)

const password = "s3cret-t0ken"

// private wants the password, and says back what it was sent.
func private(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, sent, _ := r.BasicAuth(); sent != password && r.Header.Get("Authorization") != "Bearer "+password {
			http.Error(w, "refused "+sent, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func TestAPrivateRepositoryOverHTTPS(t *testing.T) {
	h := newHost(t)
	head := h.commit("a", "1")
	server := httptest.NewUnstartedServer(private(h.handler))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	h.url = server.URL + "/org/web.git"
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))

	_ = h.expectError(head, "certificate", "ca.crt")
	h.mount("org", map[string]string{"url": server.URL + "/org", "ca.crt": ca, "username": "reader", "password": "wrong-" + password})
	if err := h.expectError(head, "refuses the credential in", "org"); strings.Contains(fmt.Sprint(err), password) {
		t.Errorf("the password is in: %v", err)
	}
	for _, keys := range []map[string]string{
		{"url": server.URL + "/org", "ca.crt": ca, "username": "reader", "password": password},
		{"url": "\ufeff" + server.URL + "/org/\r\n", "ca.crt": ca, "password": password + "\r\n"},
		{"url": server.URL + "/org/web", "insecure": "true", "bearerToken": password},
	} {
		h.mount("org", keys)
		h.limit(git.DefaultLimit)
		h.expect("1", head)
	}
}

func TestACredentialGoesOnlyToItsPrefix(t *testing.T) {
	h := newHost(t)
	head := h.commit("a", "1")
	var mu sync.Mutex
	var leaks []string
	public := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if mu.Lock(); r.Header.Get("Authorization") != "" {
			leaks = append(leaks, r.Host+r.URL.Path)
		}
		mu.Unlock()
		_, rest, _ := strings.Cut(r.URL.Path, "/web.git")
		r.URL.Path = "/org/web.git" + rest
		h.handler.ServeHTTP(w, r)
	})
	elsewhere := h.serve(public)
	own := h.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		moved := map[string]string{"/team/to-host/": elsewhere + "/team/", "/team/to-path/": "/other/", "/team/to-parent/": "/team/%2e%2e/other/"}
		for from, to := range moved {
			if rest, found := strings.CutPrefix(r.URL.RequestURI(), from); found {
				w.Header().Set("Location", to+rest)
				private(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusFound) })).ServeHTTP(w, r)
				return
			}
		}
		public.ServeHTTP(w, r)
	}))
	h.mount("team", map[string]string{"url": own + "/team", "password": password})
	inURL := strings.Replace(own, "://", "://reader:"+password+"@", 1)
	for _, folder := range []string{
		own + "/team/to-host", own + "/team/to-path", own + "/team/to-parent", inURL + "/team/to-path",
		own + "/team-b", own + "/other", own + "/team/../other", elsewhere + "/team",
	} {
		h.url = folder + "/web.git"
		h.expect("1", head)
	}
	if len(leaks) > 0 {
		t.Errorf("the credential went to %q", leaks)
	}
}

func TestAnErrorHasNoSecret(t *testing.T) {
	h := newHost(t)
	head := h.commit("a", "1")
	own := h.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, sent, _ := r.BasicAuth()
		_, _ = fmt.Fprintf(w, "%04x%s %s", 5+len(sent)+len(r.Header.Get("Authorization")), sent, r.Header.Get("Authorization"))
	}))
	h.mount("all", map[string]string{"url": own, "username": "reader", "password": password})
	encoded := base64.StdEncoding.EncodeToString([]byte("reader:" + password))
	for _, h.url = range []string{own + "/web.git", strings.Replace(own, "://", "://reader:"+password+"@", 1) + "/web.git", "https://reader:" + password + "@[bad"} {
		if text := fmt.Sprint(h.expectError(head, "cannot fetch")); strings.Contains(text, password) || strings.Contains(text, encoded) {
			t.Errorf("a secret is in: %s", text)
		}
	}
}

func TestAPrivateRepositoryOverSSH(t *testing.T) {
	h := newHost(t)
	first := h.commit("a", "1")
	_, err := h.Commit(slices.Repeat([]map[string]string{{"b": "other"}}, 40)...)
	must(t, err)
	head := h.commit("a", "2")
	server, err := gittest.ServeSSH(h.root)
	must(t, err)
	defer server.Close()
	stranger, err := gittest.ServeSSH(h.root)
	must(t, err)
	defer stranger.Close()
	h.url = server.URL + "/org/web.git"
	mount := func(key, knownHosts string) {
		h.mount("org", map[string]string{"url": server.URL + "/org", "sshPrivateKey": key, "ssh_known_hosts": knownHosts})
	}

	_ = h.expectError(head, "no credential", "sshPrivateKey")
	mount(stranger.PrivateKey, server.KnownHosts)
	_ = h.expectError(head, "refuses the credential")
	mount(server.PrivateKey, stranger.KnownHosts)
	_ = h.expectError(head, "the server's key is not in", "ssh_known_hosts")
	mount("not a key", server.KnownHosts)
	_ = h.expectError(head, "not a private key")

	mount(strings.ReplaceAll(server.PrivateKey, "\n", "\r\n"), server.KnownHosts)
	h.limit(git.DefaultLimit)
	h.expect("2", head)
	h.expect("1", first) // Git gives it out only with what came after it.
	h.expect("3", h.commit("a", "3"))
	if commits, err := h.cache.Reader(t.Context()).Between(h.url, "main", first, head); len(commits) != 40 || err != nil {
		t.Errorf("%d commits are between, %v", len(commits), err)
	}
	_ = h.expectError(strings.Repeat("1", 40), "no longer has")
}

func TestBadCredentialsAreNamed(t *testing.T) {
	h := newHost(t)
	h.mount("absent", nil)
	must(t, git.CheckCredentials(h.credentials))
	for want, keys := range map[string]map[string]string{
		"has no url":                    {"password": password},
		"not an HTTPS, HTTP or SSH URL": {"url": "git.example.com/" + password},
	} {
		h.mount("team", keys)
		if text := fmt.Sprint(git.CheckCredentials(h.credentials)); !strings.Contains(text, want) || !strings.Contains(text, "team") || strings.Contains(text, password) {
			t.Errorf("got %q, want %q", text, want)
		}
	}
}

func TestASilentSSHServerIsHungUpOn(t *testing.T) {
	h := newHost(t)
	keys, err := gittest.ServeSSH(h.root)
	must(t, err)
	defer keys.Close()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	url := "ssh://git@" + silent.Addr().String()
	h.mount("all", map[string]string{"url": url, "sshPrivateKey": keys.PrivateKey, "insecure": "true"})
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := h.cache.Reader(ctx).Trees(url+"/web.git", strings.Repeat("1", 40)); err == nil {
		t.Fatal("it has fetched")
	}
	conn, err := silent.Accept()
	must(t, err)
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	if _, err := io.ReadAll(conn); err != nil {
		t.Errorf("the connection is still open: %v", err)
	}
}
