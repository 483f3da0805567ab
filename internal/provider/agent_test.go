package provider_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	k8swait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/agent"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// report keeps writing the annotations that an agent would, with a reason for each env, until stop.
// One that is Waiting waits for dev. It starts no sync.
func (f *fleet) report(reasons map[string]status.Reason) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	annotate := func(resource schema.GroupVersionResource, name string, report status.Status) {
		client := f.argo.Dynamic().Resource(resource).Namespace(sandbox.Namespace)
		object, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return // not made yet
		}
		if policy.TextOf(object.Object) == "" {
			return // not the agent's
		}
		report.Version, report.Policy = status.Version, policy.Digest(policy.TextOf(object.Object))
		patch := document.Document{}
		patch.Set(report.Encode(), "metadata", "annotations", policy.StatusAnnotation)
		_, _ = client.Patch(ctx, name, types.MergePatchType, patch.JSON(), metav1.PatchOptions{})
	}
	var running sync.WaitGroup
	running.Go(func() {
		k8swait.Until(func() {
			annotate(sandbox.ApplicationSets, f.name, status.Status{})
			for env, reason := range reasons {
				report := status.Status{State: reason.State(), Reason: reason, Explanation: status.Explanation{Message: "because " + string(reason)}}
				if reason.State() == status.Waiting {
					report.Blocker = &status.Blocker{Application: sandbox.Namespace + "/" + f.name + "-dev", Needs: status.NeedsSync}
				}
				annotate(sandbox.Applications, f.name+"-"+env, report)
			}
		}, 500*time.Millisecond, ctx.Done())
	})
	return func() { cancel(); running.Wait() }
}

func TestMissingAgentIsAWarning(t *testing.T) {
	f := newFleet(t)
	f.run(resource.TestStep{
		Config: class("chart_version") + f.config(f.manifest("dev"), useClass),
		Check: resource.ComposeTestCheckFunc(
			resource.TestCheckResourceAttr(address, "needs_agent", "true"),
			f.warned("No agent has read the policy", "none of its Applications syncs", "kubectl apply -k deploy/"),
			then(func() { equal(t, "dev's chart", f.deployed("dev", "chartVersion"), "") }),
		),
	})
}

func TestWaitUnderTheAgentEndsAtAHoldAndFailsOnAFailure(t *testing.T) {
	f := newFleet(t)
	set, waves := f.manifest("dev", "prod"), class("chart_version", "dev, approval = true", "prod")
	stop := f.report(map[string]status.Reason{"dev": status.AwaitingApproval, "prod": status.EarlierWave})
	defer func() { stop() }()
	f.run(
		resource.TestStep{
			Config: waves + f.config(set, useClass, wait),
			Check:  f.warned("wait for a person", "dev is Held: because AwaitingApproval", "prod is Waiting: because EarlierWave"),
		},
		resource.TestStep{
			PreConfig: func() {
				stop()
				stop = f.report(map[string]status.Reason{"dev": status.TimedOut, "prod": status.RolloutHalted})
			},
			Config:      waves + f.config(with(set, chartVersion, "1.1.0"), useClass, wait),
			ExpectError: saying("Rollout failed", "dev is Failed: because TimedOut"),
		},
	)
}

// runAgent starts a real agent that sees only the sets labelled as this fleet's. It runs until stop, or the test's end.
func (f *fleet) runAgent() (stop func()) { return f.runAgentWith("") }

func (f *fleet) runAgentWith(endpointsFile string) (stop func()) {
	cluster, err := kube.Connect(kube.Options{Kubeconfig: f.argo.Kubeconfig(), Namespace: f.name, ArgoCDNamespace: sandbox.Namespace})
	must(f.t, err)
	options := agent.Options{
		Cluster: cluster, Selector: labels.SelectorFromSet(labels.Set{"fleet": f.name}), Log: slog.New(slog.DiscardHandler),
		ArgoCD:        argocd.Config{ServerAddr: f.argo.Address(), CertFile: f.argo.CAFile(), AuthToken: f.argo.Token()},
		EndpointsFile: endpointsFile,
	}
	ended := make(chan error, 1)
	ctx, cancel := context.WithCancel(f.t.Context())
	go func() { ended <- agent.Run(ctx, options) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(f.t, <-ended)
	})
	f.t.Cleanup(stop)
	return stop
}

func TestAgentRollsOutHoldsAndIsHandedBackOnlyWithReleaseHeld(t *testing.T) {
	f := newFleet(t)
	f.runAgent()
	line, charts := f.watch(), strings.Replace(class("create", "dev", "prod"), `"create"`, `"create", "chart_version"`, 1)
	first := with(f.manifest("dev", "prod"), "metadata.labels.fleet", f.name)
	bumped := with(first, chartVersion, "1.1.0")
	edited := with(bumped, helmValues+".message", "held")
	rolledOut := func(version string) resource.TestCheckFunc {
		return then(func() {
			equal(t, "prod's chart", f.deployed("prod", "chartVersion"), version)
			line.expect(inOrder("dev", "prod")...)
		})
	}
	status := fmt.Sprintf(`data "argosync_status" "test" { target = { kind = "ApplicationSet", name = %s.name } }`, address)
	prod := func(key, want string) resource.TestCheckFunc {
		return resource.TestCheckResourceAttr("data.argosync_status.test", "applications."+f.name+"-prod."+key, want)
	}
	refusal := saying("would ship a held change", f.name+"-dev", f.name+"-prod", "release_held = true")
	f.run(
		resource.TestStep{Config: charts + f.config(first, useClass, wait), Check: rolledOut("1.0.0")},
		resource.TestStep{Config: charts + f.config(bumped, useClass, wait), Check: rolledOut("1.1.0")},
		resource.TestStep{
			Config: charts + f.config(edited, useClass, wait) + status,
			Check: resource.ComposeTestCheckFunc(f.warned("wait for a person", f.name+"-dev is Held"),
				prod("wave", "prod"), prod("reason", "ManualChange"), prod("pending.0.kinds.0", "values"), prod("pending.0.held", "true")),
		},
		resource.TestStep{Config: f.config(edited), ExpectError: refusal},
		resource.TestStep{Config: class("values", "dev", "prod") + f.config(edited, useClass), ExpectError: refusal},
		resource.TestStep{
			PreConfig: func() { equal(t, "the edit being deployed", f.deployed("dev", "message") == "held", false) },
			Config:    f.config(edited, "release_held = true", wait),
			Check: resource.ComposeTestCheckFunc(
				f.warned("Who starts syncs changes", "by the argosync agent now", "Argo CD's auto-sync after", "Held changes will ship", "out of sync, syncs "+f.name+"-dev"),
				then(func() { equal(t, "prod's message", f.deployed("prod", "message"), "held") }),
			),
		},
	)
}
