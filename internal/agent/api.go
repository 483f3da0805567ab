package agent

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
)

// api is the agent's read-only line to the Argo CD API.
type api struct {
	config         argocd.Config
	credentialsDir string
	metrics        *metrics

	mu      sync.Mutex
	current *argocd.Client
	token   string
	// replaced ends with current.
	replaced context.Context
	replace  context.CancelFunc
}

// offline is asked at each pass, since a token may be mounted at any time.
func (a *api) offline() bool {
	hasAccount := a.config.AuthToken != "" || a.config.Username != ""
	if !hasAccount && a.credentialsDir != "" {
		_, err := os.Stat(filepath.Join(a.credentialsDir, "token"))
		hasAccount = err == nil
	}
	return a.config.ServerAddr == "" || !hasAccount
}

// client connects afresh when the mounted token has been replaced.
func (a *api) client() *argocd.Client {
	config := a.config
	if a.credentialsDir != "" {
		if token, err := os.ReadFile(filepath.Join(a.credentialsDir, "token")); err == nil {
			config.AuthToken = strings.TrimSpace(string(token))
		}
		if _, err := os.Stat(filepath.Join(a.credentialsDir, "ca.crt")); err == nil {
			config.CertFile = filepath.Join(a.credentialsDir, "ca.crt")
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current == nil || a.token != config.AuthToken {
		a.closeLocked()
		a.current, a.token = argocd.New(config), config.AuthToken
		a.replaced, a.replace = context.WithCancel(context.Background())
	}
	return a.current
}

// stream runs a call that has no end of its own. It ends when the token is replaced, so that the new one is tried.
func (a *api) stream(ctx context.Context, call func(context.Context, *argocd.Client)) {
	a.client()
	a.mu.Lock()
	client, replaced := a.current, a.replaced
	a.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(replaced, cancel)()
	call(ctx, client)
}

func (a *api) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closeLocked()
}

func (a *api) closeLocked() {
	if a.current != nil {
		a.current.Close()
		a.replace()
	}
}
