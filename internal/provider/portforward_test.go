package provider_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/apimachinery/pkg/util/httpstream/spdy"
	"k8s.io/client-go/tools/portforward"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
)

func TestPortForward(t *testing.T) {
	f := newFleet(t)
	f.connection = fmt.Sprintf("port_forward_with_namespace = %q\nauth_token = %q\nkubernetes {\nconfig_path = %q\n}\n",
		f.name, f.argo.Token(), f.argo.Kubeconfig())
	f.run(resource.TestStep{Config: f.config(f.manual()), ExpectError: saying("no ready pod", "set port_forward_with_namespace")})
	f.runServerPod()
	f.createsASet()
}

func TestPortForwardOutlastsItsTunnel(t *testing.T) {
	f := newFleet(t)
	node := f.runServerPod()
	client := argocd.New(argocd.Config{
		PortForwardNamespace: f.name, AuthToken: f.argo.Token(), Kubernetes: argocd.Kubernetes{ConfigPath: f.argo.Kubeconfig()},
	})
	defer client.Close()
	for range 3 {
		_, err := client.ListSets(t.Context(), "")
		must(t, err)
		equal(t, "the number of tunnels", node.cutTunnels(), 1)
	}
}

// forwardingKubelet is the far end of kube-apiserver's port-forward. It leads port 8080 of any pod to one address.
type forwardingKubelet struct {
	target  string
	mu      sync.Mutex
	tunnels []httpstream.Connection
}

// runServerPod puts a ready argocd-server pod in the fleet's namespace, behind which is the sandbox's Argo CD.
func (f *fleet) runServerPod() *forwardingKubelet {
	f.t.Helper()
	kubelet := &forwardingKubelet{target: f.argo.Address()}
	server := httptest.NewTLSServer(kubelet)
	f.t.Cleanup(func() {
		kubelet.cutTunnels()
		server.Close()
	})
	at, core := netip.MustParseAddrPort(server.Listener.Addr().String()), f.argo.Kube().CoreV1()
	_, err := core.Nodes().Create(f.t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: f.name},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: at.Addr().String()}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(at.Port())}},
		},
	}, metav1.CreateOptions{})
	must(f.t, err)
	f.argo.MustApply(f.t, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: server, namespace: %[1]s, labels: {app.kubernetes.io/name: argocd-server}}
spec: {nodeName: %[1]s, containers: [{name: server, image: argocd}]}
`, f.name))
	sandboxtest.Eventually(f.t, func() error {
		pod, err := core.Pods(f.name).Get(f.t.Context(), "server", metav1.GetOptions{})
		if err == nil && pod.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("the pod is %s", pod.Status.Phase)
		}
		return err
	})
	return kubelet
}

func (k *forwardingKubelet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	tunnel := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, accepted <-chan struct{}) error {
		go k.relay(stream, accepted)
		return nil
	})
	if tunnel != nil {
		k.tunnels = append(k.tunnels, tunnel)
	}
}

func (k *forwardingKubelet) relay(stream httpstream.Stream, accepted <-chan struct{}) {
	<-accepted
	defer stream.Close()
	if stream.Headers().Get(corev1.StreamType) != corev1.StreamTypeData || stream.Headers().Get(corev1.PortHeader) != "8080" {
		return
	}
	pod, err := net.Dial("tcp", k.target)
	if err != nil {
		return
	}
	go func() {
		defer pod.Close()
		_, _ = io.Copy(pod, stream)
	}()
	_, _ = io.Copy(stream, pod)
}

// cutTunnels ends the tunnels that were opened since its last call, and returns their number.
func (k *forwardingKubelet) cutTunnels() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	cut := k.tunnels
	k.tunnels = nil
	for _, tunnel := range cut {
		_ = tunnel.Close()
	}
	return len(cut)
}
