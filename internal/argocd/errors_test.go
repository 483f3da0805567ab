package argocd_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
)

func TestCredentials(t *testing.T) {
	t.Parallel()
	s := sandboxtest.Shared(t)
	agents, err := s.AgentToken(t.Context(), 0)
	must(t, err)
	const wrong = "not-the-right-one"
	for name, c := range map[string]struct {
		edit func(*argocd.Config)
		kind error
		says string
	}{
		"a wrong token":      {func(c *argocd.Config) { c.AuthToken = wrong }, argocd.ErrUnauthenticated, "ARGOCD_AUTH_TOKEN"},
		"a wrong password":   {func(c *argocd.Config) { c.AuthToken, c.Username, c.Password = "", "nobody", wrong }, argocd.ErrUnauthenticated, "password"},
		"none":               {func(c *argocd.Config) { c.AuthToken = "" }, nil, "no Argo CD credentials"},
		"the agent's":        {func(c *argocd.Config) { c.AuthToken = agents }, argocd.ErrDenied, "argocd-rbac-cm"},
		"an unknown signer":  {func(c *argocd.Config) { c.CertFile = "" }, argocd.ErrUnreachable, "ca.crt under"},
		"another name":       {func(c *argocd.Config) { c.ServerName = "elsewhere" }, argocd.ErrUnreachable, "but for localhost, 127.0.0.1; pass one of those as --argocd-server-name"},
		"a header with none": {func(c *argocd.Config) { c.Headers = []string{wrong} }, nil, "entry 1 of headers"},
	} {
		t.Run(name, func(t *testing.T) {
			config := throughAPI(s)
			c.edit(&config)
			err := open(t, config).LabelCluster(t.Context(), argocd.Registration{Server: sandbox.InCluster}, nil, nil)
			if expectError(t, err, c.kind, c.says); strings.Contains(fmt.Sprint(err), wrong) {
				t.Errorf("the error shows the credentials: %v", err)
			}
		})
	}

	config := throughAPI(s)
	config.AuthToken, config.Username, config.Password = "", "admin", s.AdminPassword()
	_, err = open(t, config).GetProject(t.Context(), "", "default")
	must(t, err)
}

// What stands in front of Argo CD answers here, so no Argo CD is needed.
func TestAnswersThatAreNotTheAPIs(t *testing.T) {
	const token = "a-token-to-keep"
	answer := func(code int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(code)
			_, _ = io.WriteString(w, body)
		}
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()

	for name, c := range map[string]struct {
		handler http.Handler
		kind    error
		says    string
	}{
		"a proxy's 404 is no deletion": {http.NotFoundHandler(), argocd.ErrUnreachable, "--argocd-root-path"},
		"a login page":                 {answer(http.StatusOK, "<html>"), argocd.ErrUnreachable, "not as the API does"},
		"JSON of something else":       {answer(http.StatusOK, `{"ok": true}`), argocd.ErrUnreachable, "not an ApplicationSet"},
		"a redirect":                   {http.RedirectHandler(elsewhere.URL, http.StatusFound), argocd.ErrUnreachable, "remove --argocd-plain-text"},
		"a repo-server that is down":   {answer(http.StatusServiceUnavailable, `{"code": 14, "message": "no connection"}`), argocd.ErrFailed, "no connection"},
		"an outage of Git":             {answer(http.StatusInternalServerError, `{"code": 2, "message": "no route"}`), argocd.ErrFailed, "no route"},
		"a rate limit":                 {answer(http.StatusTooManyRequests, `{"code": 8, "message": "slow down"}`), argocd.ErrFailed, "slow down"},
		"an expired page":              {answer(http.StatusGone, `{"code": 410, "message": "too old"}`), argocd.ErrFailed, "too old"},
		"an echo of the token":         {answer(http.StatusBadRequest, `{"code": 3, "message": "bad `+token+`"}`), argocd.ErrRejected, "bad [redacted]"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(c.handler)
			defer server.Close()
			client := open(t, argocd.Config{ServerAddr: server.Listener.Addr().String(), PlainText: true, AuthToken: token})
			_, err := client.GetSet(t.Context(), "", "web")
			expectError(t, err, c.kind, c.says)
		})
	}
}

func TestAServerThatNeverAnswersEndsTheCall(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	config := argocd.Config{ServerAddr: server.Listener.Addr().String(), PlainText: true, AuthToken: "token", RequestTimeout: time.Second}
	_, err := open(t, config).GetSet(t.Context(), "", "web")
	expectError(t, err, argocd.ErrUnreachable, "did not answer in time")
}

func TestAdviceNamesTheSettingsOfWhoeverAsks(t *testing.T) {
	refuse := func(code int) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) })
	}
	silence := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	attribute := regexp.MustCompile(`\b[a-z]+_[a-z_]+\b|insecure =|in headers`)
	for name, c := range map[string]struct {
		handler           http.Handler
		serveTLS          bool
		config            argocd.Config
		provider, command string
	}{
		"an unknown signer": {serveTLS: true, provider: "set cert_file", command: "ca.crt under"},
		"another name":      {serveTLS: true, config: argocd.Config{ServerName: "elsewhere"}, provider: "in server_addr", command: "--argocd-server-name"},
		"no TLS":            {provider: "plain_text = true", command: "pass --argocd-plain-text"},
		"another server":    {config: argocd.Config{PlainText: true}, provider: "grpc_web_root_path", command: "--argocd-root-path"},
		"a redirect":        {handler: refuse(http.StatusFound), config: argocd.Config{PlainText: true}, provider: "remove plain_text", command: "remove --argocd-plain-text"},
		"a proxy's login":   {handler: refuse(http.StatusForbidden), config: argocd.Config{PlainText: true}, provider: "in headers", command: "own Service"},
		"silence": {
			handler: silence, config: argocd.Config{PlainText: true, RequestTimeout: 200 * time.Millisecond},
			provider: "raise request_timeout", command: "check ARGOCD_SERVER",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewUnstartedServer(c.handler)
			if server.Config.ErrorLog = log.New(io.Discard, "", 0); c.serveTLS {
				server.StartTLS()
			} else {
				server.Start()
			}
			defer server.Close()
			c.config.ServerAddr, c.config.AuthToken = server.Listener.Addr().String(), "a-token"
			_, err := open(t, c.config).Version(t.Context())
			if expectError(t, err, argocd.ErrUnreachable, c.command); attribute.MatchString(err.Error()) {
				t.Errorf("the CLI is told of the provider's attributes: %v", err)
			}
			if cause, fix := argocd.Explain(err); !strings.Contains(fix, c.command) || cause+"; "+fix != err.Error() {
				t.Errorf("the cause is %q and the fix %q", cause, fix)
			}
			c.config.ForProvider = true
			_, err = open(t, c.config).Version(t.Context())
			expectError(t, err, argocd.ErrUnreachable, c.provider)
		})
	}
}

func TestAnAddressIsAHostAndPort(t *testing.T) {
	must(t, argocd.Config{ServerAddr: "argocd.example.com:443"}.CheckAddress())
	expectError(t, argocd.Config{ServerAddr: "https://argocd.example.com"}.CheckAddress(), nil, "--argocd-plain-text")
}
