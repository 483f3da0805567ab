// Package sandbox runs a real Argo CD on loopback, without Docker: etcd,
// Kubernetes, Redis, Argo CD's four services, a Git server, a chart repository
// and an OCI registry. Only the status of pods is simulated; see package kubelet.
//
// Tests use it through package sandboxtest.
package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/programs"
)

const (
	// Namespace holds Argo CD.
	Namespace = "argocd"
	// TeamNamespaces matches the other namespaces that may hold Applications and ApplicationSets.
	TeamNamespaces = "team-*"
	// InCluster is the destination server that means the sandbox's own cluster.
	InCluster = "https://kubernetes.default.svc"
	// DirVariable names the environment variable that holds a running sandbox's folder.
	DirVariable = "ARGOSYNC_SANDBOX"

	loopback  = "127.0.0.1"
	stateFile = "sandbox.json"
)

// Options configure a sandbox. The zero value is ready to use.
type Options struct {
	// ArgoCD is the release, "3.6", "3.1" or "2.14". It defaults to $ARGOCD, then to 3.6.
	ArgoCD string
	// DisableProgressiveSyncs starts the set controller as a default install does.
	DisableProgressiveSyncs bool
	// StockCertificate lets argocd-server make its own certificate, which is not for loopback and which CAFile does not verify.
	StockCertificate bool
	// Settings are added to the argocd-cm ConfigMap.
	Settings map[string]string
	// Flags are added to the command lines of components.
	Flags map[Component][]string
	// Progress receives a line for each slow step. It defaults to standard error.
	Progress io.Writer
}

// state is what Attach needs to know about a running sandbox.
type state struct {
	Version       string `json:"version"`
	Ports         ports  `json:"ports"`
	Token         string `json:"token"`
	AdminPassword string `json:"adminPassword"`
	KubeToken     string `json:"kubeToken"`
	Certificate   []byte `json:"certificate"`
}

// Sandbox is a running Argo CD and its cluster. Its methods are safe for concurrent use.
type Sandbox struct {
	dir     string
	state   state
	options Options
	// programs is nil in a sandbox that is attached.
	programs *programs.Set
	// withoutArgoCD is true for the one behind a Cluster.
	withoutArgoCD bool

	http    *http.Client
	kube    *kubernetes.Clientset
	dynamic *dynamic.DynamicClient

	// issuing is held while a token is made. Argo CD rewrites an account's whole list of them, so two at once can lose one.
	issuing sync.Mutex

	mu        sync.Mutex
	stopped   bool
	processes map[Component]*process
	// closers end what runs inside this process, last first.
	closers []func()
}

// Attach returns the sandbox that another process keeps running in dir. It can
// do all that the owner can, except stop and start components.
func Attach(dir string) (*Sandbox, error) {
	s := &Sandbox{dir: dir, processes: map[Component]*process{}}
	if err := s.attach(); err != nil {
		return nil, fmt.Errorf("no sandbox is running in %s: start one with `make sandbox`, or unset %s: %w", dir, DirVariable, err)
	}
	return s, nil
}

func (s *Sandbox) attach() error {
	data, err := os.ReadFile(s.path(stateFile))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &s.state); err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return s.kubeReady(ctx)
}

// Stop ends all that this Sandbox started. If it came from Start, Stop removes
// its folder too. Calling it again does nothing.
func (s *Sandbox) Stop() error {
	s.halt()
	if s.attached() {
		return nil
	}
	return os.RemoveAll(s.dir)
}

// StopKeepingLogs is like Stop, but leaves LogDir in place.
func (s *Sandbox) StopKeepingLogs() error {
	s.halt()
	if s.attached() {
		return nil
	}
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if path := s.path(entry.Name()); path != s.LogDir() {
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sandbox) attached() bool { return s.programs == nil }

func (s *Sandbox) halt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
	for _, p := range s.processes {
		p.kill()
	}
	s.closers = nil
	clear(s.processes)
}

// Dir is the folder that holds the sandbox's state.
func (s *Sandbox) Dir() string { return s.dir }

// LogDir is the folder that holds one log for each component.
func (s *Sandbox) LogDir() string { return s.path("logs") }

// Version is Argo CD's full version, such as "3.6.7".
func (s *Sandbox) Version() string { return s.state.Version }

// Release is Argo CD's major and minor version, such as "3.6".
func (s *Sandbox) Release() string { return s.state.Version[:strings.LastIndex(s.state.Version, ".")] }

// Address is the host and port of the Argo CD API, which speaks TLS.
func (s *Sandbox) Address() string { return s.state.Ports.address(portServer) }

// Token is a session token of Argo CD's admin.
func (s *Sandbox) Token() string { return s.state.Token }

// AdminPassword is the password of the Argo CD user "admin".
func (s *Sandbox) AdminPassword() string { return s.state.AdminPassword }

// CACertificate is the PEM that verifies both the Argo CD and the Kubernetes API.
func (s *Sandbox) CACertificate() []byte { return slices.Clone(s.state.Certificate) }

// CAFile is the path of a file that holds CACertificate.
func (s *Sandbox) CAFile() string { return s.path("tls.crt") }

// Kubeconfig is the path of a cluster admin's kubeconfig, whose namespace is Argo CD's.
func (s *Sandbox) Kubeconfig() string { return s.path("kubeconfig") }

// RESTConfig returns a cluster admin's client configuration, which the caller may change.
func (s *Sandbox) RESTConfig() *rest.Config {
	return &rest.Config{
		Host:            "https://" + s.state.Ports.address(portKube),
		BearerToken:     s.state.KubeToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: s.CACertificate()},
		WarningHandler:  rest.NoWarnings{},
		QPS:             -1,
	}
}

// Kube is a cluster admin's typed client.
func (s *Sandbox) Kube() *kubernetes.Clientset { return s.kube }

// Dynamic is a cluster admin's client for any resource.
func (s *Sandbox) Dynamic() *dynamic.DynamicClient { return s.dynamic }

func (s *Sandbox) path(elements ...string) string {
	return filepath.Join(append([]string{s.dir}, elements...)...)
}
