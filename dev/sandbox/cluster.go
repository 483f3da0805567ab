package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/programs"
)

// Cluster is another Kubernetes cluster that the sandbox's Argo CD deploys to, over a link that a test can cut.
type Cluster struct {
	// Name and Server are what Argo CD knows it by.
	Name, Server string

	owner, own *Sandbox
	link       *link
}

// StartCluster starts a cluster with its own etcd, API server and controllers, and adds it to Argo CD.
// It runs until its Stop, or the sandbox's.
func (s *Sandbox) StartCluster(ctx context.Context, name string) (_ *Cluster, err error) {
	set, err := programs.Prepare(ctx, s.Release(), io.Discard)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.LogDir(), "cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Name: name, owner: s, own: &Sandbox{dir: dir, programs: set, processes: map[Component]*process{}, withoutArgoCD: true}}
	s.mu.Lock()
	s.closers = append(s.closers, c.own.halt)
	s.mu.Unlock()
	if err := c.start(ctx); err != nil {
		c.own.halt()
		return nil, fmt.Errorf("start cluster %s: %w", name, err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) error {
	own := c.own
	block, listener, err := reservePorts()
	if err != nil {
		return err
	}
	own.state.Ports, c.Server = block, "https://"+listener.Addr().String()
	c.link = startLink(listener, block.address(portKube))
	own.closers = append(own.closers, c.link.close)
	for _, step := range []func() error{
		own.layOut,
		own.createCredentials,
		own.connect,
		func() error { return own.startAll(ctx, Etcd) },
		func() error { return own.startAll(ctx, KubeAPIServer) },
		func() error { return own.startAll(ctx, KubeControllers) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	own.runKubelet(ctx)
	return c.register(ctx)
}

func (c *Cluster) register(ctx context.Context) error {
	config, err := json.Marshal(map[string]any{"bearerToken": c.own.state.KubeToken, "tlsClientConfig": map[string]any{"caData": c.own.state.Certificate}})
	if err != nil {
		return err
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster-" + c.Name, Labels: map[string]string{"argocd.argoproj.io/secret-type": "cluster"}},
		StringData: map[string]string{"name": c.Name, "server": c.Server, "config": string(config)},
	}
	if _, err := c.owner.kube.CoreV1().Secrets(Namespace).Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return err
	}
	return retry(ctx, func(ctx context.Context) error {
		return c.owner.API(ctx, http.MethodGet, "/api/v1/clusters/"+c.Name+"?id.type=name", nil, nil)
	})
}

// Kube is an admin's client. It does not go over the link, so it works while that is cut.
func (c *Cluster) Kube() *kubernetes.Clientset { return c.own.kube }

// CutOff drops all that Argo CD sends and is sent, as a lost route does. No connection is closed or refused.
func (c *Cluster) CutOff() { c.link.set(dropping) }

// Refuse closes Argo CD's connections and each new one, as a load balancer with nothing behind it does.
func (c *Cluster) Refuse() { c.link.set(refusing) }

// Reconnect ends CutOff or Refuse.
func (c *Cluster) Reconnect() { c.link.set(passing) }

// Stop takes the cluster out of Argo CD, and ends it.
func (c *Cluster) Stop(ctx context.Context) error {
	err := c.owner.kube.CoreV1().Secrets(Namespace).Delete(ctx, "cluster-"+c.Name, metav1.DeleteOptions{})
	return errors.Join(err, c.own.StopKeepingLogs())
}
