package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/programs"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

const (
	beTheCommand = "SANDBOX_TEST_BE_THE_COMMAND"
	usersValue   = "from-the-user"
)

func TestMain(m *testing.M) {
	if os.Getenv(beTheCommand) != "" {
		main()
		return
	}
	m.Run()
}

// The two commands start at the same time, so this also shows that they share no port.
func TestSandboxStaysOnLoopbackAndEndsWithItsOwner(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a real Argo CD, which -short leaves out")
	}
	if _, err := programs.Prepare(t.Context(), sandbox.Options{}.Release(), io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			owner := startOwner(t)
			children := childrenOf(owner.pid)
			if len(children) < 8 {
				t.Fatalf("found %d children, want all 8 components", len(children))
			}
			checkLoopbackOnly(t, append(children, owner.pid))
			for _, pid := range children {
				checkEnvironment(t, pid, owner.dir)
			}

			if err := syscall.Kill(owner.pid, signal); err != nil {
				t.Fatal(err)
			}
			<-owner.done
			sandboxtest.Eventually(t, func() error {
				for _, pid := range children {
					if _, alive := parentOf(pid); alive {
						return fmt.Errorf("%s outlives its owner", commandOf(pid))
					}
				}
				return nil
			})
			if signal == syscall.SIGINT {
				if left, _ := os.ReadDir(filepath.Dir(owner.dir)); owner.err != nil || len(left) > 0 {
					t.Errorf("after Ctrl-C the command gave %v and left %v", owner.err, left)
				}
			}
		})
	}
}

type owner struct {
	pid  int
	dir  string
	done chan struct{}
	err  error
}

// startOwner runs the command for a user who has a proxy and settings of their own.
func startOwner(t *testing.T) *owner {
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the user's proxy got a request for %s", r.Host)
	}))
	t.Cleanup(proxy.Close)
	tmp, err := os.MkdirTemp("", "owner") //nolint:usetesting // The long name of t.TempDir would overflow a socket's path.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(tmp) })
	link := filepath.Join(tmp, "env")

	var output strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-env-file", link)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	cmd.Env = append(os.Environ(), beTheCommand+"=1", "TMPDIR="+tmp)
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "ALL_PROXY"} {
		cmd.Env = append(cmd.Env, name+"="+proxy.URL+"/"+usersValue)
	}
	for _, name := range []string{"KUBECONFIG", "GIT_CONFIG_GLOBAL", "HELM_CONFIG_HOME", "XDG_CONFIG_HOME", "ARGOCD_OPTS"} {
		cmd.Env = append(cmd.Env, name+"="+usersValue)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	o := &owner{pid: cmd.Process.Pid, done: make(chan struct{})}
	go func() {
		o.err = cmd.Wait()
		close(o.done)
	}()
	t.Cleanup(func() { <-o.done })

	sandboxtest.Eventually(t, func() error {
		select {
		case <-o.done:
			t.Fatalf("the command ended with %v:\n%s", o.err, &output)
		default:
		}
		target, err := os.Readlink(link)
		o.dir = filepath.Dir(target)
		return err
	})
	return o
}

func checkEnvironment(t *testing.T, pid int, dir string) {
	for pair := range strings.SplitSeq(readProc(pid, "environ"), "\x00") {
		if strings.Contains(pair, usersValue) || strings.HasPrefix(pair, "HOME=") && !strings.HasPrefix(pair, "HOME="+dir) {
			t.Errorf("%s inherited %s", commandOf(pid), pair)
		}
	}
}
