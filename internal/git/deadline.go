package git

import (
	"context"
	"net"
	"net/url"
	"time"

	"golang.org/x/net/proxy"
)

// The library's SSH handshake takes no context, and a server may never answer. A proxy is its only hook
// for the connection, so this is one that connects as usual and sets the deadline that its URL has.
const deadlineScheme = "deadline"

func init() {
	proxy.RegisterDialerType(deadlineScheme, func(u *url.URL, _ proxy.Dialer) (proxy.Dialer, error) {
		deadline, err := time.Parse(time.RFC3339Nano, u.Opaque)
		return deadlineDialer{deadline}, err
	})
}

type deadlineDialer struct{ deadline time.Time }

func (d deadlineDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d deadlineDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithDeadline(ctx, d.deadline)
	defer cancel()
	conn, err := proxy.Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(d.deadline)
}
