package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/argoproj/argo-cd/v2/pkg/apiclient"
	httputil "github.com/argoproj/argo-cd/v2/util/http"
	"github.com/argoproj/argo-cd/v2/util/localconfig"
)

// idleConnections covers Terraform's parallelism, so that a plan over many
// sets does not pay for a TLS handshake on each.
const idleConnections = 32

// connectGateway returns a logged-in connection to the REST gateway of the Argo CD API server.
func connectGateway(ctx context.Context, config Config) (_ *connection, err error) {
	conn := &connection{}
	if conn.header, err = config.header(); err != nil {
		return nil, err
	}
	options, err := clientOptions(config)
	if err != nil {
		return nil, err
	}
	if config.forwardsPort() {
		if options.ServerAddr, conn.stopTunnel, err = forwardPort(ctx, config); err != nil {
			return nil, err
		}
		options.Insecure = true // no certificate names the tunnel's address
		defer func() {
			if err != nil {
				conn.stopTunnel()
			}
		}()
	}

	client, err := newAPIClient(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot set up the Argo CD client: %w; check cert_file, client_cert_file and client_cert_key, "+
			"or with use_local_config run `argocd login` again", err)
	}
	httpClient, err := client.HTTPClient()
	if err != nil {
		return nil, fmt.Errorf("cannot set up TLS: %w; check that cert_file holds PEM certificates", err)
	}
	conn.transport = httpClient.Transport
	if wrapper, ok := conn.transport.(*httputil.TransportWithHeader); ok {
		if transport, ok := wrapper.RoundTripper.(*http.Transport); ok {
			transport.MaxIdleConnsPerHost = idleConnections
		}
	}
	resolved := client.ClientOptions()
	if conn.base, err = baseURL(resolved, options.GRPCWebRootPath); err != nil {
		return nil, err
	}

	conn.secrets = []string{config.Password}
	token := options.AuthToken
	if config.UseLocalConfig {
		token = resolved.AuthToken
	} else if token == "" {
		if token, err = conn.login(ctx, config.Username, config.Password); err != nil {
			return nil, err
		}
	}
	conn.useToken(token)
	return conn, nil
}

func clientOptions(config Config) (*apiclient.ClientOptions, error) {
	options := &apiclient.ClientOptions{
		ServerAddr:        config.ServerAddr,
		AuthToken:         strings.TrimSpace(config.AuthToken),
		PlainText:         config.PlainText,
		Insecure:          config.Insecure,
		CertFile:          config.CertFile,
		ClientCertFile:    config.ClientCertFile,
		ClientCertKeyFile: config.ClientCertKey,
		UserAgent:         config.UserAgent,
		GRPCWebRootPath:   config.GRPCWebRootPath,
		// Without this, NewClient probes the server with no deadline and exits the process if that fails.
		GRPCWeb: true,
	}
	if !config.UseLocalConfig {
		if options.AuthToken == "" && (config.Username == "" || config.Password == "") {
			return nil, errors.New("no Argo CD credentials: set auth_token (ARGOCD_AUTH_TOKEN), " +
				"or username and password (ARGOCD_AUTH_USERNAME, ARGOCD_AUTH_PASSWORD), or use_local_config")
		}
		return options, nil
	}

	options.ConfigPath, options.Context = config.ConfigPath, config.Context
	if options.ConfigPath == "" {
		path, err := localconfig.DefaultLocalConfigPath()
		if err != nil {
			return nil, fmt.Errorf("cannot find the argocd CLI's configuration: %w; set config_path", err)
		}
		options.ConfigPath = path
	}
	local, err := localconfig.ReadLocalConfig(options.ConfigPath)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; run `argocd login` to write it again", options.ConfigPath, err)
	}
	if local == nil {
		return nil, fmt.Errorf("%s does not exist: run `argocd login`, or set config_path", options.ConfigPath)
	}
	chosen, err := local.ResolveContext(options.Context)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w; `argocd context` lists the values that context can take", options.ConfigPath, err)
	}
	options.GRPCWebRootPath = cmp.Or(options.GRPCWebRootPath, chosen.Server.GRPCWebRootPath)
	return options, nil
}

// newAPIClient puts a deadline on apiclient.NewClient, which may renew an SSO token and takes no context.
func newAPIClient(ctx context.Context, options *apiclient.ClientOptions) (apiclient.Client, error) {
	type outcome struct {
		client apiclient.Client
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		client, err := apiclient.NewClient(options)
		done <- outcome{client, err}
	}()
	select {
	case result := <-done:
		return result.client, result.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func baseURL(resolved apiclient.ClientOptions, rootPath string) (string, error) {
	scheme := "https"
	if resolved.PlainText {
		scheme = "http"
	}
	base, err := url.Parse(scheme + "://" + strings.TrimRight(resolved.ServerAddr, "/"))
	if err != nil || base.Path != "" || base.User != nil || base.RawQuery != "" {
		return "", errors.New("server_addr (ARGOCD_SERVER) must be a host and port, such as argocd.example.com:443: " +
			"for http:// set plain_text, and for a path set grpc_web_root_path")
	}
	return strings.TrimRight(base.JoinPath(rootPath).String(), "/"), nil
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
