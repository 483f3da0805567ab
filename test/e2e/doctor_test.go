package e2e

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/argosync/terraform-provider-argosync/deploy"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/doctor"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// rollingSet has no policy, and deploys nothing.
const rollingSet = `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: rolling}, spec: {
  generators: [{list: {elements: [{env: dev}]}}],
  strategy: {type: RollingSync, rollingSync: {steps: [{matchExpressions: [{key: env, operator: In, values: [dev]}]}]}},
  template: {metadata: {name: rolling-dev, labels: {env: dev}}, spec: {
    project: default, destination: {server: %q, namespace: default}, syncPolicy: {automated: {}},
    source: {repoURL: %q, targetRevision: main, path: .}}}}}`

// serverDeployment stands for argocd-server's, which in the sandbox is a plain process.
const serverDeployment = `{apiVersion: apps/v1, kind: Deployment,
  metadata: {name: argocd-server, labels: {app.kubernetes.io/part-of: argocd, app.kubernetes.io/component: server}},
  spec: {replicas: 0, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
    spec: {containers: [{name: server, image: "quay.io/argoproj/argocd:v%s"}]}}}}`

// secretMark is in every credential that the test makes up. Every JWT starts with eyJ.
const secretMark = "s3cret"

// doctorRun is one place to run the doctor from.
type doctorRun struct {
	*world
	env, args []string
}

func (d doctorRun) print(t *testing.T, format string) result {
	t.Helper()
	cmd := d.command(t.Context(), slices.Concat([]string{"doctor", "-o", format}, d.args)...)
	cmd.Env = d.env
	r := run(t, cmd)
	for _, secret := range []string{secretMark, "eyJ", d.RESTConfig().BearerToken} {
		if strings.Contains(r.stdout+r.stderr, secret) {
			t.Fatalf("a credential was printed:\n%s%s", r.stdout, r.stderr)
		}
	}
	return r
}

// finds waits for exactly these faults. Each is a check's name, and then parts of the message or the fix.
func (d doctorRun) finds(t *testing.T, want ...[]string) {
	t.Helper()
	wantCode := 0
	if len(want) > 0 {
		wantCode = 3
	}
	matches := func(fault doctor.Result, want []string) bool {
		return fault.Check == want[0] && fault.Fix != "" && containsAll(fault.Message+"\n"+fault.Fix, want[1:]...) == nil
	}
	sandboxtest.Eventually(t, func() error {
		var report doctor.Report
		r := d.print(t, "json")
		if err := json.Unmarshal([]byte(r.stdout), &report); err != nil || r.stderr != "" {
			t.Fatalf("%v:\n%s%s", err, r.stdout, r.stderr)
		}
		faults := slices.DeleteFunc(report.Results, func(r doctor.Result) bool { return r.Outcome != doctor.Fault })
		if r.code != wantCode || !slices.EqualFunc(faults, want, matches) {
			return fmt.Errorf("want the faults %q, and it exits with %d:\n%s", want, r.code, r.stdout)
		}
		return nil
	})
}

// says waits for a run without a fault whose text has the parts.
func (d doctorRun) says(t *testing.T, parts ...string) {
	t.Helper()
	var r result
	sandboxtest.Eventually(t, func() error {
		if r = d.print(t, "text"); r.code != 0 {
			return fmt.Errorf("it exits with %d:\n%s%s", r.code, r.stdout, r.stderr)
		}
		return containsAll(r.stdout, parts...)
	})
	t.Log(r.stdout)
}

// inPodOf gives the doctor what kubectl exec would: the agent's environment, its rights, and its process to read flags from.
func (w *world) inPodOf(t *testing.T, agent *sandbox.Agent) doctorRun {
	t.Helper()
	kubeconfig, err := w.ServiceAccountKubeconfig(t.Context(), sandbox.AgentNamespace, "argosync-agent")
	must(t, err)
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	must(t, err)
	i := slices.IndexFunc(files, func(file string) bool {
		line, _ := os.ReadFile(file) // It may have ended.
		return strings.Contains(string(line), agent.CredentialsDir)
	})
	if i < 0 {
		t.Fatalf("the agent has no process: %v", agent.Err())
	}
	env := []string{"KUBECONFIG=" + kubeconfig, "ARGOCD_SERVER=" + w.Address()}
	return doctorRun{w, env, []string{"--agent-pid", filepath.Base(filepath.Dir(files[i]))}}
}

func TestDoctorFindsEachFaultAndItsFix(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the doctor reads the agent's flags from /proc")
	}
	t.Parallel()
	w := newWorld(t, sandboxtest.New(t, sandbox.Options{DisableProgressiveSyncs: true}))
	write := func(path, text string) { must(t, os.WriteFile(path, []byte(text), 0o600)) }
	outside := doctorRun{world: w, env: []string{"KUBECONFIG=" + w.Kubeconfig()}}

	t.Log("Argo CD alone is a valid installation, until rules need more.")
	w.MustApply(t, fmt.Sprintf(serverDeployment, w.Version()))
	outside.says(t, "no agent has run", "Argo CD is "+w.Version())
	s := w.stack(t, "dev")
	s.useValuesRepo()
	s.Rules = []string{
		strings.Replace(inspecting("create, chart_version", ""), "{env: dev}", "{env: dev}, checks: [smoke]", 1),
		ruleOf("Check", "smoke", "endpoint: metrics, http: {path: /index.yaml}, interval: 1s, passes: 1"),
		driftPolicy("mode: correct"),
	}
	s.apply()
	w.MustApply(t, fmt.Sprintf(rollingSet, sandbox.InCluster, w.MustCommit(t, "empty", map[string]string{"README": ""}).URL))
	outside.finds(t,
		[]string{"agent", "no agent has run", "install the agent"},
		[]string{"agent", "no running agent governs " + s.Name},
		[]string{"rights", "argosync:argosync-agent may not get, list, watch, patch, delete applications", "deploy/rbac.yaml"},
		[]string{"progressive-syncs", "steps of rolling", `applicationsetcontroller.enable.progressive.syncs: "true"`})

	t.Log("A healthy installation.")
	must(t, w.SetProgressiveSyncs(t.Context(), true))
	gitCredentials, tokenFile := t.TempDir(), filepath.Join(t.TempDir(), "token")
	write(filepath.Join(gitCredentials, "url"), w.GitURL())
	write(filepath.Join(gitCredentials, "password"), secretMark+"-of-git")
	write(tokenFile, secretMark+"-of-metrics")
	setEndpoint := func(name, url string) {
		write(w.endpointsFile(), fmt.Sprintf("%s: {url: %q, tokenFile: %q}", name, url, tokenFile))
	}
	setEndpoint("metrics", w.ChartURL())
	agent := w.startAgent(t, "--lease-duration=4s", "--endpoints="+w.endpointsFile(), "--git-credentials="+gitCredentials)
	s.awaitAll(status.UpToDate)
	inPod := w.inPodOf(t, agent)
	inPod.says(t, "0 faults, 0 warnings, 0 not checked", "argosync-agent is test", "Argo CD is "+w.Version(), "they are on", "can be listed", `"metrics" answers`)
	outside.says(t, "0 warnings, 3 not checked", "exec deploy/argosync-agent -- argosync doctor")
	doctorRun{world: w, env: w.Env()}.says(t, "from this machine: it accepts the account admin")

	t.Log("An account that may read nothing.")
	const rbac = `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-rbac-cm, labels: {app.kubernetes.io/part-of: argocd}}, data: {policy.csv: %q}}`
	const grant = "p, argosync, applications, get, */*, allow"
	w.MustApply(t, fmt.Sprintf(rbac, ""))
	inPod.finds(t, []string{"argocd-api", "cannot read " + s.Name + "-dev", grant})
	w.MustApply(t, fmt.Sprintf(rbac, grant))

	t.Log("An account that may not ask what a set generates, and then only what this one does.")
	inPod.says(t, "0 faults, 1 warning,", "generated by "+s.Name, "p, argosync, applicationsets, create, */*, allow")
	w.MustApply(t, fmt.Sprintf(rbac, grant+"\np, argosync, applicationsets, create, */"+s.Name+", allow"))
	inPod.says(t, "0 faults, 0 warnings", "may ask what each set generates")

	t.Log("A missing endpoint and a missing right, which both show from outside too.")
	setEndpoint("other", w.ChartURL())
	w.MustApply(t, strings.Replace(deploy.Roles(), "verbs: [create, patch]", "verbs: [patch]", 1))
	noRight := []string{"rights", "argosync:argosync-agent may not create events in all namespaces", "deploy/rbac.yaml"}
	noEndpoint := []string{"endpoints", `has no endpoint "metrics", so the checks of ` + s.Name, "add 'metrics: {url: ...}'"}
	inPod.finds(t, noRight, noEndpoint)
	outside.finds(t, noRight, noEndpoint)
	must(t, w.InstallAgentRoles(t.Context()))

	t.Log("A refused token, an unreadable repository and a dead endpoint, all in one run.")
	must(t, agent.SetToken(secretMark+"-of-argocd"))
	repository := filepath.Join(w.Dir(), "git", s.Name+".git")
	must(t, os.Rename(repository, repository+".moved"))
	dead := httptest.NewServer(nil)
	dead.Close()
	setEndpoint("metrics", dead.URL)
	inPod.finds(t,
		[]string{"argocd-api", "did not accept the credentials", "argocd account generate-token"},
		[]string{"git", "cannot read " + w.RepoURL(s.Name), "Secret argosync-git"},
		[]string{"endpoints", "the connection is refused", "correct its entry"})
	t.Log(inPod.print(t, "text").stdout)
	must(t, os.Rename(repository+".moved", repository))
	setEndpoint("metrics", w.ChartURL())

	t.Log("From outside, the agent's statuses show the refused token.")
	s.editMessage("dev")
	outside.finds(t, []string{"argocd-api", "the agent says of " + s.Name + "-dev", "did not accept the credentials", "argosync-argocd"})

	t.Log("A certificate that does not verify.")
	other, _, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	write(filepath.Join(agent.CredentialsDir, "ca.crt"), string(other))
	inPod.finds(t, []string{"argocd-api", "unknown authority", "ca.crt"})

	t.Log("An agent that has died.")
	agent.Kill()
	outside.finds(t,
		[]string{"agent", "argosync-agent has had no leader since", "logs deploy/argosync-agent"},
		[]string{"agent", "no running agent governs " + s.Name})
}
