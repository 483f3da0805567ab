package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// failWith answers as Argo CD and Kubernetes do, in words that could pass for an object's absence.
func failWith(w http.ResponseWriter, code int) {
	w.WriteHeader(code)
	_, _ = io.WriteString(w, `{"code": 14, "message": "endpoints \"redis\" not found"}`)
}

// cutReply lets the request take effect, and breaks off its answer.
func cutReply(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
	answer := httptest.NewRecorder()
	upstream.ServeHTTP(answer, r)
	w.Header().Set("Content-Length", strconv.Itoa(answer.Body.Len()))
	_, _ = w.Write(answer.Body.Bytes()[:answer.Body.Len()/2])
}

// failEveryFourth fails the first call to each endpoint and every fourth after it, in each way in turn.
// A failed write has landed.
func (f *fleet) failEveryFourth() {
	var mu sync.Mutex
	calls, faults := map[string]int{}, 0
	f.useProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		mu.Lock()
		endpoint := r.Method + r.URL.Path + r.URL.Query().Get("dryRun")
		calls[endpoint]++
		fails := calls[endpoint]%4 == 1 && !strings.Contains(r.URL.Path, "/stream/")
		if fails {
			faults++
		}
		fault := faults
		mu.Unlock()
		switch {
		case !fails:
			upstream.ServeHTTP(w, r)
		case isWrite(r), fault%5 == 4:
			cutReply(w, r, upstream)
		case fault == 3:
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		default:
			failWith(w, []int{http.StatusServiceUnavailable, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusGone}[fault%5])
		}
	})
	f.connection += "request_timeout = \"10s\"\n"
}

func TestSetIsAppliedAndDestroyedThroughFaults(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fleet) {
		f.failEveryFourth()
		line := f.watch()
		f.run(resource.TestStep{
			Config: class("any", "dev", "prod") + f.config(f.manifest("dev", "prod"), useClass, wait),
			Check:  then(func() { line.expect(inOrder("dev", "prod")...) }),
		})
		f.mustNotExist()
		equal(t, "the number of Applications", len(f.argo.ApplicationsOf(t, f.name)), 0)
	})
}

func TestAttachmentIsAppliedAndDestroyedThroughFaults(t *testing.T) {
	f := newFleet(t)
	f.argo.MustApply(t, f.manual().YAML())
	f.awaitAPI("", f.name)
	before := f.live()
	f.failEveryFourth()
	f.run(resource.TestStep{
		Config: f.attachToSet("rules = []", `labels = { team = "a" }`),
		Check:  then(func() { equal(t, "the label", f.live().Template().Text("metadata", "labels", "team"), "a") }),
	})
	equal(t, "what changed", changedPaths(attach.Patchable(before), attach.Patchable(f.live())), "")
}

func TestOutageIsNotTakenForAMissingAgent(t *testing.T) {
	f := newFleet(t)
	defer f.report(map[string]status.Reason{"dev": status.AwaitingApproval})()
	var outageEnds atomic.Pointer[time.Time]
	f.useProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if ends := outageEnds.Load(); ends != nil && time.Now().Before(*ends) {
			failWith(w, http.StatusServiceUnavailable)
			return
		}
		if upstream.ServeHTTP(w, r); isWrite(r) {
			outageEnds.CompareAndSwap(nil, new(time.Now().Add(12*time.Second))) // An agent gets 10 seconds.
		}
	})
	f.run(resource.TestStep{
		Config: class("chart_version", "dev, approval = true") + f.config(f.manifest("dev"), useClass, wait),
		Check:  f.warned("wait for a person", "dev is Held"),
	})
}

// awaitListed waits until the set's status names that many Applications.
func (f *fleet) awaitListed(count int) {
	f.t.Helper()
	eventually(f.t, "the set's list of Applications", func() bool { return len(f.live().List("status", "resources")) == count })
}

func TestApplicationsThatCannotBeListedSkipNoRefusal(t *testing.T) {
	f := newFleet(t)
	grant := fmt.Sprintf(`{"data": {"policy.%s.csv": "p, argosync, applicationsets, *, default/%[1]s, allow\np, argosync, applications, get, default/%[1]s-prod, deny"}}`, f.name)
	_, err := f.argo.Kube().CoreV1().ConfigMaps(sandbox.Namespace).Patch(t.Context(), "argocd-rbac-cm", types.MergePatchType, []byte(grant), metav1.PatchOptions{})
	must(t, err)
	token, err := f.argo.AgentToken(t.Context(), 0)
	must(t, err)
	var failing atomic.Value
	f.useProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if path, _ := failing.Load().(string); path != "" && strings.HasSuffix(r.URL.Path, path) {
			failWith(w, http.StatusServiceUnavailable)
			return
		}
		upstream.ServeHTTP(w, r)
	})
	const protected = "deletion_protection = true"
	config, withoutProd := f.config(f.manual("prod"), protected), f.config(f.manual(), protected)
	blind := func(config string) string { return strings.Replace(config, f.argo.Token(), token, 1) }
	fail := func(path string) func() { return func() { failing.Store(path) } }
	f.run(
		resource.TestStep{Config: config, Check: then(func() { f.awaitListed(1) })},
		resource.TestStep{PreConfig: fail("/applicationsets/" + f.name), Config: config, ExpectError: saying("could not answer")},
		resource.TestStep{PreConfig: fail("/applications"), Config: withoutProd, ExpectError: saying("could not answer")},
		resource.TestStep{Config: f.provider(), ExpectError: saying("could not answer")},
		resource.TestStep{PreConfig: fail(""), Config: blind(withoutProd), ExpectError: saying("may not see", f.name+"-prod")},
		resource.TestStep{Config: blind(f.provider()), ExpectError: saying("may not see", f.name+"-prod")},
		resource.TestStep{
			PreConfig: func() { equal(t, "the number of Applications", len(f.argo.ApplicationsOf(t, f.name)), 1) },
			Config:    f.config(f.manual("prod")), ConfigPlanChecks: updatesInPlace(address),
		},
	)
}
