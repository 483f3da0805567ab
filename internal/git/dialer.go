package git

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/proxy"
)

// The library's SSH client takes no context, and reads any number of refs. A proxy is its only hook for the
// connection, so this is one that connects as usual, and then sets a deadline and counts what is received.
const boundedScheme = "bounded"

// dialers has each boundedDialer that is about to connect, by the opaque part of its URL.
var dialers sync.Map

func init() {
	proxy.RegisterDialerType(boundedScheme, func(u *url.URL, _ proxy.Dialer) (proxy.Dialer, error) {
		if dialer, found := dialers.Load(u.Opaque); found {
			return dialer.(boundedDialer), nil
		}
		return nil, errors.New("no connection is about to be made")
	})
}

type boundedDialer struct {
	deadline time.Time
	claim    *claim
}

// register returns the URL of a proxy that stands for the dialer, until forget is called.
func (d boundedDialer) register() (proxyURL string, forget func()) {
	key := rand.Text()
	dialers.Store(key, d)
	return boundedScheme + ":" + key, func() { dialers.Delete(key) }
}

func (d boundedDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d boundedDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithDeadline(ctx, d.deadline)
	defer cancel()
	conn, err := proxy.Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return countedConn{conn, d.claim}, conn.SetDeadline(d.deadline)
}

type countedConn struct {
	net.Conn
	claim *claim
}

func (c countedConn) Read(p []byte) (int, error) { return counting{c.Conn, c.claim}.Read(p) }
