package argocd

import (
	"bufio"
	"bytes"
	"context"
	"net/http"
	"strings"
)

// maxEventBytes bounds one resource tree.
const maxEventBytes = 64 << 20

// WatchResourceTree reports the tree each time that Argo CD has looked at an Application's objects, until ctx ends
// or the stream breaks. Argo CD sends no first state, and keeps a connection to Redis for each stream.
// The error does not say why a stream was refused: ResourceTree does.
func (c *Client) WatchResourceTree(ctx context.Context, namespace, name string, report func([]Node)) error {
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
