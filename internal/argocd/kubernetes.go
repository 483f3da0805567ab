package argocd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// defaultNamespace is where Argo CD's own manifests install it.
const defaultNamespace = "argocd"

// Kubernetes overrides the kubeconfig, for core and for port-forwarding.
type Kubernetes struct {
	ConfigPath            string // default: KUBECONFIG, then ~/.kube/config
	ConfigContext         string
	ConfigContextAuthInfo string
	ConfigContextCluster  string

	Host                 string
	Insecure             bool
	ClusterCACertificate string

	Username          string
	Password          string
	Token             string
	ClientCertificate string
	ClientKey         string
	Exec              *Exec
}

// Exec is a Kubernetes credential plugin.
type Exec struct {
	APIVersion string
	Command    string
	Args       []string
	Env        map[string]string
}

func kubernetesFromEnv() (Kubernetes, error) {
	insecure, err := envBool("KUBE_INSECURE")
	return Kubernetes{
		ConfigContext:         os.Getenv("KUBE_CTX"),
		ConfigContextAuthInfo: os.Getenv("KUBE_CTX_AUTH_INFO"),
		ConfigContextCluster:  os.Getenv("KUBE_CTX_CLUSTER"),
		Host:                  os.Getenv("KUBE_HOST"),
		Insecure:              insecure,
		ClusterCACertificate:  os.Getenv("KUBE_CLUSTER_CA_CERT_DATA"),
		Username:              os.Getenv("KUBE_USER"),
		Password:              os.Getenv("KUBE_PASSWORD"),
		Token:                 os.Getenv("KUBE_TOKEN"),
		ClientCertificate:     os.Getenv("KUBE_CLIENT_CERT_DATA"),
		ClientKey:             os.Getenv("KUBE_CLIENT_KEY_DATA"),
	}, err
}

func (k Kubernetes) overrides() *clientcmd.ConfigOverrides {
	overrides := &clientcmd.ConfigOverrides{
		CurrentContext: k.ConfigContext,
		Context:        clientcmdapi.Context{AuthInfo: k.ConfigContextAuthInfo, Cluster: k.ConfigContextCluster},
		ClusterInfo: clientcmdapi.Cluster{
			Server:                   k.Host,
			InsecureSkipTLSVerify:    k.Insecure,
			CertificateAuthorityData: []byte(k.ClusterCACertificate),
		},
		AuthInfo: clientcmdapi.AuthInfo{
			Username:              k.Username,
			Password:              k.Password,
			Token:                 k.Token,
			ClientCertificateData: []byte(k.ClientCertificate),
			ClientKeyData:         []byte(k.ClientKey),
		},
	}
	// client-go takes a bare host for plain HTTP and then drops the credentials.
	if k.Host != "" && !strings.Contains(k.Host, "://") {
		overrides.ClusterInfo.Server = "https://" + k.Host
	}
	if k.Exec != nil {
		exec := &clientcmdapi.ExecConfig{
			APIVersion:      k.Exec.APIVersion,
			Command:         k.Exec.Command,
			Args:            k.Exec.Args,
			InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}
		for _, name := range slices.Sorted(maps.Keys(k.Exec.Env)) {
			exec.Env = append(exec.Env, clientcmdapi.ExecEnvVar{Name: name, Value: k.Exec.Env[name]})
		}
		overrides.AuthInfo.Exec = exec
	}
	return overrides
}

// connect returns a connection to the Kubernetes API, and the configuration behind it.
func (k Kubernetes) connect(userAgent string) (*connection, *rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.ConfigPath
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, k.overrides())
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, nil, errors.New("no Kubernetes cluster is configured: set KUBECONFIG, or config_path or host in the kubernetes block")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot load the Kubernetes configuration: %w", err)
	}
	config.UserAgent = userAgent
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, nil, fmt.Errorf("the Kubernetes host is not an address: %w", err)
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot use the Kubernetes credentials: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil || namespace == "default" {
		namespace = defaultNamespace
	}
	return &connection{
		kubernetes: true,
		base:       strings.TrimRight(base.String(), "/"),
		transport:  transport,
		namespace:  namespace,
		secrets:    []string{config.BearerToken, config.Password},
	}, config, nil
}

// checkInstalled refuses a namespace that has no Argo CD. Kubernetes would
// accept a set there, and nothing would ever read it.
func (c *connection) checkInstalled(ctx context.Context) error {
	_, err := c.do(ctx, request{method: http.MethodGet, path: "/api/v1/namespaces/" + c.namespace + "/configmaps/argocd-cm"})
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("namespace %q has no Argo CD (no ConfigMap argocd-cm): set metadata.namespace in the manifest, "+
			"or make Argo CD's namespace that of the kubeconfig context", c.namespace)
	}
	if errors.Is(err, ErrDenied) {
		return nil // managing sets does not require reading ConfigMaps
	}
	return err
}
