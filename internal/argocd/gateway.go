package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// connectGateway returns a logged-in connection to the REST gateway of the Argo CD API server.
func connectGateway(ctx context.Context, config Config) (_ *connection, err error) {
	conn := &connection{forProvider: config.ForProvider, secrets: []string{config.Password}}
	if conn.header, err = config.header(); err != nil {
		return nil, err
	}
	if !config.UseLocalConfig && !config.HasAccount() {
		return nil, errors.New("no Argo CD credentials: set auth_token (ARGOCD_AUTH_TOKEN), " +
			"or username and password (ARGOCD_AUTH_USERNAME, ARGOCD_AUTH_PASSWORD), or use_local_config")
	}
	if config.forwardsPort() {
		if config.ServerAddr, conn.stopTunnel, err = forwardPort(ctx, config); err != nil {
			return nil, err
		}
		config.Insecure = true // no certificate names the tunnel's address
		defer func() {
			if err != nil {
				conn.stopTunnel()
			}
		}()
	}

	route, err := config.Resolve(ctx, config)
	if err != nil {
		return nil, err
	}
	conn.transport = route.Transport
	conn.header.Set("User-Agent", config.UserAgent)
	if conn.base, err = route.baseURL(); err != nil {
		return nil, err
	}

	token := strings.TrimSpace(config.AuthToken)
	if config.UseLocalConfig {
		token = route.Token
	} else if token == "" {
		if token, err = conn.login(ctx, config.Username, config.Password); err != nil {
			return nil, err
		}
	}
	conn.useToken(token)
	return conn, nil
}

func (c *connection) login(ctx context.Context, username, password string) (string, error) {
	body, err := c.do(ctx, request{
		method: http.MethodPost,
		path:   "/api/v1/session",
		body:   Object{"username": username, "password": password},
	})
	if err != nil {
		return "", fmt.Errorf("cannot log in as %q: %w", username, err)
	}
	var session struct{ Token string }
	if err := json.Unmarshal(body, &session); err != nil || session.Token == "" {
		return "", fmt.Errorf("cannot log in as %q: the answer of %s has no token; check server_addr", username, c.base)
	}
	return session.Token, nil
}

func (c *connection) useToken(token string) {
	c.secrets = append(c.secrets, token)
	if c.header.Get("Authorization") != "" {
		// That header is for a proxy in front of Argo CD, which also reads the token from this one.
		c.header.Set("Grpc-Metadata-Token", token)
		return
	}
	c.header.Set("Authorization", "Bearer "+token)
}
