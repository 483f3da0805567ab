package git_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/internal/git"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

func TestAServerThatRequiresMultiAck(t *testing.T) {
	h := newHost(t)
	h.url = h.serve(gittest.RequireMultiAck(h.handler)) + "/org/web.git"
	const large = 1 << 20
	text := strings.Repeat("a line that a delta can reuse\n", 100)
	h.commit("kept", noise(large))
	first, second := h.commit("a", text+"1"), h.commit("a", text+"2")
	h.expect(text+"1", first)
	h.sent.Store(0)
	third := h.commit("a", text+"3")
	h.expect(text+"3", third) // Now the server acknowledges a commit.
	if sent := h.sent.Load(); sent > large/10 {
		t.Errorf("the second fetch took %d bytes", sent)
	}
	if commits, err := h.cache.Reader(t.Context()).Between(h.url, "main", first, third); err != nil || !slices.Equal(commits, []string{second}) {
		t.Errorf("between are %.7s, %v", commits, err)
	}
	if _, err := h.read(strings.Repeat("1", 40)); !errors.Is(err, git.ErrNoSuchCommit) {
		t.Errorf("a commit that it lacks gives %v", err)
	}
}

// A fault answers a request in place of the server, which it may ask for the right reply.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler, giveUp func())

func faults() map[string]fault {
	all := map[string]fault{
		"a timeout": func(_ http.ResponseWriter, _ *http.Request, _ http.Handler, giveUp func()) {
			giveUp()
			panic(http.ErrAbortHandler)
		},
	}
	for _, code := range []int{http.StatusGone, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable} {
		all[http.StatusText(code)] = func(w http.ResponseWriter, _ *http.Request, _ http.Handler, _ func()) { http.Error(w, "later", code) }
	}
	for _, percent := range []int{0, 30, 75} {
		// The reply ends in good order, so only its content shows that it is cut.
		all[fmt.Sprintf("cut at %d percent", percent)] = func(w http.ResponseWriter, r *http.Request, server http.Handler, _ func()) {
			whole := httptest.NewRecorder()
			server.ServeHTTP(whole, r)
			_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()*percent/100])
		}
	}
	return all
}

func TestAFailedRequestIsNoAnswerAndIsNotKeptAsOne(t *testing.T) {
	h := newHost(t)
	first, second, third := h.commit("a", "1"), h.commit("a", "2"), h.commit("a", noise(4096))
	questions := map[string]func(git.Reader, string) (bool, error){
		"Trees": func(r git.Reader, url string) (bool, error) {
			trees, err := r.Trees(url, first, third)
			return err == nil && string(trees[first].Entries[0].Data) == "1", err
		},
		"Between": func(r git.Reader, url string) (bool, error) {
			commits, err := r.Between(url, "main", first, third)
			return slices.Equal(commits, []string{second}), err
		},
		"Precedes": func(r git.Reader, url string) (bool, error) { return r.Precedes(url, first, third) },
		"Resolve": func(r git.Reader, url string) (bool, error) {
			head, err := r.Resolve(url, "main")
			return head == third, err
		},
	}
	for question, ask := range questions {
		for name, fail := range faults() {
			for failing, reached := int32(1), true; reached; failing++ {
				var requests atomic.Int32
				ctx, giveUp := context.WithCancel(t.Context())
				url := h.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if requests.Add(1) == failing {
						fail(w, r, h.handler, giveUp)
					} else {
						h.handler.ServeHTTP(w, r)
					}
				})) + "/org/web.git"
				cache := git.NewCache(git.Options{Limit: git.DefaultLimit})
				right, err := ask(cache.Reader(ctx), url)
				giveUp()
				if reached = requests.Load() >= failing; !right && !errors.Is(err, commit.ErrUnavailable) {
					t.Errorf("%s, with %s for request %d: %v", question, name, failing, err)
				}
				requests.Store(failing)
				cache.ForgetFailures()
				if right, err := ask(cache.Reader(t.Context()), url); !right || err != nil {
					t.Errorf("%s, after %s for request %d: %v, %v", question, name, failing, right, err)
				}
			}
		}
	}
}

func TestAnAnswerIsNotTakenForAFailure(t *testing.T) {
	h := newHost(t)
	reader := h.cache.Reader(t.Context())
	_, empty := reader.Resolve(h.url, "main")
	head := h.commit("a", "1")
	_, noBranch := reader.Resolve(h.url, "other")
	_, noCommit := reader.Trees(h.url, strings.Repeat("1", 40))
	_, refused := reader.Trees(h.serve(private(h.handler))+"/org/web.git", head)
	for _, c := range []struct{ got, want error }{{empty, git.ErrNoSuchRef}, {noBranch, git.ErrNoSuchRef}, {noCommit, git.ErrNoSuchCommit}, {refused, refused}} {
		if c.got == nil || !errors.Is(c.got, c.want) || errors.Is(c.got, commit.ErrUnavailable) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}

func TestBetweenKnowsABranchThatIsNewerThanTheCache(t *testing.T) {
	h := newHost(t)
	first, second, third := h.commit("a", "1"), h.commit("a", "2"), h.commit("a", "3")
	h.expect("1 3", first, third)
	h.git("branch", "new", third)
	if commits, err := h.cache.Reader(t.Context()).Between(h.url, "new", first, third); err != nil || !slices.Equal(commits, []string{second}) {
		t.Errorf("between are %.7s, %v", commits, err)
	}
}
