package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
)

const (
	serverSelector = "app.kubernetes.io/name=argocd-server"
	serverPort     = "8080"
)

// forwardPort opens a tunnel from a loopback port to an argocd-server pod.
// The one in apiclient has no deadline, cannot be closed and may prompt on stdin.
func forwardPort(ctx context.Context, config Config) (address string, stop func(), err error) {
	cluster, restConfig, err := config.Kubernetes.connect(config.UserAgent)
	if err != nil {
		return "", nil, err
	}
	namespace := cmp.Or(config.PortForwardNamespace, defaultNamespace)
	pods := "/api/v1/namespaces/" + url.PathEscape(namespace) + "/pods"
	body, err := cluster.do(ctx, request{method: http.MethodGet, path: pods, query: url.Values{"labelSelector": {serverSelector}}})
	if err != nil {
		return "", nil, err
	}
	var list corev1.PodList
	if err := json.Unmarshal(body, &list); err != nil {
		return "", nil, fmt.Errorf("cannot read the list of pods: %w", err)
	}
	pod := firstReady(list.Items)
	if pod == "" {
		return "", nil, fmt.Errorf("namespace %q has no ready pod with the label %s: "+
			"set port_forward_with_namespace to the namespace that Argo CD runs in", namespace, serverSelector)
	}

	transport, upgrader, err := spdy.RoundTripperFor(restConfig)
	if err != nil {
		return "", nil, fmt.Errorf("cannot use the Kubernetes credentials: %w", err)
	}
	target, err := url.Parse(cluster.base + pods + "/" + pod + "/portforward")
	if err != nil {
		return "", nil, err
	}
	dialer := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, target)
	stopped, ready := make(chan struct{}), make(chan struct{})
	forwarder, err := portforward.NewOnAddresses(dialer, []string{"127.0.0.1"}, []string{"0:" + serverPort}, stopped, ready, io.Discard, io.Discard)
	if err != nil {
		return "", nil, err
	}
	stop = sync.OnceFunc(func() { close(stopped) })
	ended := make(chan error, 1)
	go func() { ended <- forwarder.ForwardPorts() }()

	select {
	case <-ready:
		var ports []portforward.ForwardedPort
		if ports, err = forwarder.GetPorts(); err == nil {
			return fmt.Sprintf("127.0.0.1:%d", ports[0].Local), stop, nil
		}
	case err = <-ended:
	case <-ctx.Done():
		err = ctx.Err()
	}
	stop()
	return "", nil, fmt.Errorf("cannot forward a port to pod %s/%s: %w; check that the Kubernetes user may create pods/portforward", namespace, pod, err)
}

func firstReady(pods []corev1.Pod) string {
	for _, pod := range pods {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil {
				return pod.Name
			}
		}
	}
	return ""
}
