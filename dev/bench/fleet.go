package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const (
	fleetSets, applicationsPerSet = 100, 50
	fleetSize                     = fleetSets * applicationsPerSet
	// rollingSets roll out side by side, each one Application at a time.
	rollingSets = 5

	maxAgentMegabytes = 300
	// etcd refuses an object above 1.5 MiB, and Kubernetes a ConfigMap above 1 MiB.
	maxObjectBytes, maxConfigMapBytes = 3 << 19, 1 << 20

	// The set has a rule of each kind, so that the agent does all that it can do.
	fleetSet = `---
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: %[1]s, namespace: argocd}, spec: {
  goTemplate: true,
  generators: [%[2]s],
  template: {
    metadata: {name: "%[1]s-{{.row}}-{{.column}}", labels: {env: prod}},
    spec: {project: default, destination: {server: "https://kubernetes.default.svc", namespace: default}, sources: [
      {repoURL: "https://charts.example.com", chart: web, targetRevision: %[3]s,
       helm: {valueFiles: [$values/values.yaml], valuesObject: {replicas: 3, ingress: {host: web.example.com}}}},
      {repoURL: "https://git.example.com/values.git", targetRevision: main, ref: values}]}}}}
---
{apiVersion: argosync.io/v1alpha1, kind: RolloutClass, metadata: {name: charts},
 spec: {changes: [chart_version], waves: [{name: prod, matchLabels: {env: prod}, maxUpdate: "1", approval: %[4]t}]}}
---
{apiVersion: argosync.io/v1alpha1, kind: TerminationRule, metadata: {name: stuck}, spec: {timeout: 10m, supersede: true}}
`
	// fixedGenerator stands for one that changes only with its set. The simulated API says what a set generates.
	fixedGenerator = "{list: {elements: []}}"
	driftRule      = `---
{apiVersion: argosync.io/v1alpha1, kind: DriftPolicy, metadata: {name: heal}, spec: {mode: correct}}
`
)

// fleet is a real Kubernetes API server and the agent, with a simulated Argo CD.
type fleet struct {
	rig
	client     dynamic.Interface
	cluster    *cluster
	controller *controller
	api        *api
}

func measureFleet(ctx context.Context) error {
	return errors.Join(withFleet(ctx, (*fleet).measureManySets), withFleet(ctx, (*fleet).measureLargeSet))
}

func withFleet(ctx context.Context, measure func(*fleet, context.Context) error) error {
	return withSandbox(ctx, sandbox.Options{}, func(s *sandbox.Sandbox) (err error) {
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		if err := errors.Join(s.StopComponent(sandbox.ApplicationController), s.StopComponent(sandbox.KubeControllers)); err != nil {
			return err
		}
		f, config := &fleet{rig: rig{Sandbox: s}, cluster: newCluster()}, s.RESTConfig()
		config.QPS = -1
		if f.client, err = dynamic.NewForConfig(config); err != nil {
			return err
		}
		if f.agent, err = s.StartAgent(ctx, cliPath, "--listen=127.0.0.1:0"); err != nil {
			return err
		}
		defer f.agent.Kill()
		// The real one has issued the agent's token. The simulated one takes its address.
		if err := s.StopComponent(sandbox.APIServer); err != nil {
			return err
		}
		if f.api, err = startAPI(f.cluster, s.Address(), filepath.Join(f.agent.CredentialsDir, "ca.crt")); err != nil {
			return err
		}
		defer func() {
			f.agent.Kill() // Close waits for its streams.
			f.api.server.Close()
		}()
		if f.controller, err = startController(ctx, f.client, f.cluster, stop); err != nil {
			return err
		}
		return errors.Join(measure(f, ctx), context.Cause(ctx), f.agent.Err())
	})
}

func (f *fleet) createSets(ctx context.Context, generator, moreRules string) error {
	if err := errors.Join(f.StopComponent(sandbox.SetController), consumeSetRefreshes(ctx, f.client)); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(4)
	for i := range fleetSets {
		group.Go(func() error { return f.createSet(ctx, fmt.Sprint("set", i), generator, moreRules) })
	}
	return group.Wait()
}

func (f *fleet) measureManySets(ctx context.Context) error {
	peak := f.watchMemory(ctx)
	if err := f.createSets(ctx, fixedGenerator, driftRule); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		f.awaitUpToDate, f.measureSnapshots, f.restartAgent, f.measureIdle, f.measureLatency, f.awaitUpToDate,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	beforeHeld := peak() / 1e6
	if err := f.measureHeld(ctx); err != nil {
		return err
	}
	megabytes := peak() / 1e6
	row{
		work: "Agent's peak resident memory over all that", measured: fmt.Sprintf("%.0f MB, and %.0f MB before the commit", megabytes, beforeHeld),
		goal: "300 MB", met: megabytes < maxAgentMegabytes,
	}.print()
	return nil
}

func (f *fleet) awaitUpToDate(ctx context.Context) error {
	return errors.Join(f.awaitReason(ctx, "UpToDate", fleetSize), f.awaitStill(ctx))
}

// restartAgent has it list the whole fleet at once.
func (f *fleet) restartAgent(ctx context.Context) error {
	f.agent.Kill()
	if err := f.agent.Start(); err != nil {
		return err
	}
	return f.awaitUpToDate(ctx)
}

func (f *fleet) measureSnapshots(ctx context.Context) error {
	sizes, err := f.awaitSnapshots(ctx, fleetSize, objectsPerApplication)
	if err != nil {
		return err
	}
	kibEach := func(bytes int) float64 { return float64(bytes) / 1024 / float64(sizes.snapshots) }
	row{
		work:     fmt.Sprintf("Snapshots of %s Applications of %d objects, in %d sets", thousands(fleetSize), objectsPerApplication, fleetSets),
		measured: fmt.Sprintf("%s ConfigMaps, each %.1f KiB for %.0f KiB of manifests", thousands(sizes.snapshots), kibEach(sizes.storedBytes), kibEach(sizes.manifestBytes)),
	}.print()
	return nil
}

// createSet writes a set with the Applications that its controller would.
func (f *fleet) createSet(ctx context.Context, name, generator, moreRules string) error {
	compiled, err := compileText(fmt.Sprintf(fleetSet, name, generator, "1.0.0", false) + moreRules)
	if err != nil {
		return err
	}
	names := make([]string, applicationsPerSet)
	for i := range names {
		names[i] = fmt.Sprint(name, "-", i)
	}
	f.cluster.generate(name, names)
	set, err := f.client.Resource(sandbox.ApplicationSets).Namespace(sandbox.Namespace).Create(ctx, &unstructured.Unstructured{Object: compiled.Documents[0]}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	for _, generated := range names {
		application := document.Document(set.Object).Template().Clone()
		application["apiVersion"], application["kind"] = set.GetAPIVersion(), document.KindApplication
		application.Set(generated, "metadata", "name")
		application.Append("resources-finalizer.argocd.argoproj.io", "metadata", "finalizers")
		application.Append(metav1.NewControllerRef(set, set.GroupVersionKind()), "metadata", "ownerReferences")
		f.cluster.install(application)
		if _, err := f.applications().Create(ctx, &unstructured.Unstructured{Object: application}, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) applications() dynamic.ResourceInterface {
	return f.client.Resource(sandbox.Applications).Namespace(sandbox.Namespace)
}

// idleCost counts what the agent does in a window in which nothing else happens.
func (f *fleet) idleCost(ctx context.Context, window time.Duration) (writes, calls int, _ error) {
	before, err := f.writes(ctx)
	if err != nil {
		return 0, 0, err
	}
	f.api.takeLoad()
	if err := stayIdle(ctx, window); err != nil {
		return 0, 0, err
	}
	calls = f.api.takeLoad().total()
	after, err := f.writes(ctx)
	return int(after - before), calls, err
}

func (f *fleet) measureIdle(ctx context.Context) error {
	writes, calls, err := f.idleCost(ctx, idleWindow)
	if err != nil {
		return err
	}
	row{
		work: "The same fleet, idle for 30 s", measured: fmt.Sprintf("%d writes but the Lease, %d Argo CD API calls", writes, calls),
		goal: "0, 0", met: writes == 0 && calls == 0,
	}.print()
	return nil
}

func (f *fleet) measureLatency(ctx context.Context) error {
	for set := range rollingSets {
		for i := range applicationsPerSet {
			patch := []byte(`[{"op":"replace","path":"/spec/sources/0/targetRevision","value":"1.1.0"}]`)
			if _, err := f.applications().Patch(ctx, fmt.Sprint("set", set, "-", i), types.JSONPatchType, patch, metav1.PatchOptions{}); err != nil {
				return err
			}
		}
	}
	var latencies []time.Duration
	if err := await(ctx, time.Second, func() error {
		f.controller.mu.Lock()
		defer f.controller.mu.Unlock()
		if latencies = slices.Sorted(slices.Values(f.controller.latencies)); f.controller.syncs < rollingSets*applicationsPerSet {
			return fmt.Errorf("%d syncs have been requested", f.controller.syncs)
		}
		return nil
	}); err != nil {
		return err
	}
	p99 := latencies[len(latencies)*99/100]
	row{
		work:     "The same fleet, from Healthy to the next sync being requested",
		measured: fmt.Sprintf("%d ms at p99, %d ms median, of %d", p99.Milliseconds(), median(latencies).Milliseconds(), len(latencies)),
		goal:     "1 s", met: p99 < time.Second,
	}.print()
	return nil
}

// measureLargeSet leaves the real set controller running, since the status that it keeps is the largest object.
func (f *fleet) measureLargeSet(ctx context.Context) error {
	const rows, columns = 40, 50
	list := func(key string, n int) string {
		text := ""
		for i := range n {
			text += fmt.Sprintf(`{%s: "%d"}, `, key, i)
		}
		return "{list: {elements: [" + text + "]}}"
	}
	generator := "{matrix: {generators: [" + list("row", rows) + ", " + list("column", columns) + "]}}"
	var names []string
	for i := range rows * columns {
		names = append(names, fmt.Sprintf("a-large-set-%d-%d", i/columns, i%columns))
	}
	f.cluster.generate("a-large-set", names)
	for _, step := range []struct{ version, reason string }{{"1.0.0", "UpToDate"}, {"1.1.0", "AwaitingApproval"}} {
		if err := applyCompiled(ctx, f.Sandbox, fmt.Sprintf(fleetSet, "a-large-set", generator, step.version, true)); err != nil {
			return err
		}
		if err := f.awaitReason(ctx, step.reason, rows*columns); err != nil {
			return err
		}
	}
	approve := exec.CommandContext(ctx, cliPath, "approve", "a-large-set", "--wave", "prod")
	approve.Env = f.Env()
	if output, err := approve.CombinedOutput(); err != nil {
		return fmt.Errorf("approve: %w\n%s", err, output)
	}

	set, err := f.client.Resource(sandbox.ApplicationSets).Namespace(sandbox.Namespace).Get(ctx, "a-large-set", metav1.GetOptions{})
	if err != nil {
		return err
	}
	stored, err := f.Kube().CoreV1().ConfigMaps(sandbox.AgentNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	setBytes, largest := len(document.Document(set.Object).JSON()), 0
	for _, configMap := range stored.Items {
		largest = max(largest, configMap.Size())
	}
	row{
		work: "One set of 2,000 Applications, all approved at once", measured: fmt.Sprintf("the set has %d KiB, the largest ConfigMap %d KiB", setBytes>>10, largest>>10),
		goal: "1,536 KiB, 1,024 KiB", met: setBytes < maxObjectBytes && largest < maxConfigMapBytes,
	}.print()
	return nil
}
