package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// tokenLifetime outlasts any sandbox that someone leaves running.
const tokenLifetime = 365 * 24 * time.Hour

// createCredentials makes secrets that belong to this sandbox alone.
func (s *Sandbox) createCredentials() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, []string{"localhost"})
	if err != nil {
		return err
	}
	accountsKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	s.state.Certificate, s.state.KubeToken, s.state.AdminPassword = certificate, rand.Text(), rand.Text()
	return errors.Join(
		os.WriteFile(s.CAFile(), certificate, 0o600),
		os.WriteFile(s.path("tls.key"), key, 0o600),
		os.WriteFile(s.path("accounts.key"), accountsKey, 0o600),
		os.WriteFile(s.path("tokens.csv"), []byte(s.state.KubeToken+",admin,admin,system:masters\n"), 0o600),
		s.writeKubeconfig(s.Kubeconfig(), Namespace, s.state.KubeToken),
	)
}

// ServiceAccountKubeconfig writes a kubeconfig that acts as an existing
// ServiceAccount, with only the rights that RBAC gives it, and returns its path.
func (s *Sandbox) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	seconds := int64(tokenLifetime.Seconds())
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: &seconds}}
	granted, err := s.kube.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("get a token for ServiceAccount %s/%s: %w", namespace, name, err)
	}
	path := s.path("kubeconfig-" + name + "-" + rand.Text())
	return path, s.writeKubeconfig(path, namespace, granted.Status.Token)
}

func (s *Sandbox) writeKubeconfig(path, namespace, token string) error {
	const name = "sandbox"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: s.RESTConfig().Host, CertificateAuthorityData: s.state.Certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}
