// Package dashboard serves the web pages of 'argosync dashboard'. It has no rollout logic: it lays out what package
// operate reports, and hands it the actions. Pages are whole HTML, and a script asks for the open one again to keep it current.
//
// It may import operate and the pure packages.
package dashboard

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

//go:embed static templates
var assets embed.FS

// Options say what the dashboard needs beside its session.
type Options struct {
	// ArgoCDURL is where a browser finds Argo CD. Without one, there are no links to it.
	ArgoCDURL string
	// Resources reads an Application's objects, for its differences.
	Resources operate.ReadResources
	// ShowValues is that of operate.DiffOptions.
	ShowValues bool
}

// Dashboard serves one user on one listener.
type Dashboard struct {
	Options
	listener     net.Listener
	token        string
	session      *operate.Session
	source       *source
	differences  *differences
	fleetHistory fleetHistory
	requirements *cache.Expiring
	submissions  submissions
}

// Listen refuses an address that another machine could reach, since the pages act with the user's rights over plain HTTP.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if err != nil || !net.ParseIP(host).IsLoopback() {
		return nil, fmt.Errorf("%q is not an address on loopback: write one such as 127.0.0.1:8470. From another machine, forward the port with ssh", address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w: choose another port, or 0 for any", err)
	}
	return listener, nil
}

// New follows the cluster until ctx ends.
func New(ctx context.Context, listener net.Listener, session *operate.Session, options Options) (*Dashboard, error) {
	if err := session.FollowHistories(ctx); err != nil {
		return nil, err
	}
	return &Dashboard{
		Options: options, listener: listener, token: rand.Text(), session: session, requirements: cache.NewExpiring(),
		submissions: submissions{outcomes: cache.NewExpiring()},
		source:      followCluster(ctx, session), differences: newDifferences(ctx, session, operate.DiffOptions{Read: options.Resources, ShowValues: options.ShowValues}),
	}, nil
}

// URL has the token, so it is for the user alone.
func (d *Dashboard) URL() string {
	return fmt.Sprintf("http://%s/?token=%s", d.listener.Addr(), d.token)
}

// Serve returns when ctx ends.
func (d *Dashboard) Serve(ctx context.Context) error {
	pages := http.NewServeMux()
	pages.Handle("GET /static/{file}", http.FileServerFS(assets))
	pages.Handle("GET /{$}", d.page(d.fleet))
	pages.Handle("GET /versions", d.page(d.versions))
	pages.Handle("GET /history", d.page(d.history))
	pages.Handle("GET /set/{namespace}/{name}", d.page(d.set))
	pages.Handle("GET /application/{namespace}/{name}", d.page(d.application))
	pages.Handle("GET /{kind}/{namespace}/{name}/{verb}", d.page(d.confirm))
	pages.Handle("POST /{kind}/{namespace}/{name}/{verb}", d.page(d.act))
	pages.Handle("GET /", d.page(func(*request) response { return notFound("There is no such page.") }))

	server := &http.Server{Handler: guard(d.listener.Addr().String(), d.token, pages), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(d.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
