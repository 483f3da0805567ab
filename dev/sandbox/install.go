package sandbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"time"

	"golang.org/x/crypto/bcrypt"
)

const installManifests = `
apiVersion: v1
kind: Namespace
metadata: {name: argocd}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
data: %s
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-rbac-cm, labels: {app.kubernetes.io/part-of: argocd}}
data: {policy.csv: "p, argosync, applications, get, */*, allow\np, argosync, applicationsets, create, */*, allow"}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: %s
---
apiVersion: v1
kind: Secret
metadata: {name: oci-charts, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {name: oci-charts, type: helm, enableOCI: "true", url: %q}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  sourceNamespaces: [%q]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// installArgoCD creates the objects that Argo CD needs before it starts.
func (s *Sandbox) installArgoCD(ctx context.Context) error {
	for _, file := range s.programs.CRDs {
		crd, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if err := s.applyPatiently(ctx, string(crd)); err != nil {
			return err
		}
	}
	settings := map[string]string{"users.session.duration": fmt.Sprintf("%.0fh", tokenLifetime.Hours()), "accounts." + agentAccount: "apiKey"}
	maps.Copy(settings, s.options.Settings)
	config, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	secret, err := s.argoSecret()
	if err != nil {
		return err
	}
	return s.applyPatiently(ctx, fmt.Sprintf(installManifests, config, secret, s.HelmOCIURL(), TeamNamespaces))
}

// applyPatiently retries, because a new kind is served a moment after its CRD is written.
func (s *Sandbox) applyPatiently(ctx context.Context, manifests string) error {
	return retry(ctx, func(ctx context.Context) error { return s.Apply(ctx, manifests) })
}

// argoSecret fills in what the API server would otherwise generate, so that the
// controllers need not wait for it and clients can verify its certificate.
func (s *Sandbox) argoSecret() ([]byte, error) {
	hash, err := bcrypt.GenerateFromPassword([]byte(s.AdminPassword()), bcrypt.MinCost)
	if err != nil {
		return nil, err
	}
	key, err := os.ReadFile(s.path("tls.key"))
	if err != nil {
		return nil, err
	}
	data := map[string]string{
		"admin.password":      string(hash),
		"admin.passwordMtime": time.Now().Add(-time.Hour).UTC().Format(time.RFC3339),
		"server.secretkey":    rand.Text(),
	}
	if !s.options.StockCertificate {
		data["tls.crt"], data["tls.key"] = string(s.state.Certificate), string(key)
	}
	return json.Marshal(data)
}
