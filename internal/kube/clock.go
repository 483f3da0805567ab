package kube

import (
	"net/http"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
)

// Now is the time by the API server's clock, once that has answered a request. Use it for any time that is stored
// in the cluster, or compared with one that is.
func (c *Cluster) Now() time.Time { return c.clock.At(time.Now()) }

// clockReader shows each answer to a clock.
type clockReader struct {
	next  http.RoundTripper
	clock *clock.Server
}

func (r clockReader) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := time.Now()
	response, err := r.next.RoundTrip(request)
	if err == nil {
		r.clock.Observe(response.Header.Get("Date"), sent, time.Now())
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport, to cancel requests and close connections.
func (r clockReader) WrappedRoundTripper() http.RoundTripper { return r.next }
