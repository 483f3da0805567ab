package modules

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/container"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

// operatorKind stands in for a definition of the Prometheus Operator's, and checks no field.
const operatorKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// shopSet uses all that the agent reaches: Kubernetes, Argo CD's API for repairs, Git for commits, and maybe an endpoint.
const shopSet = `
apiVersion: argosync.io/v1alpha1
kind: RolloutClass
metadata: {name: charts}
spec:
  changes: [create, chart_version]
  onMixed: split
  inspectCommits: true
  waves:
    - {name: dev, matchLabels: {env: dev}, checks: [%[4]s]}
    - {name: prod, matchLabels: {env: prod}, approval: true}
---
apiVersion: argosync.io/v1alpha1
kind: Check
metadata: {name: smoke}
spec: {endpoint: smoke, http: {path: /ready, jq: .ok}, delay: 0s, interval: 2s, passes: 1}
---
apiVersion: argosync.io/v1alpha1
kind: DriftPolicy
metadata: {name: heal}
spec: {mode: correct}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: shop, namespace: argocd, labels: {team: payments}}
spec:
  goTemplate: true
  generators: [{list: {elements: [{env: dev}, {env: prod}]}}]
  template:
    metadata: {name: "shop-{{.env}}", labels: {env: "{{.env}}"}}
    spec:
      project: default
      sources:
        - {repoURL: %[1]q, chart: shop, targetRevision: %[2]q, helm: {valueFiles: [$values/values.yaml]}}
        - {repoURL: %[3]q, targetRevision: main, ref: values}
      destination: {server: https://kubernetes.default.svc, namespace: default}
`

// TestChartRunsTheImage follows the guide on an Argo CD with its own certificate, in a namespace of the restricted level.
func TestChartRunsTheImage(t *testing.T) {
	s := sandboxtest.New(t, sandbox.Options{StockCertificate: true})
	removeOwnAccount(t, s)
	stock, agentImage := argoSettings(t, s), buildImage(t)
	s.PublishAppChart(t, "shop", "1.0.0", "1.1.0", "1.2.0")
	values := s.MustCommit(t, "shop", map[string]string{"values.yaml": "message: hello\n"})
	upgradeShop := func(t *testing.T, version, checks string) {
		t.Helper()
		applyCompiled(t, s, fmt.Sprintf(shopSet, s.ChartURL(), version, values.URL, checks))
	}

	var readings atomic.Int32
	smoke := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if user != "agent" || password != "smoke-secret" || r.Header.Get("X-Key") != password || r.Header.Get("X-Scope-OrgID") != "shop" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path == "/ready" {
			readings.Add(1)
			_, _ = fmt.Fprint(w, `{"ok": true}`)
		}
	}))
	defer smoke.Close()

	follow(t, s, "2. Create its Argo CD account", "With Helm") // It ends when the Pods are admitted and ready.
	t.Run("installed", func(t *testing.T) {
		pod := startContainer(t, s, agentImage, "argosync-agent", smoke.Listener.Addr().String())
		upgradeShop(t, "1.0.0", "")
		approveProd(t, s, "create")
		awaitShop(t, s, "1.0.0 hello", "dev", "prod")
		s.WaitHealthy(t, "shop-dev", "shop-prod")

		s.MustCommit(t, "shop", map[string]string{"values.yaml": "message: held\n"})
		upgradeShop(t, "1.1.0", "")
		awaitShop(t, s, "1.1.0 hello", "dev")
		edit := []byte(`{"data": {"message": "edited"}}`)
		_, err := s.Kube().CoreV1().ConfigMaps("default").Patch(t.Context(), "shop-prod", types.MergePatchType, edit, metav1.PatchOptions{})
		must(t, err)
		awaitShop(t, s, "1.0.0 hello", "prod")
		awaitDoctor(t, pod, "https://argocd-server.argocd.svc:443 answers", "its certificate is verified", "shop.git can be listed")
	})

	s.MustApply(t, fmt.Sprintf(operatorKind, "ServiceMonitor", "servicemonitors")+"---"+fmt.Sprintf(operatorKind, "PrometheusRule", "prometheusrules"))
	options, err := filepath.Abs(filepath.Join(checkout, everyOption))
	must(t, err)
	output(t, shell(t, s, fmt.Sprintf(`
		kubectl wait --for=condition=Established crd --all
		kubectl -n argosync create secret generic argosync-endpoints --from-literal=smoke-token=smoke-secret
		helm upgrade argosync-agent charts/argosync-agent -n argosync --reset-then-reuse-values --values %q --set-file privateCA=%q
		kubectl -n argosync rollout status --timeout=2m deployment/argosync-agent-payments deployment/argosync-agent-rest
		kubectl -n argosync get servicemonitor/argosync-agent prometheusrule/argosync-agent
		test -z "$(kubectl -n argosync get deployment argosync-agent --ignore-not-found)"`, options, pemFile(t, smoke.Certificate()))))
	t.Run("upgraded", func(t *testing.T) {
		pod := startContainer(t, s, agentImage, "argosync-agent-payments", smoke.Listener.Addr().String())
		upgradeShop(t, "1.2.0", "smoke")
		awaitShop(t, s, "1.2.0 hello", "dev")
		approveProd(t, s, "1.2.0")
		awaitShop(t, s, "1.2.0 hello", "prod")
		if readings.Load() == 0 {
			t.Error("prod has the chart, and the endpoint was never read")
		}
		awaitDoctor(t, pod, "argosync-agent-payments", `endpoint "smoke" answers`)
	})

	output(t, shell(t, s, "helm uninstall argosync-agent --namespace argosync"))
	for name := range installed(t, s) {
		if name != "Namespace /argosync" {
			t.Errorf("the uninstall has left %s", name)
		}
	}
	follow(t, s, "Uninstall")
	if diff := cmp.Diff(stock, argoSettings(t, s)); diff != "" {
		t.Errorf("Argo CD's settings are not as they were (-before +after):\n%s", diff)
	}
}

func approveProd(t *testing.T, s *sandboxtest.Sandbox, change string) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		printed, err := shell(t, s, installCLI(t)+" approve shop --wave prod").CombinedOutput()
		if err != nil || !strings.Contains(string(printed), change) {
			return fmt.Errorf("approve %s: %w: %s", change, err, printed)
		}
		return nil
	})
}

// awaitShop waits for the chart version and the message that are deployed.
func awaitShop(t *testing.T, s *sandboxtest.Sandbox, want string, environments ...string) {
	t.Helper()
	for _, env := range environments {
		sandboxtest.Eventually(t, func() error {
			live, err := s.Kube().CoreV1().ConfigMaps("default").Get(t.Context(), "shop-"+env, metav1.GetOptions{})
			if err != nil {
				return err
			}
			if got := live.Data["chartVersion"] + " " + live.Data["message"]; got != want {
				return fmt.Errorf("%s runs %s, want %s", env, got, want)
			}
			return nil
		})
	}
}

func awaitDoctor(t *testing.T, pod *container.Container, findings ...string) {
	t.Helper()
	var report []byte
	sandboxtest.Eventually(t, func() (err error) {
		if report, err = pod.Exec(t.Context(), "argosync", "doctor").CombinedOutput(); err != nil {
			return fmt.Errorf("%w:\n%s", err, report)
		}
		return nil
	})
	t.Logf("argosync doctor:\n%s", report)
	for _, finding := range append(findings, "the agent's own settings", "0 faults") {
		if !strings.Contains(string(report), finding) {
			t.Errorf("the doctor does not say %q", finding)
		}
	}
}

func pemFile(t *testing.T, certificate *x509.Certificate) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ca.crt")
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}), 0o600))
	return path
}
