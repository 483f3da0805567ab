package sandbox

import (
	"context"
	"fmt"
	"net"
	"strings"
)

// Component is one of the sandbox's processes. Its log is LogDir/<Component>.log.
type Component string

// The components of every sandbox.
const (
	Etcd                  Component = "etcd"
	Redis                 Component = "redis-server"
	KubeAPIServer         Component = "kube-apiserver"
	KubeControllers       Component = "kube-controller-manager"
	APIServer             Component = "argocd-server"
	RepoServer            Component = "argocd-repo-server"
	ApplicationController Component = "argocd-application-controller"
	SetController         Component = "argocd-applicationset-controller"
)

// Notifications is Argo CD's notifications controller, which runs only after StartNotifications.
const Notifications Component = "argocd-notifications"

// recipe says how to run a component, and how to tell that it is ready.
type recipe struct {
	program string
	args    []string
	env     []string
	ready   func(context.Context) error
}

func (s *Sandbox) recipe(c Component) (recipe, error) {
	if strings.HasPrefix(string(c), "argocd-") {
		return s.argoRecipe(c)
	}
	return s.clusterRecipe(c)
}

func (s *Sandbox) clusterRecipe(c Component) (recipe, error) {
	p := s.state.Ports
	etcd, peer := "http://"+p.address(portEtcd), "http://"+p.address(portEtcdPeer)
	r := recipe{program: string(c)}
	switch c {
	case Etcd:
		r.args = []string{
			"--data-dir=" + s.path("etcd"), "--unsafe-no-fsync",
			"--listen-client-urls=" + etcd, "--advertise-client-urls=" + etcd,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
		}
		// etcd 3.4 refuses to run on Arm without this.
		r.env = []string{"ETCD_UNSUPPORTED_ARCH=arm64"}
		r.ready = s.answers(etcd + "/health")
	case Redis:
		r.args = []string{"--bind", loopback, "--port", p.number(portRedis), "--save", ""}
		r.ready = accepts("tcp", p.address(portRedis))
	case KubeAPIServer:
		r.args = []string{
			"--etcd-servers=" + etcd,
			"--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + p.number(portKube),
			"--endpoint-reconciler-type=none", // an Endpoint cannot be a loopback address
			"--tls-cert-file=" + s.CAFile(), "--tls-private-key-file=" + s.path("tls.key"),
			"--token-auth-file=" + s.path("tokens.csv"), "--authorization-mode=RBAC",
			"--service-account-key-file=" + s.path("accounts.key"), "--service-account-signing-key-file=" + s.path("accounts.key"),
			"--service-account-issuer=" + InCluster, "--service-cluster-ip-range=10.96.0.0/16",
			"--disable-admission-plugins=ServiceAccount", // no pod runs, so none needs a token
		}
		r.args = append(r.args, s.programs.KubeFlags...)
		r.ready = s.kubeReady
	case KubeControllers:
		r.args = []string{
			"--kubeconfig=" + s.Kubeconfig(), "--leader-elect=false", "--secure-port=0",
			"--kube-api-qps=200", "--kube-api-burst=400",
			"--controllers=deployment,replicaset,statefulset,job,garbagecollector,namespace",
		}
		r.args = append(r.args, s.programs.KubeFlags...)
		r.ready = s.logged(c, "Proceeding to collect garbage")
	default:
		return r, fmt.Errorf("the sandbox has no component %q", c)
	}
	return r, nil
}

func (s *Sandbox) argoRecipe(c Component) (recipe, error) {
	p := s.state.Ports
	redis, repo, closed := "--redis="+p.address(portRedis), p.address(portRepo), p.address(portClosed)
	r := recipe{program: "argocd", env: s.argoEnv(string(c))}
	switch c {
	case RepoServer:
		r.args = []string{
			redis, "--address=" + loopback, "--port=" + p.number(portRepo),
			"--metrics-address=" + loopback, "--metrics-port=" + p.number(portRepoMetrics),
		}
		r.ready = accepts("tcp", repo)
	case APIServer:
		r.args = []string{
			redis, "--repo-server=" + repo, "--dex-server=" + closed, "--application-namespaces=" + TeamNamespaces,
			"--address=" + loopback, "--port=" + p.number(portServer),
			"--metrics-address=" + loopback, "--metrics-port=" + p.number(portServerMetrics),
		}
		r.ready = s.answers("https://" + s.Address() + "/api/version")
	case ApplicationController:
		r.args = []string{
			redis, "--repo-server=" + repo, "--commit-server=" + closed, "--application-namespaces=" + TeamNamespaces,
			"--metrics-port=-1", // any real port would be opened on every interface; see tools/argocd-*/argocd
		}
		r.ready = s.logged(c, "subscribed to settings updates")
	case SetController:
		r.args = []string{
			"--argocd-repo-server=" + repo, "--applicationset-namespaces=" + TeamNamespaces,
			"--enable-scm-providers=false", // required with more than one namespace
			"--metrics-addr=" + p.address(portSetMetrics), "--probe-addr=" + p.address(portSetProbe),
			"--webhook-addr=" + p.address(portSetWebhook),
			fmt.Sprint("--enable-progressive-syncs=", !s.options.DisableProgressiveSyncs),
		}
		r.ready = s.logged(c, "Starting workers")
	case Notifications:
		r.args = []string{"--argocd-repo-server=" + repo, "--application-namespaces=" + TeamNamespaces, "--metrics-port=-1"}
		r.ready = s.logged(c, "Controller is running")
	default:
		return r, fmt.Errorf("the sandbox has no component %q", c)
	}
	return r, nil
}

func (s *Sandbox) argoEnv(command string) []string {
	return []string{
		"ARGOCD_BINARY_NAME=" + command,
		"KUBECONFIG=" + s.Kubeconfig(),
		"ARGOCD_FAKE_IN_CLUSTER=true", // InCluster then means the kubeconfig
		"ARGOCD_GPG_ENABLED=false",
		"ARGOCD_TLS_DATA_PATH=" + s.path("tls"),
		"ARGOCD_SSH_DATA_PATH=" + s.path("ssh"),
		"ARGOCD_PLUGINSOCKFILEPATH=" + s.path("plugins"),
		"ARGOCD_ASK_PASS_SOCK=" + s.path("askpass.sock"),
		"ARGOCD_SYNC_WAVE_DELAY=1",
		"ARGOCD_SESSION_FAILURE_MAX_FAIL_COUNT=0", // one test's wrong password must not lock the others out
		"GRPC_ENABLE_TXT_SERVICE_CONFIG=false",
	}
}

func accepts(network, address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
