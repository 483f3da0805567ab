package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const (
	driftSize = 100
	// The sandbox's chart has a ConfigMap and a Deployment, and the message is in both.
	appChartObjects              = 2
	deployedMessage, heldMessage = "deployed", "held"

	driftSet = `---
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: web}, spec: {
  goTemplate: true,
  generators: [{list: {elements: [%s]}}],
  template: {
    metadata: {name: "{{.name}}"},
    spec: {project: default, destination: {server: %q, namespace: default}, sources: [
      {repoURL: %q, chart: web, targetRevision: 1.0.0, helm: {valueFiles: [$values/values.yaml]}},
      {repoURL: %q, targetRevision: main, ref: values}]}}}}
---
{apiVersion: argosync.io/v1alpha1, kind: RolloutClass, metadata: {name: installs}, spec: {changes: [create]}}
` + driftRule
)

// driftRig is a whole sandbox, with Applications that share their values.
type driftRig struct {
	rig
	names []string
}

func measureDrift(ctx context.Context) error {
	return withSandbox(ctx, sandbox.Options{}, func(s *sandbox.Sandbox) error {
		agent, err := s.StartAgent(ctx, cliPath, "--listen=127.0.0.1:0")
		if err != nil {
			return err
		}
		defer agent.Kill()
		d := &driftRig{rig: rig{s, agent}}
		return errors.Join(d.measure(ctx), agent.Err())
	})
}

func (d *driftRig) measure(ctx context.Context) error {
	if err := d.install(ctx); err != nil {
		return err
	}
	work := fmt.Sprintf("Hand edit to repair on a real Argo CD, %d Applications", driftSize)
	if err := d.measureRepairs(ctx, work, spread(d.names, 0)); err != nil {
		return err
	}
	if err := d.holdChange(ctx); err != nil {
		return err
	}
	if err := d.measureIdle(ctx); err != nil {
		return err
	}
	return d.measureRepairs(ctx, work+", with a change held on all", spread(d.names, 1))
}

func (d *driftRig) commit(ctx context.Context, message string) (sandbox.Commit, error) {
	return d.Commit(ctx, "values", map[string]string{"values.yaml": "message: " + message + "\n"})
}

func (d *driftRig) install(ctx context.Context) error {
	values, err := d.commit(ctx, deployedMessage)
	if err = errors.Join(err, d.PublishChart(ctx, "web", "1.0.0", sandbox.AppChart())); err != nil {
		return err
	}
	var elements []string
	for n := range driftSize {
		name := fmt.Sprint("web-", n)
		d.names, elements = append(d.names, name), append(elements, "{name: "+name+"}")
	}
	if err := applyCompiled(ctx, d.Sandbox, fmt.Sprintf(driftSet, strings.Join(elements, ", "), sandbox.InCluster, d.ChartURL(), values.URL)); err != nil {
		return err
	}
	if err := d.awaitReason(ctx, "UpToDate", driftSize); err != nil {
		return err
	}
	_, err = d.awaitSnapshots(ctx, driftSize, appChartObjects)
	return err
}

func (d *driftRig) holdChange(ctx context.Context) error {
	commit, err := d.commit(ctx, heldMessage)
	if err != nil {
		return err
	}
	applications := d.Dynamic().Resource(sandbox.Applications).Namespace(sandbox.Namespace)
	// A refresh that is under way can swallow a request, so they are repeated.
	if err := await(ctx, 2*time.Second, func() error {
		list, err := applications.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var behind int
		var due []string
		for _, item := range list.Items {
			application := document.Document(item.Object)
			sync := application.Object("status", "sync")
			if at := sync.Texts("revisions"); len(at) < 2 || at[1] != commit.SHA || sync.Text("status") != "OutOfSync" {
				if behind++; application.Annotation(document.RefreshAnnotation) == "" {
					due = append(due, application.Name())
				}
			}
		}
		if behind > 0 {
			return errors.Join(fmt.Errorf("%d Applications have not seen the commit", behind), refresh(ctx, applications, due))
		}
		return nil
	}); err != nil {
		return err
	}
	return errors.Join(d.awaitReason(ctx, "ManualChange", driftSize), d.awaitAnswers(ctx), d.awaitStill(ctx))
}

// refresh tells Argo CD of a commit, as its webhook does.
func refresh(ctx context.Context, applications dynamic.ResourceInterface, names []string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"normal"}}}`, document.RefreshAnnotation)
	for _, name := range names {
		if _, err := applications.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func (d *driftRig) measureIdle(ctx context.Context) error {
	before, err := d.agentMetric(ctx, requestsMetric, "")
	if err = errors.Join(err, stayIdle(ctx, idleWindow)); err != nil {
		return err
	}
	after, err := d.agentMetric(ctx, requestsMetric, "")
	if err != nil {
		return err
	}
	row{
		work:     fmt.Sprintf("The same, idle for %.0f s with a change held on all", idleWindow.Seconds()),
		measured: fmt.Sprintf("%.0f Argo CD API calls", after-before), goal: "0", met: after == before,
	}.print()
	return nil
}

func (d *driftRig) measureRepairs(ctx context.Context, work string, names []string) error {
	configMaps := d.Kube().CoreV1().ConfigMaps("default")
	var times []time.Duration
	for _, name := range names {
		began := time.Now()
		if _, err := configMaps.Patch(ctx, name, types.MergePatchType, []byte(`{"data":{"message":"by hand"}}`), metav1.PatchOptions{FieldManager: "kubectl-edit"}); err != nil {
			return err
		}
		if err := await(ctx, repairPoll, func() error {
			live, err := configMaps.Get(ctx, name, metav1.GetOptions{})
			if err == nil && live.Data["message"] != deployedMessage {
				err = fmt.Errorf("ConfigMap %s says %q", name, live.Data["message"])
			}
			return err
		}); err != nil {
			return err
		}
		times = append(times, time.Since(began))
	}
	printRepairs(work, times)
	return d.awaitStill(ctx)
}
