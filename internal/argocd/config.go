package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// DefaultRequestTimeout bounds a call when Config.RequestTimeout is zero. It
// leaves room for a generator that has to clone a repository.
const DefaultRequestTimeout = time.Minute

// Config says how to reach Argo CD. Its fields are the arguments of the
// argoproj-labs/argocd provider block, and those of the last group.
type Config struct {
	ServerAddr string
	AuthToken  string // wins over Username and Password
	Username   string
	Password   string

	UseLocalConfig bool
	ConfigPath     string
	Context        string

	PlainText      bool
	Insecure       bool
	CertFile       string
	ClientCertFile string
	ClientCertKey  string

	// There is no GRPCWeb: every call is already HTTP/1.1, which passes the proxies that gRPC-Web exists for.
	GRPCWebRootPath string
	Headers         []string // each "Name: value"
	UserAgent       string

	PortForward          bool
	PortForwardNamespace string // implies PortForward
	Core                 bool
	Kubernetes           Kubernetes

	RequestTimeout time.Duration
	// ServerName is the name to expect in the server's certificate, if not that of ServerAddr. Only the default Resolver reads it.
	ServerName string
	// Resolve is needed for UseLocalConfig and for a client certificate.
	Resolve Resolver
	// ForProvider makes an error's fix name the provider's attributes, and not the CLI's flags.
	ForProvider bool
}

// ConfigFromEnv returns the settings that the environment gives.
func ConfigFromEnv() (Config, error) {
	insecure, insecureErr := envBool("ARGOCD_INSECURE")
	kubernetes, kubernetesErr := kubernetesFromEnv()
	return Config{
		ServerAddr: os.Getenv("ARGOCD_SERVER"),
		AuthToken:  os.Getenv("ARGOCD_AUTH_TOKEN"),
		Username:   os.Getenv("ARGOCD_AUTH_USERNAME"),
		Password:   os.Getenv("ARGOCD_AUTH_PASSWORD"),
		ConfigPath: os.Getenv("ARGOCD_CONFIG_PATH"),
		Context:    os.Getenv("ARGOCD_CONTEXT"),
		Insecure:   insecure,
		Kubernetes: kubernetes,
	}, errors.Join(insecureErr, kubernetesErr)
}

// Configured reports whether the settings name any way to reach Argo CD.
func (c Config) Configured() bool {
	return c.ServerAddr != "" || c.UseLocalConfig || c.Core || c.forwardsPort()
}

func (c Config) forwardsPort() bool {
	return c.PortForward || c.PortForwardNamespace != ""
}

func (c Config) timeout() time.Duration {
	return cmp.Or(c.RequestTimeout, DefaultRequestTimeout)
}

// header parses Headers. Values are often credentials, so errors give only a position.
func (c Config) header() (http.Header, error) {
	header := http.Header{}
	for i, line := range c.Headers {
		name, value, found := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf(`entry %d of headers is not an HTTP header: write it as "Name: value"`, i+1)
		}
		header.Add(name, value)
	}
	return header, nil
}

func envBool(name string) (bool, error) {
	text := os.Getenv(name)
	if text == "" {
		return false, nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%s is %q: set it to true or false", name, text)
	}
	return value, nil
}
