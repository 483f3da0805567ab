package provider_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

func isWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && !strings.HasSuffix(r.URL.Path, "/generate")
}

// aroundWrites has the proxy call before and after for each write. The provider gets its answer once after returns.
func (f *fleet) aroundWrites(before func(), after func(body string)) {
	f.useProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if !isWrite(r) {
			upstream.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		before()
		upstream.ServeHTTP(answer, r)
		after(string(body))
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	})
}

// Each apply is stopped just as a write has landed, before the provider hears so.
func TestApplyAfterAnInterruptedOneConverges(t *testing.T) {
	f := newFleet(t)
	var landed atomic.Pointer[func(body string)]
	f.aroundWrites(func() {}, func(body string) {
		if hook := landed.Load(); hook != nil {
			(*hook)(body)
		}
	})
	set := f.manifest("dev", "prod")
	config := func(version string) string {
		return class("any", "dev", "prod") + f.config(with(set, chartVersion, version), useClass, wait)
	}
	w, line := newWorkspace(t, config("1.0.0")), f.watch()
	interrupt := func(signal os.Signal, atWriteOf string) string {
		t.Helper()
		var output strings.Builder
		apply, started := w.command("apply", "-auto-approve"), make(chan struct{})
		apply.Stdout, apply.Stderr = &output, &output
		stop := sync.OnceFunc(func() {
			if <-started; signal == os.Kill {
				_ = apply.Cancel() // the provider too
			} else {
				_ = apply.Process.Signal(signal)
			}
		})
		landed.Store(new(func(body string) {
			if strings.Contains(body, atWriteOf) {
				stop()
			}
		}))
		defer landed.Store(nil)
		must(t, apply.Start())
		close(started)
		if apply.Wait() == nil {
			t.Fatalf("the apply ran to its end:\n%s", &output)
		}
		return output.String()
	}
	converge := func(version string) {
		t.Helper()
		w.apply()
		line.expect(inOrder("dev", "prod")...)
		equal(t, "prod's chart", f.deployed("prod", "chartVersion"), version)
		w.mustPlanNothing()
	}

	interrupt(os.Kill, f.name)
	f.awaitField("prod", "OutOfSync", "status", "sync", "status")
	uid := f.application("prod").Text("metadata", "uid")
	if output := interrupt(os.Interrupt, `"automated"`); !saying("the next apply carries on").MatchString(output) {
		t.Errorf("Ctrl-C does not say what comes next:\n%s", output)
	}
	converge("1.0.0")

	w.write("main.tf", config("1.1.0"))
	interrupt(os.Kill, "1.1.0")
	f.awaitField("prod", "OutOfSync", "status", "sync", "status")
	f.staysAt("1.0.0", "dev", "prod")
	converge("1.1.0")
	equal(t, "prod's uid", f.application("prod").Text("metadata", "uid"), uid)
	w.run("destroy", "-auto-approve")
}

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

// Both applies read the target before either writes, which is the worst that can happen.
func TestOneOfTwoAppliesThatAttachAtOnceIsRefused(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fleet) {
		f.argo.MustApply(t, f.manual().YAML())
		before, bothWrote := f.live(), barrier()
		f.aroundWrites(barrier(), func(string) {
			bothWrote()
			// The Argo CD API reads from a cache, which a busy machine leaves further behind than an apply waits.
			sandboxtest.Eventually(t, func() error {
				var served document.Document
				err := f.argo.API(t.Context(), http.MethodGet, "/api/v1/applicationsets/"+f.name, nil, &served)
				if err == nil && !document.Equal(served.Get("spec", "template", "metadata", "labels"), f.live().Template().Get("metadata", "labels")) {
					err = errors.New("the API serves older labels")
				}
				return err
			})
		})

		sides := []string{"left", "right"}
		workspaces, outputs, errs := make([]*workspace, 2), make([][]byte, 2), make([]error, 2)
		var applies sync.WaitGroup
		for i, side := range sides {
			workspaces[i] = newWorkspace(t, f.attachToSet("rules = []", fmt.Sprintf(`labels = { %s = %[1]q }`, side)))
			applies.Go(func() { outputs[i], errs[i] = workspaces[i].command("apply", "-auto-approve").CombinedOutput() })
		}
		applies.Wait()
		winner, loser := 0, 1
		if saying("Target has another owner").Match(outputs[0]) {
			winner, loser = 1, 0
		}
		// An API that cannot watch a set tells the later apply that it has overwritten a write, and not whose.
		if f.isBefore("3.4") && !strings.Contains(f.connection, "core = true") {
			equal(t, "the report of an overwritten write", saying("Another write was overwritten").Match(outputs[winner]), true)
			_, errs[winner] = workspaces[winner].command("untaint", attachmentAddress).Output()
		}
		if errs[winner] != nil || errs[loser] == nil || !saying("Target has another owner").Match(outputs[loser]) {
			t.Fatalf("want one apply to be refused, and they printed:\n%s\n%s", outputs[0], outputs[1])
		}
		labels := f.live().Template().TextMap("metadata", "labels")
		equal(t, "the labels of the two", labels["left"]+labels["right"], sides[winner])
		workspaces[winner].mustPlanNothing()
		workspaces[winner].run("destroy", "-auto-approve")
		equal(t, "what changed", changedPaths(attach.Patchable(before), attach.Patchable(f.live())), "")
	})
}
