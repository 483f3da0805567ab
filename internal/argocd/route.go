package argocd

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// IdleConnections covers Terraform's parallelism, so that a plan over many
// sets does not pay for a TLS handshake on each.
const IdleConnections = 32

// Route is where the Argo CD API server is, and how requests get there.
type Route struct {
	Address   string
	PlainText bool
	RootPath  string
	Transport http.RoundTripper
	// Token is used only with UseLocalConfig.
	Token string
}

// Resolver works out the Route of a Config.
type Resolver func(context.Context, Config) (Route, error)

// direct is the Resolver of the CLI and the agent, which have no local configuration and no client certificate.
func direct(_ context.Context, config Config) (Route, error) {
	settings := &tls.Config{InsecureSkipVerify: config.Insecure, ServerName: config.ServerName}
	if config.CertFile != "" {
		text, err := os.ReadFile(config.CertFile)
		if err != nil {
			return Route{}, fmt.Errorf("cannot read Argo CD's certificate: %w", err)
		}
		if settings.RootCAs, err = x509.SystemCertPool(); err != nil {
			return Route{}, fmt.Errorf("cannot read the system's certificates: %w", err)
		}
		if !settings.RootCAs.AppendCertsFromPEM(text) {
			return Route{}, &failure{ErrUnusable, config.CertFile + " holds no PEM certificate: if it comes from a Secret, decode it from base64 first"}
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.MaxIdleConnsPerHost = settings, IdleConnections
	transport.ForceAttemptHTTP2 = false // Argo CD takes an HTTP/2 connection for gRPC.
	return Route{Address: config.ServerAddr, PlainText: config.PlainText, RootPath: config.GRPCWebRootPath, Transport: transport}, nil
}

func (r Route) baseURL() (string, error) {
	scheme := "https"
	if r.PlainText {
		scheme = "http"
	}
	base, err := url.Parse(scheme + "://" + strings.TrimRight(r.Address, "/"))
	if err != nil || base.Path != "" || base.User != nil || base.RawQuery != "" {
		return "", errors.New("server_addr (ARGOCD_SERVER) must be a host and port, such as argocd.example.com:443: " +
			"for http:// set plain_text, and for a path set grpc_web_root_path")
	}
	return strings.TrimRight(base.JoinPath(r.RootPath).String(), "/"), nil
}
