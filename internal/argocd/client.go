// Package argocd talks to Argo CD: through its API server, or under core
// through Kubernetes.
//
// Documents travel as raw JSON, because Argo CD's v2 Go types drop the fields
// of newer servers. Every call has a deadline, and errors say what to try and
// hold no credentials.
//
// It may import rollout/observed, rule, clock, manifest, problem and budget.
package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
)

// reconnectDelay is how long a failure to connect is given to later callers.
// Without it, a plan over many sets would lock an account with one bad password.
const reconnectDelay = 5 * time.Second

// Object is a Kubernetes document as decoded JSON, with whole numbers as int64.
type Object = map[string]any

// Client is safe for concurrent use. It connects on its first call.
type Client struct {
	config Config
	shared singleflight.Group

	mu       sync.Mutex
	conn     *connection
	failure  error
	failedAt time.Time
	version  string
}

// New returns a client without touching the network or the disk.
func New(config Config) *Client {
	config.UserAgent = cmp.Or(config.UserAgent, "argosync")
	if config.Resolve == nil {
		config.Resolve = direct
	}
	return &Client{config: config}
}

// Core reports whether the client uses the Kubernetes API in place of Argo CD's.
func (c *Client) Core() bool { return c.config.Core }

// Close ends the port-forward, if there is one. A later call connects again.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		c.conn.close()
		c.conn = nil
	}
}

// Version returns the server's version, such as "v3.6.7".
func (c *Client) Version(ctx context.Context) (string, error) {
	c.mu.Lock()
	version := c.version
	c.mu.Unlock()
	if version != "" {
		return version, nil
	}
	version, err := c.askVersion(ctx)
	if err != nil {
		return "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version = version
	return version, nil
}

// ask makes a call that only the Argo CD API server can answer.
func (c *Client) ask(ctx context.Context, r request, answer any) error {
	if c.Core() {
		return ErrNeedsAPIServer
	}
	return c.call(ctx, r, answer)
}

func (c *Client) call(ctx context.Context, r request, answer any) error {
	body, err := c.send(ctx, r)
	if err != nil || answer == nil {
		return err
	}
	// The read has accounted for the texts.
	if err := budget.From(ctx).Take(theReply, budget.MeasureJSON(body).Bytes-len(body)); err != nil {
		return err
	}
	return decode(body, answer)
}

// send makes one request within the request timeout. It connects again, once,
// when a session has expired or a tunnel has died.
func (c *Client) send(ctx context.Context, r request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.timeout())
	defer cancel()
	for attempt := 1; ; attempt++ {
		conn, err := c.connection(ctx)
		if err != nil {
			return nil, err
		}
		body, err := conn.do(ctx, r)
		expired := errors.Is(err, ErrUnauthenticated) && (c.Core() || c.config.AuthToken == "")
		tunnelDied := errors.Is(err, ErrUnreachable) && conn.stopTunnel != nil && ctx.Err() == nil
		if !expired && !tunnelDied {
			return body, err
		}
		c.forget(conn)
		if attempt == 2 || (tunnelDied && r.method != http.MethodGet) {
			return nil, err
		}
	}
}

func (c *Client) connection(ctx context.Context) (*connection, error) {
	if conn, err := c.remembered(); conn != nil || err != nil {
		return conn, err
	}
	return share(ctx, c, "connect", func(ctx context.Context) (*connection, error) {
		if conn, err := c.remembered(); conn != nil || err != nil {
			return conn, err
		}
		conn, err := connect(ctx, c.config)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.conn, c.failure, c.failedAt = conn, err, time.Now()
		return conn, err
	})
}

func (c *Client) remembered() (*connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil && time.Since(c.failedAt) < reconnectDelay {
		return nil, c.failure
	}
	return c.conn, nil
}

func (c *Client) forget(conn *connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn == conn {
		c.conn = nil
		conn.close()
	}
}

func connect(ctx context.Context, config Config) (*connection, error) {
	switch {
	case config.Core:
		conn, _, err := config.Kubernetes.connect(config.UserAgent)
		return conn, err
	case config.Configured():
		return connectGateway(ctx, config)
	}
	return nil, errors.New("no Argo CD is configured: set server_addr (ARGOCD_SERVER), port_forward, use_local_config or core")
}

// share runs work once for all who ask for key at the same time. One caller's
// cancellation does not fail the others.
func share[T any](ctx context.Context, c *Client, key string, work func(context.Context) (T, error)) (T, error) {
	done := c.shared.DoChan(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.config.timeout())
		defer cancel()
		return work(ctx)
	})
	var result singleflight.Result
	select {
	case result = <-done:
	case <-ctx.Done():
		// The work's own deadline is usually the same one, and its error says more.
		select {
		case result = <-done:
		case <-time.After(100 * time.Millisecond):
			result.Err = fmt.Errorf("gave up waiting for Argo CD: %w", ctx.Err())
		}
	}
	value, _ := result.Val.(T)
	return value, result.Err
}

func decode(body []byte, into any) error {
	if err := kjson.Unmarshal(body, into); err != nil {
		return fmt.Errorf("cannot read the server's answer: %w", err)
	}
	return nil
}
