package argocd

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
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
	// ErrUnreachable means that no answer came from the server. A write may have landed all the same.
	ErrUnreachable = errors.New("unreachable")
	// ErrNeedsAPIServer is returned under core by calls that only Argo CD's API server can answer.
	ErrNeedsAPIServer = errors.New("this needs the Argo CD API server, which core does not use")
)

// failure is an error of one of the kinds above, with a message for people.
type failure struct {
	kind    error
	message string
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.kind }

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
	advice := "check server_addr (ARGOCD_SERVER) and that this machine can reach it, or use port_forward"
	if c.kubernetes {
		advice = "check the kubeconfig or the kubernetes block"
	}
	switch {
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("the call to %s was interrupted: %w", c.peer(), context.Canceled)
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &netErr) && netErr.Timeout():
		return c.fail(ErrUnreachable, "%s did not answer in time: %s; if it is only slow, raise request_timeout", c.peer(), advice)
	case c.kubernetes:
	case errors.As(err, &certificate):
		advice = "set cert_file to the certificate of its authority, or insecure = true (ARGOCD_INSECURE) to skip the check"
	case errors.As(err, &record):
		advice = "it does not speak TLS, so set plain_text = true"
	case strings.Contains(err.Error(), "certificate required"), strings.Contains(err.Error(), "bad certificate"):
		advice = "it wants a client certificate, so set client_cert_file and client_cert_key"
	}
	return c.fail(ErrUnreachable, "cannot reach %s: %v; %s", c.peer(), err, advice)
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
		return c.fail(ErrUnauthenticated, "%s did not accept the credentials (%s): check auth_token (ARGOCD_AUTH_TOKEN), or username and password; "+
			"`argocd account generate-token` makes a new token, and `argocd login` renews a local config", c.peer(), message)
	case resp.StatusCode == http.StatusForbidden && c.kubernetes:
		return c.fail(ErrDenied, "%s; grant that with a Role and a RoleBinding", message)
	case resp.StatusCode == http.StatusForbidden:
		return c.fail(ErrDenied, "%s; grant the account that action in argocd-rbac-cm", message)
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
	}
	return c.fail(ErrRejected, "%s refused the request: %s", c.peer(), message)
}

// foreignAnswer explains an answer that came from something other than the API: a proxy, a login page, the web UI.
func (c *connection) foreignAnswer(resp *http.Response) error {
	advice := "check server_addr; if Argo CD is served under a path, set grpc_web_root_path; " +
		"a proxy in front of it must pass plain HTTP requests for /api/v1, not only gRPC"
	switch code := resp.StatusCode; {
	case c.kubernetes:
		advice = "check that this is the cluster where Argo CD and its custom resource definitions are installed"
	case code/100 == 3 && strings.HasPrefix(c.base, "http:"):
		advice = "if it serves TLS, remove plain_text; if a proxy wants a login, pass its credentials in headers"
	case code/100 == 3, code == http.StatusUnauthorized, code == http.StatusForbidden:
		advice = "if a proxy wants a login, pass its credentials in headers; if Argo CD is served under a path, set grpc_web_root_path"
	}
	return c.fail(ErrUnreachable, "%s answered %q, and not as the API does: %s", c.base, resp.Status, advice)
}
