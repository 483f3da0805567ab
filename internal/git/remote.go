package git

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/net/http/httpproxy"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// remote is the way to one repository, for one fetch.
type remote struct {
	endpoint    *transport.Endpoint
	credentials []credential
	// own is the credential for the repository's own URL.
	own        credential
	transports []*http.Transport
	// claim is that of the open session.
	claim *claim
}

func newRemote(repoURL, credentialsDir string) (*remote, error) {
	endpoint, err := parseURL(repoURL)
	if err != nil {
		return nil, err
	}
	endpoint.Path = strings.TrimSuffix(endpoint.Path, "/")
	r := &remote{endpoint: endpoint}
	if r.credentials, err = loadCredentials(credentialsDir); err != nil {
		return nil, err
	}
	if r.own = credentialFor(r.credentials, addressOf(endpoint)); !r.isSSH() {
		// A password in the URL is a credential for that repository, and obeys the same rule.
		if endpoint.Password != "" || endpoint.User != "" && r.own.values == nil {
			values := map[string]string{keyUsername: endpoint.User, keyPassword: endpoint.Password}
			for _, key := range []string{keyCA, keyProxy, keyNoProxy} {
				values[key] = r.own.values[key]
			}
			r.own = credential{folder: "the URL", prefix: addressOf(endpoint), values: values}
			r.credentials = append([]credential{r.own}, r.credentials...)
		}
		endpoint.User, endpoint.Password = "", ""
	}
	if r.own.values[keyGitHubApp] != "" {
		return nil, fmt.Errorf("the credential in %s is for a GitHub App, which the agent cannot use: give it a token or a deploy key", r.own.folder)
	}
	return r, nil
}

func (r *remote) isSSH() bool { return r.endpoint.Protocol == "ssh" }

func (r *remote) close() {
	for _, t := range r.transports {
		t.CloseIdleConnections()
	}
}

// open begins a session, which takes the memory for what it receives from a claim.
func (r *remote) open(ctx context.Context, memory *claim) (transport.UploadPackSession, error) {
	r.claim = memory
	endpoint := *r.endpoint // A redirect rewrites it.
	if !r.isSSH() {
		return githttp.NewClient(&http.Client{Transport: r}).NewUploadPackSession(&endpoint, nil)
	}
	auth, err := r.sshKey()
	if err != nil {
		return nil, kindError{errBadCredential, err.Error()}
	}
	if deadline, has := ctx.Deadline(); has {
		var forget func()
		endpoint.Proxy.URL, forget = boundedDialer{deadline, memory}.register()
		defer forget() // The library connects before it returns the session.
	}
	return gitssh.DefaultClient.NewUploadPackSession(&endpoint, auth)
}

func (r *remote) sshKey() (*gitssh.PublicKeys, error) {
	values := r.own.values
	if values[keySSH] == "" {
		return nil, fmt.Errorf("no credential under --git-credentials has an %s and a url that is a prefix of this one", keySSH)
	}
	key, err := gitssh.NewPublicKeys(cmp.Or(r.endpoint.User, "git"), []byte(values[keySSH]+"\n"), "")
	if err != nil {
		return nil, fmt.Errorf("the %s in %s is not a private key without a passphrase", keySSH, r.own.folder)
	}
	if values[keyInsecure] == "true" {
		key.HostKeyCallback = ssh.InsecureIgnoreHostKey()
		return key, nil
	}
	known, err := gitssh.NewKnownHostsDb(filepath.Join(r.own.folder, keyKnownHosts))
	if err != nil {
		return nil, fmt.Errorf("the credential in %s has no %s that can be read: add the server's line from ssh-keyscan", r.own.folder, keyKnownHosts)
	}
	server := net.JoinHostPort(strings.Trim(r.endpoint.Host, "[]"), strconv.Itoa(addressOf(r.endpoint).port))
	key.HostKeyCallback, key.HostKeyAlgorithms = known.HostKeyCallback(), known.HostKeyAlgorithms(server)
	return key, nil
}

// RoundTrip picks the credential for each request by its own URL, so that none follows a redirect out of its prefix.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	endpoint, err := parseURL(request.URL.String())
	if err != nil {
		return nil, err
	}
	c := credentialFor(r.credentials, addressOf(endpoint))
	t, err := c.transport()
	if err != nil {
		return nil, kindError{errBadCredential, fmt.Sprintf("the credential in %s: %v", c.folder, err)}
	}
	r.transports = append(r.transports, t)
	request = request.Clone(request.Context())
	if header := c.authorization(); header != "" {
		request.Header.Set("Authorization", header)
	}
	response, err := t.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.Body = (counting{response.Body, r.claim}); response.StatusCode >= http.StatusMultipleChoices {
		response.Body = http.MaxBytesReader(nil, response.Body, maxErrorBytes)
	}
	if response.StatusCode == http.StatusNonAuthoritativeInfo && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		response.StatusCode = http.StatusUnauthorized // It is a page to sign in on, as from Azure DevOps.
	}
	return response, nil
}

// maxErrorBytes is how much is read of the page that comes with an error. The library quotes all of it.
const maxErrorBytes = 16 << 10

func (c credential) authorization() string {
	username, password := c.values[keyUsername], c.values[keyPassword]
	switch {
	case c.values[keyToken] != "":
		return "Bearer " + c.values[keyToken]
	case username+password != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(cmp.Or(username, "x-access-token")+":"+password))
	}
	return ""
}

func (c credential) transport() (*http.Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: c.values[keyInsecure] == "true"}
	t := &http.Transport{Proxy: c.proxyFor, TLSClientConfig: config}
	if ca := c.values[keyCA]; ca != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(ca)) {
			return nil, fmt.Errorf("its %s has no PEM certificate", keyCA)
		}
	}
	if c.values[keyClientCert] != "" {
		certificate, err := tls.X509KeyPair([]byte(c.values[keyClientCert]), []byte(c.values[keyClientKey]))
		if err != nil {
			return nil, fmt.Errorf("its %s and %s are not a PEM certificate and its key", keyClientCert, keyClientKey)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return t, nil
}

// proxyFor heeds noProxy only beside proxy, as Argo CD does.
func (c credential) proxyFor(request *http.Request) (*url.URL, error) {
	proxy, exempt := c.values[keyProxy], c.values[keyNoProxy]
	switch {
	case proxy == "":
		return http.ProxyFromEnvironment(request)
	case exempt == "" && strings.Contains(proxy, "://"): // Git uses it even for this machine, which the library would exempt.
		return url.Parse(proxy)
	}
	return (&httpproxy.Config{HTTPProxy: proxy, HTTPSProxy: proxy, NoProxy: exempt}).ProxyFunc()(request.URL)
}

// explain adds the fix to the error of a request. One that no person could fix is commit.ErrUnavailable.
func (r *remote) explain(err error) error {
	cause := problem.WithoutCredentials(cmp.Or(r.refusalIn(err), err.Error()))
	for _, c := range r.credentials { // A server may have put a secret into its answer.
		_, encoded, _ := strings.Cut(c.authorization(), " ")
		for _, secret := range []string{encoded, cmp.Or(c.values[keyPassword], c.values[keyUsername]), c.values[keyProxy]} {
			if secret != "" {
				cause = strings.ReplaceAll(cause, secret, "(hidden)")
			}
		}
	}
	if r.refusalIn(err) == "" {
		return unavailable(cause)
	}
	return errors.New(cause)
}

// refusalIn describes an error of the credentials or of trust, with its fix. It is empty for any other.
func (r *remote) refusalIn(err error) string {
	isRefused := errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed) ||
		errors.Is(err, transport.ErrRepositoryNotFound) || strings.Contains(err.Error(), "unable to authenticate")
	var unverified *tls.CertificateVerificationError
	switch {
	case isRefused && r.own.values == nil:
		return "the server refuses, or has no such repository; put a credential for it under --git-credentials"
	case isRefused:
		return "the server refuses the credential in " + r.own.folder + ", or has no such repository"
	case errors.As(err, &unverified):
		return fmt.Sprintf("%v; add the server's %s to a credential under --git-credentials", unverified.Err, keyCA)
	case strings.Contains(err.Error(), "knownhosts:"):
		return fmt.Sprintf("the server's key is not in %s", filepath.Join(r.own.folder, keyKnownHosts))
	case errors.Is(err, errBadCredential):
		return err.Error()
	}
	return ""
}
