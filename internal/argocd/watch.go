package argocd

import (
	"bufio"
	"bytes"
	"context"
	"net/http"
	"net/url"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// maxObjectBytes is well above what etcd stores of one object.
const maxObjectBytes = 16 << 20

// WatchVersions reports a set or an Application as it is, and then each version that a write makes of it, until ctx ends
// or the stream breaks. It needs the Argo CD API, which watches sets from 3.4. The reference must have a namespace.
func (c *Client) WatchVersions(ctx context.Context, ref observed.Ref, report func(Object)) error {
	conn, err := c.connection(ctx)
	if err != nil {
		return err
	}
	collection, namespaceKey, objectKey := "applications", "appNamespace", "application"
	if ref.IsSet {
		collection, namespaceKey, objectKey = "applicationsets", "appSetNamespace", "applicationSet"
	}
	query := url.Values{"name": {ref.Name.Name}, namespaceKey: {ref.Name.Namespace}}
	resp, err := conn.open(ctx, request{method: http.MethodGet, path: "/api/v1/stream/" + collection, query: query}, "text/event-stream")
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, maxObjectBytes)
	for resp.StatusCode == http.StatusOK && lines.Scan() {
		var event struct {
			Result Object `json:"result"`
		}
		if data, isEvent := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isEvent && decode(data, &event) == nil {
			if object, found := event.Result[objectKey].(Object); found {
				setKind(object, ref.Kind())
				report(object)
			}
		}
	}
	return conn.fail(ErrUnreachable, "%s has ended the stream (%s)", conn.peer(), resp.Status)
}
