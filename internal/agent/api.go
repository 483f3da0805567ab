package agent

import (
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
	}
	return a.current
}

func (a *api) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closeLocked()
}

func (a *api) closeLocked() {
	if a.current != nil {
		a.current.Close()
	}
}
