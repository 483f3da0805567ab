package argocd

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// The kinds of failure that callers tell apart, with errors.Is.
var (
	// ErrNotFound means that the server itself said the object does not exist. A proxy's 404 is ErrUnreachable.
	ErrNotFound        = errors.New("not found")
	ErrExists          = errors.New("already exists")
	ErrConflict        = errors.New("changed since it was read")
	ErrUnauthenticated = errors.New("credentials not accepted")
	ErrDenied          = errors.New("permission denied")
	// ErrRejected means that the server understood the request and refused it.
	ErrRejected = errors.New("rejected")
	// ErrFailed means that the server, or something behind it, could not do the work. It says nothing about the
	// request: Argo CD reports a broken template in the same way as an outage of Git. A write may have landed.
	ErrFailed = errors.New("failed")
	// ErrUnreachable means that no answer came from the server. A write may have landed all the same.
	ErrUnreachable = errors.New("unreachable")
	// ErrUnusable means that the address or the certificate in the settings cannot be used.
	ErrUnusable = errors.New("unusable settings")
	// ErrNeedsAPIServer is returned under core by calls that only Argo CD's API server can answer.
	ErrNeedsAPIServer = errors.New("this needs the Argo CD API server, which core does not use")
)

// IsOutOfReach reports whether an error is about the way to Argo CD or the account, and not about what was asked.
func IsOutOfReach(err error) bool {
	return slices.ContainsFunc([]error{ErrUnreachable, ErrUnauthenticated, ErrDenied, ErrUnusable}, func(kind error) bool { return errors.Is(err, kind) })
}

// failure is an error of one of the kinds above, with a message for people.
type failure struct {
	kind    error
	message string
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.kind }

// advised is an error whose message ends with its fix.
type advised struct {
	error
	advice string
}

func (a advised) Error() string { return a.error.Error() + "; " + a.advice }
func (a advised) Unwrap() error { return a.error }

// Explain divides an error into its cause and its fix. The fix is empty if the error has none.
func Explain(err error) (cause, fix string) {
	if a, found := errors.AsType[advised](err); found {
		return strings.TrimSuffix(err.Error(), "; "+a.advice), a.advice
	}
	return err.Error(), ""
}

// advice has each fix in the names that one front end gives its settings.
type advice struct {
	address, slow, authority, plainText, clientCertificate, credentials, notTheAPI, redirect, proxyLogin string
}

var providerAdvice = advice{
	address:           "check server_addr (ARGOCD_SERVER) and that this machine can reach it, or use port_forward",
	slow:              "; if it is only slow, raise request_timeout",
	authority:         "set cert_file to the certificate of its authority, or insecure = true (ARGOCD_INSECURE) to skip the check",
	plainText:         "it does not speak TLS, so set plain_text = true",
	clientCertificate: "it wants a client certificate, so set client_cert_file and client_cert_key",
	credentials: "check auth_token (ARGOCD_AUTH_TOKEN), or username and password; " +
		"`argocd account generate-token` makes a new token, and `argocd login` renews a local config",
	notTheAPI: "check server_addr; if Argo CD is served under a path, set grpc_web_root_path; " +
		"a proxy in front of it must pass plain HTTP requests for /api/v1, not only gRPC",
	redirect:   "if it serves TLS, remove plain_text; if a proxy wants a login, pass its credentials in headers",
	proxyLogin: "if a proxy wants a login, pass its credentials in headers; if Argo CD is served under a path, set grpc_web_root_path",
}

// commandAdvice is for the CLI and the agent. It is brief, since a status keeps only the start of an error.
var commandAdvice = advice{
	address:           "check ARGOCD_SERVER, that argocd-server runs, and that no network policy or firewall is in the way",
	authority:         "put its current certificate in ca.crt under the agent's --argocd-credentials, or in SSL_CERT_FILE for the CLI",
	plainText:         "it does not speak TLS, so pass --argocd-plain-text",
	clientCertificate: "it wants a client certificate, so point ARGOCD_SERVER past that proxy, at argocd-server's own Service",
	credentials: "replace the password, or the token (ARGOCD_AUTH_TOKEN, or token under --argocd-credentials) " +
		"with one from: argocd account generate-token",
	notTheAPI: "check ARGOCD_SERVER; if Argo CD is served under a path, pass --argocd-root-path; " +
		"a proxy in front of it must pass plain HTTP requests for /api/v1, not only gRPC",
	redirect:   "if it serves TLS, remove --argocd-plain-text; if a proxy wants a login, point ARGOCD_SERVER at argocd-server's own Service",
	proxyLogin: "if a proxy wants a login, point ARGOCD_SERVER at argocd-server's own Service; if Argo CD is served under a path, pass --argocd-root-path",
}

func (c *connection) advice() advice {
	if c.forProvider || c.kubernetes { // Only the provider has core.
		return providerAdvice
	}
	return commandAdvice
}

// CheckAddress reports a ServerAddr that cannot be used, in the words of the CLI and the agent.
// It does not repeat the address, which may have a password.
func (c Config) CheckAddress() error {
	if _, err := (Route{Address: c.ServerAddr}).baseURL(); err != nil {
		return advised{
			&failure{ErrUnusable, "ARGOCD_SERVER is not a host and port"},
			"write one such as argocd.example.com:443; for http:// pass --argocd-plain-text, and for a path --argocd-root-path",
		}
	}
	return nil
}

func (c *connection) fail(kind error, format string, args ...any) error {
	return &failure{kind: kind, message: c.redact(fmt.Sprintf(format, args...))}
}

// unreachable explains a request that got no HTTP answer.
func (c *connection) unreachable(err error) error {
	var (
		netErr      net.Error
		certificate *tls.CertificateVerificationError
		record      tls.RecordHeaderError
	)
	fix := c.advice().address
	if c.kubernetes {
		fix = "check the kubeconfig or the kubernetes block"
	}
	switch {
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("the call to %s was interrupted: %w", c.peer(), context.Canceled)
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &netErr) && netErr.Timeout():
		return advised{c.fail(ErrUnreachable, "%s did not answer in time", c.peer()), fix + c.advice().slow}
	case c.kubernetes:
	case errors.As(err, &certificate):
		return c.unverified(certificate)
	case errors.As(err, &record):
		fix = c.advice().plainText
	case strings.Contains(err.Error(), "certificate required"), strings.Contains(err.Error(), "bad certificate"):
		fix = c.advice().clientCertificate
	}
	return advised{c.fail(ErrUnreachable, "cannot reach %s: %v", c.peer(), err), fix}
}

// unverified tells apart the faults of a certificate that trusting its authority would not cure.
func (c *connection) unverified(err *tls.CertificateVerificationError) error {
	cause, fix := err.Err.Error(), c.advice().authority
	if wrong, found := errors.AsType[x509.HostnameError](err); found {
		names := slices.Clone(wrong.Certificate.DNSNames)
		for _, address := range wrong.Certificate.IPAddresses {
			names = append(names, address.String())
		}
		cause = fmt.Sprintf("its certificate is not for %s, but for %s", wrong.Host, cmp.Or(problem.Enumerate(names), "no name"))
		if fix = "pass one of those as --argocd-server-name"; c.forProvider {
			fix = "use one of those in server_addr, or set insecure = true (ARGOCD_INSECURE) to skip the check"
		}
	} else if invalid, found := errors.AsType[x509.CertificateInvalidError](err); found && invalid.Reason == x509.Expired {
		fix = "renew Argo CD's certificate, and then " + fix
	}
	return advised{c.fail(ErrUnreachable, "cannot reach %s: %s", c.peer(), cause), fix}
}

// refused explains an HTTP answer that is not a success.
func (c *connection) refused(resp *http.Response, body []byte) error {
	// Argo CD and Kubernetes both answer with a code and a message; only Kubernetes adds a reason.
	var status struct {
		Code            int
		Message, Reason string
	}
	if json.Unmarshal(body, &status) != nil || status.Code == 0 || status.Message == "" {
		return c.foreignAnswer(resp)
	}
	message := strings.TrimSpace(problem.WithoutTemplate(status.Message))
	switch {
	case resp.StatusCode == http.StatusUnauthorized && c.kubernetes:
		return c.fail(ErrUnauthenticated, "%s did not accept the credentials: renew those in the kubeconfig or the kubernetes block", c.peer())
	case resp.StatusCode == http.StatusUnauthorized:
		return advised{c.fail(ErrUnauthenticated, "%s did not accept the credentials (%s)", c.peer(), message), c.advice().credentials}
	case resp.StatusCode == http.StatusForbidden && c.kubernetes:
		return c.fail(ErrDenied, "%s; grant that with a Role and a RoleBinding", message)
	case resp.StatusCode == http.StatusForbidden:
		return advised{c.fail(ErrDenied, "%s", message), "grant the account that action in argocd-rbac-cm"}
	case resp.StatusCode == http.StatusNotFound && strings.Contains(message, `" not found`):
		return c.fail(ErrNotFound, "%s", message)
	case resp.StatusCode == http.StatusNotFound && (message == "Not Found" || c.kubernetes):
		return c.foreignAnswer(resp)
	case status.Reason == "AlreadyExists", strings.Contains(message, "use upsert flag"):
		return c.fail(ErrExists, "an object of that name already exists")
	case resp.StatusCode == http.StatusConflict:
		return c.fail(ErrConflict, "%s", message)
	case strings.Contains(message, "templated `project`"):
		return c.fail(ErrRejected, "the Argo CD API refuses a template in spec.template.spec.project: "+
			"name one project, or set core = true in the provider block to write through Kubernetes")
	case !isVerdict(resp.StatusCode):
		return c.fail(ErrFailed, "%s could not answer: %s", c.peer(), message)
	}
	return c.fail(ErrRejected, "%s refused the request: %s", c.peer(), message)
}

// isVerdict reports whether an HTTP status is about the request itself, so that the same request would get it again.
func isVerdict(code int) bool {
	return slices.Contains([]int{
		http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusPreconditionFailed,
		http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity,
	}, code)
}

// IsOutage reports whether a call has failed in a way that may pass by itself.
func IsOutage(err error) bool { return errors.Is(err, ErrUnreachable) || errors.Is(err, ErrFailed) }

// foreignAnswer explains an answer that came from something other than the API: a proxy, a login page, the web UI.
func (c *connection) foreignAnswer(resp *http.Response) error {
	fix := c.advice().notTheAPI
	switch code := resp.StatusCode; {
	case c.kubernetes:
		fix = "check that this is the cluster where Argo CD and its custom resource definitions are installed"
	case code/100 == 3 && strings.HasPrefix(c.base, "http:"):
		fix = c.advice().redirect
	case code/100 == 3, code == http.StatusUnauthorized, code == http.StatusForbidden:
		fix = c.advice().proxyLogin
	}
	return advised{c.fail(ErrUnreachable, "%s answered %q, and not as the API does", c.base, resp.Status), fix}
}
