package argocd

import (
	"bufio"
	"bytes"
	"context"
	"net/http"
	"strings"
)

// maxEventBytes bounds what each of many streams holds in memory. It suits a tree of a few hundred objects.
const maxEventBytes = 128 << 10

// WatchResourceTree reports the tree each time that Argo CD has looked at an Application's objects, until ctx ends
// or the stream breaks. Argo CD sends no first state, and keeps a connection to Redis for each stream.
// The error does not say why a stream was refused: ResourceTree does.
// For a tree that is too large for a stream, it calls skipped in place of report.
func (c *Client) WatchResourceTree(ctx context.Context, namespace, name string, report func([]Node), skipped func()) error {
	conn, err := c.connection(ctx)
	if err != nil {
		return err
	}
	r := applicationRequest(namespace, name, "resource-tree")
	r.path = strings.Replace(r.path, "/api/v1/", "/api/v1/stream/", 1)
	resp, err := conn.open(ctx, r, "text/event-stream")
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, maxEventBytes)
	lines.Split(shortLines(skipped))
	for resp.StatusCode == http.StatusOK && lines.Scan() {
		var event struct {
			Result *tree `json:"result"`
		}
		if data, isEvent := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isEvent && decode(data, &event) == nil && event.Result != nil {
			report(event.Result.nodes())
		}
	}
	return conn.fail(ErrUnreachable, "%s has ended the stream (%s)", conn.peer(), resp.Status)
}

// shortLines splits into lines. It leaves out each that fills the buffer, and calls skipped at its end.
func shortLines(skipped func()) bufio.SplitFunc {
	isSkipping := false
	return func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		switch {
		case advance == 0 && len(data) >= maxEventBytes:
			isSkipping = true
			return len(data), nil, nil
		case advance > 0 && isSkipping:
			isSkipping = false
			skipped()
			return advance, []byte{}, nil
		}
		return advance, line, err
	}
}
