package argocd_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/measure"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/budget"
)

func answeringWith(t *testing.T, reply string) *argocd.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) }))
	t.Cleanup(server.Close)
	return open(t, argocd.Config{ServerAddr: server.Listener.Addr().String(), PlainText: true, AuthToken: "token"})
}

func TestAnOversizedReplyIsRefusedBeforeItIsDecoded(t *testing.T) {
	quoted := func(object string) []byte {
		text, _ := json.Marshal(object)
		return text
	}
	calls := map[string]func(context.Context, *argocd.Client) error{
		`{"manifests":[%s]}`: func(ctx context.Context, c *argocd.Client) error {
			_, err := c.Manifests(ctx, "argocd", "web", nil)
			return err
		},
		`{"items":[{"targetState":%s}]}`: func(ctx context.Context, c *argocd.Client) error {
			_, err := c.ManagedResources(ctx, "argocd", "web")
			return err
		},
	}
	const share = 16 << 20
	expectRefusal := func(t *testing.T, reply string, call func(context.Context, *argocd.Client) error) {
		t.Helper()
		client := answeringWith(t, reply)
		measure.AllocatesAtMost(t, 2*share, func() {
			_, _ = budget.NewPool(share).Run(t.Context(), budget.Work{Timeout: time.Minute, Do: func(ctx context.Context) {
				if err := call(ctx, client); !errors.Is(err, budget.ErrTooLarge) || errors.Is(err, argocd.ErrRejected) {
					t.Errorf("%.30s gives %v", reply, err)
				}
			}})
		})
	}
	for name, object := range map[string]string{
		"a long text":  `{"a":"` + strings.Repeat("x", 2*share) + `"}`,
		"many maps":    `{"a":[` + strings.Repeat(`{"a":0},`, 200000) + `0]}`,
		"long keys":    `{"` + strings.Repeat("k", 60000) + `":[` + strings.Repeat("0,", 7000) + `0]}`,
		"deep nesting": strings.Repeat(`{"a":`, 500) + "0" + strings.Repeat("}", 500),
	} {
		t.Run(name, func(t *testing.T) {
			for format, call := range calls {
				expectRefusal(t, fmt.Sprintf(format, quoted(object)), call)
			}
		})
	}
	expectRefusal(t, `{"nodes":[`+strings.Repeat(`{},`, 500000)+`{}]}`, func(ctx context.Context, c *argocd.Client) error {
		_, err := c.ResourceTree(ctx, "argocd", "web")
		return err
	})
}

func TestAStreamSkipsALargeTreeAndGoesOn(t *testing.T) {
	event := func(name string, nodes int) string {
		return `data: {"result":{"nodes":[` + strings.Repeat(`{"name":"more"},`, nodes-1) + `{"name":"` + name + `"}]}}` + "\n\n"
	}
	var seen []string
	_ = answeringWith(t, event("first", 100)+event("large", 100000)+event("last", 1)).WatchResourceTree(t.Context(), "argocd", "web",
		func(nodes []argocd.Node) { seen = append(seen, nodes[len(nodes)-1].Name) }, func() { seen = append(seen, "skipped") })
	if !slices.Equal(seen, []string{"first", "skipped", "last"}) {
		t.Errorf("saw %q", seen)
	}
}
