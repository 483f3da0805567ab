package argocd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/clock"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// connection speaks JSON over HTTP to Argo CD's REST gateway or to the Kubernetes API.
type connection struct {
	kubernetes  bool
	forProvider bool
	base        string
	transport   http.RoundTripper
	header      http.Header
	namespace   string   // under core, the namespace of documents that name none
	secrets     []string // kept out of errors
	clock       clock.Server
	stopTunnel  func() // nil unless a port is forwarded
}

type request struct {
	method string
	path   string // already escaped
	query  url.Values
	body   any
	// frames is a gRPC-Web body, for the one call that the gateway cannot decode.
	frames []byte
}

// do returns the JSON of a successful answer.
func (c *connection) do(ctx context.Context, r request) ([]byte, error) {
	resp, err := c.open(ctx, r, "application/json")
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := c.read(ctx, resp)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 != 2 || !json.Valid(body) {
		return nil, withoutValuesOf(r, c.refused(resp, body))
	}
	return body, nil
}

// theReply is the subject of an error of package budget.
const theReply = "Argo CD's reply about the Application's objects"

// read takes the memory for an answer from the context's budget.Share, if it has one.
func (c *connection) read(ctx context.Context, resp *http.Response) ([]byte, error) {
	share := budget.From(ctx)
	body, err := share.ReadAll(theReply, resp.Body)
	if err != nil && !errors.Is(err, share.Err()) {
		return nil, c.unreachable(err)
	}
	return body, err
}

// open sends a request. It follows no redirect, so credentials go only to the configured host.
func (c *connection) open(ctx context.Context, r request, accept string) (*http.Response, error) {
	payload := r.frames
	if r.body != nil {
		var err error
		if payload, err = json.Marshal(r.body); err != nil {
			return nil, fmt.Errorf("cannot encode the request: %w", err)
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path, bytes.NewReader(payload))
	if err != nil {
		return nil, fmt.Errorf("cannot build the request: %w", err)
	}
	req.URL.RawQuery = r.query.Encode()
	if c.header != nil {
		req.Header = c.header.Clone()
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	req.Header.Set("Accept", accept)
	req.Header.Set("Content-Type", "application/json")
	if r.frames != nil {
		req.Header.Set("Content-Type", grpcWeb)
	} else if r.method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	}

	sent := time.Now()
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, c.unreachable(err)
	}
	c.clock.Observe(resp.Header.Get("Date"), sent, time.Now())
	return resp, nil
}

func (c *connection) peer() string {
	if c.kubernetes {
		return "the Kubernetes API at " + c.base
	}
	return "the Argo CD API at " + c.base
}

func (c *connection) redact(text string) string {
	for _, secret := range c.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return problem.WithoutCredentials(text)
}

func (c *connection) close() {
	if c.stopTunnel != nil {
		c.stopTunnel()
	}
}
