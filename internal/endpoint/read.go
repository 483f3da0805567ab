package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
)

const requestTimeout = 10 * time.Second

// Read takes one reading. Whatever goes wrong makes it inconclusive.
func (f *File) Read(ctx context.Context, request check.Request) check.Reading {
	name := request.Check.Endpoint
	endpoints, err := f.load()
	if err != nil {
		return check.EndpointFailsf("the agent's --endpoints file is not valid; its log says why")
	}
	e, found := endpoints[name]
	if !found {
		return check.Inconclusivef("the agent has no endpoint %q; add it to the agent's --endpoints file", name)
	}
	path, err := request.Path()
	if err != nil {
		return check.Inconclusivef("%s", err)
	}
	reply, err := f.get(ctx, e, path)
	if err != nil {
		return check.EndpointFailsf("endpoint %q: %s", name, err)
	}
	if request.RunsJQ(reply) {
		return judgeInJQProcess(ctx, request, reply)
	}
	return request.Judge(reply)
}

// Get asks an endpoint for a path, to tell whether it answers. Its error quotes nothing that the server has sent.
func (f *File) Get(ctx context.Context, name, path string) (check.Reply, error) {
	endpoints, err := f.load()
	if err != nil {
		return check.Reply{}, err
	}
	e, found := endpoints[name]
	if !found {
		return check.Reply{}, errors.New("it is not in the file of endpoints")
	}
	return f.get(ctx, e, path)
}

func (f *File) get(ctx context.Context, e endpoint, path string) (check.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.url+path, nil)
	if err != nil {
		return check.Reply{}, errors.New("its url and the check's path do not make a URL")
	}
	request.Header.Set("User-Agent", "argosync")
	request.Header.Set("Cache-Control", "no-cache") // A cached reply may be that of the version before.
	if err := e.addHeaders(request); err != nil {
		return check.Reply{}, err
	}
	transport, err := f.transportFor(e)
	if err != nil {
		return check.Reply{}, err
	}
	response, err := transport.RoundTrip(request) // Unlike a client, it follows no redirect.
	if err != nil {
		return check.Reply{}, inOwnWords(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, check.MaxReplyBytes+1))
	if err != nil {
		return check.Reply{}, inOwnWords(err)
	}
	return check.Reply{Status: response.StatusCode, Header: response.Header, Body: body}, nil
}

// inOwnWords replaces an error of net/http, which may quote what the server has sent.
func inOwnWords(err error) error {
	var (
		network     net.Error
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
		header      tls.RecordHeaderError
	)
	switch {
	case errors.As(err, &lookup):
		return errors.New("its host name cannot be resolved; check its url")
	case errors.As(err, &network) && network.Timeout():
		return errors.New("no answer in time")
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("the connection is refused")
	case errors.As(err, &certificate):
		return errors.New("its certificate cannot be verified; check its url and caFile")
	case errors.As(err, &header):
		return errors.New("it does not speak TLS; check its url")
	}
	return errors.New("the connection has failed, or the answer is not HTTP")
}
