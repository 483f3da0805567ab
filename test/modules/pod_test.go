package modules

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

// pod stands in for the kubelet. It runs the installed Deployment's container as a process, with its
// arguments, environment, Secret and ServiceAccount. Only the addresses are the sandbox's.
type pod struct {
	log    string
	probes []string
}

func startPod(t *testing.T, s *sandboxtest.Sandbox) *pod {
	t.Helper()
	deployment, err := s.Kube().AppsV1().Deployments(sandbox.AgentNamespace).Get(t.Context(), "argosync-agent", metav1.GetOptions{})
	must(t, err)
	spec := deployment.Spec.Template.Spec
	container := spec.Containers[0]

	root := t.TempDir()
	for i, mount := range container.VolumeMounts {
		volume := filepath.Join(root, mount.MountPath)
		must(t, os.MkdirAll(volume, 0o700))
		for key, value := range secret(t, s, spec.Volumes[i].Secret.SecretName) {
			must(t, os.WriteFile(filepath.Join(volume, key), value, 0o600))
		}
	}
	cmd := exec.CommandContext(t.Context(), installCLI(t))
	for _, arg := range container.Args {
		cmd.Args = append(cmd.Args, strings.Replace(arg, "=/var/run/", "="+root+"/var/run/", 1))
	}
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil {
			variable.Value = string(secret(t, s, from.SecretKeyRef.Name)[from.SecretKeyRef.Key])
		}
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	kubeconfig, err := s.ServiceAccountKubeconfig(t.Context(), deployment.Namespace, spec.ServiceAccountName)
	must(t, err)
	cmd.Args = append(cmd.Args, "--listen=127.0.0.1:0")
	cmd.Env = append(cmd.Env, "ARGOCD_SERVER="+s.Address(), "KUBECONFIG="+kubeconfig, "HOME="+filepath.Join(root, "absent"))

	log, err := os.CreateTemp(s.LogDir(), "pod-*.log")
	must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // It then gives up its Lease.
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // Its error is the cancellation.
	return &pod{log: log.Name(), probes: []string{container.LivenessProbe.HTTPGet.Path, container.ReadinessProbe.HTTPGet.Path}}
}

func secret(t *testing.T, s *sandboxtest.Sandbox, name string) map[string][]byte {
	t.Helper()
	secret, err := s.Kube().CoreV1().Secrets(sandbox.AgentNamespace).Get(t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) { // Each is optional.
		return nil
	}
	must(t, err)
	return secret.Data
}

var listenAddress = regexp.MustCompile(`"address":"(127\.0\.0\.1:\d+)"`)

// get reads a probe or the metrics.
func (p *pod) get(path string) (string, error) {
	log, err := os.ReadFile(p.log)
	if err != nil {
		return "", err
	}
	address := listenAddress.FindSubmatch(log)
	if address == nil {
		return "", fmt.Errorf("the agent does not listen:\n%s", log)
	}
	response, err := http.Get("http://" + string(address[1]) + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}
