package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/sandbox/sandboxtest"
)

// barrier holds the first of two callers until the second has come. Later ones pass.
func barrier() func() {
	var arrived atomic.Int32
	open := make(chan struct{})
	return func() {
		if arrived.Add(1) == 2 {
			close(open)
		}
		select {
		case <-open:
		case <-time.After(sandboxtest.Patience):
		}
	}
}

// Each attachment has a provider server of its own, as in two applies, and both read the target before either writes.
func TestOneOfTwoAttachmentsAtOnceIsRefused(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fleet) {
		f.argo.MustApply(t, f.manual().YAML())
		before := f.live()
		bothRead, bothWrote := barrier(), barrier()
		f.useProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
			if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") || strings.HasSuffix(r.URL.Path, "/generate") {
				upstream.ServeHTTP(w, r)
				return
			}
			answer := httptest.NewRecorder()
			bothRead()
			upstream.ServeHTTP(answer, r)
			bothWrote()
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		})
		var config string
		for _, side := range []string{"left", "right"} {
			config += fmt.Sprintf(`
provider "%[1]s" {
%[2]s
}
resource "argosync_attachment" %[1]q {
  provider = %[1]s
  target   = { kind = "ApplicationSet", name = %[3]q }
  rules    = []
  labels   = { %[1]s = "yes" }
}
`, side, f.connection, f.name)
		}
		f.aliases = []string{"left", "right"}
		f.run(
			resource.TestStep{Config: config, ExpectError: regexp.MustCompile("Target has another owner")},
			resource.TestStep{
				PreConfig: func() {
					labels := f.live().Template().TextMap("metadata", "labels")
					equal(t, "the labels of the two", labels["left"]+labels["right"], "yes")
				},
				Config: config, PlanOnly: true, ExpectError: regexp.MustCompile("Target has another owner"),
			},
		)
		// The winner is in the state, so the destroy has restored the set.
		equal(t, "what changed", changedPaths(compile.Patchable(before), compile.Patchable(f.live())), "")
	})
}
