package argocd_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
)

func TestCredentials(t *testing.T) {
	t.Parallel()
	s := sandboxtest.Shared(t)
	readOnly, err := s.AgentToken(t.Context(), 0)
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
		"a read-only one":    {func(c *argocd.Config) { c.AuthToken = readOnly }, argocd.ErrDenied, "argocd-rbac-cm"},
		"an unknown signer":  {func(c *argocd.Config) { c.CertFile = "" }, argocd.ErrUnreachable, "set cert_file"},
		"a header with none": {func(c *argocd.Config) { c.Headers = []string{wrong} }, nil, "entry 1 of headers"},
	} {
		t.Run(name, func(t *testing.T) {
			config := throughAPI(s)
			c.edit(&config)
			_, err := open(t, config).CreateSet(t.Context(), setOf(t, s, sandboxtest.Name(t), "dev"))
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
		"a proxy's 404 is no deletion": {http.NotFoundHandler(), argocd.ErrUnreachable, "grpc_web_root_path"},
		"a login page":                 {answer(http.StatusOK, "<html>"), argocd.ErrUnreachable, "not as the API does"},
		"JSON of something else":       {answer(http.StatusOK, `{"ok": true}`), argocd.ErrUnreachable, "not an ApplicationSet"},
		"a redirect":                   {http.RedirectHandler(elsewhere.URL, http.StatusFound), argocd.ErrUnreachable, "remove plain_text"},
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
	expectError(t, err, argocd.ErrUnreachable, "raise request_timeout")
}
