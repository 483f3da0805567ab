package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/bundle"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var (
	//go:embed web.yaml
	webSet string
	//go:embed addons.yaml
	addonsSet string
)

const dependency = `---
apiVersion: argosync.io/v1alpha1
kind: ApplicationDependency
metadata: {name: certs-first}
spec: {application: {matchLabels: {addon: ingress}}, requires: [{matchLabels: {addon: certs}}], sameLabels: [cluster]}
`

// fleet has the set web and, unless there are no clusters, the sets addons, network and logging.
type fleet struct {
	*sandbox.Sandbox
	clusters int
	versions map[string]string
}

// enliven leaves something held, an approval to give, a failure, a soak and drift.
func (f *fleet) enliven(ctx context.Context) error {
	f.versions = map[string]string{"web": "1.0.0", "certs": "1.16.2", "ingress": "4.11.3", "dns": "1.15.0", "logs": "0.48.1"}
	for chart, version := range f.versions {
		if err := f.PublishChart(ctx, chart, version, sandbox.AppChart()); err != nil {
			return err
		}
	}
	fmt.Println("showcase: deploying the fleet")
	if err := errors.Join(f.commitValues(ctx, "message: hello"), f.apply(ctx), f.await(ctx, map[status.Reason]int{status.UpToDate: 3 + 4*f.clusters})); err != nil {
		return err
	}

	fmt.Println("showcase: changing it")
	broken := sandbox.AppChart()
	broken["values.yaml"] = strings.Replace(broken["values.yaml"], `image: ""`, "image: migrate-fail", 1)
	f.versions["web"], f.versions["ingress"], f.versions["dns"] = "1.1.0", "4.12.0", "1.15.1"
	err := errors.Join(
		f.PublishChart(ctx, "web", "1.1.0", sandbox.AppChart()), f.PublishChart(ctx, "dns", "1.15.1", sandbox.AppChart()), f.PublishChart(ctx, "ingress", "4.12.0", broken),
		f.commitValues(ctx, "{message: bonjour, replicas: 2}"), f.API(ctx, http.MethodGet, "/api/v1/applications/web-dev?refresh=normal", nil, nil), f.apply(ctx))
	if err != nil {
		return err
	}
	want := map[status.Reason]int{status.ManualChange: 2, status.AwaitingApproval: 1}
	if f.clusters > 0 {
		want[status.SyncFailed], want[status.Soaking] = 1, min(1, f.clusters-1)
	}
	if err := f.await(ctx, want); err != nil {
		return err
	}
	edit := []byte(`{"data": {"message": "edited by hand"}}`)
	if _, err := f.Kube().CoreV1().ConfigMaps("default").Patch(ctx, "web-prod", types.MergePatchType, edit, metav1.PatchOptions{FieldManager: "kubectl-edit"}); err != nil {
		return err
	}
	want[drifted] = 1
	return f.await(ctx, want)
}

func (f *fleet) commitValues(ctx context.Context, values string) error {
	_, err := f.Commit(ctx, "values", map[string]string{"values.yaml": values + "\n"})
	return err
}

func (f *fleet) apply(ctx context.Context) error {
	tomorrow := time.Now().UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)
	fill := map[string]string{
		"charts": f.ChartURL(), "repository": f.RepoURL("values"), "values": "$values", "web": f.versions["web"],
		"from": tomorrow.Format(time.RFC3339), "until": tomorrow.Add(48 * time.Hour).Format(time.RFC3339),
	}
	for i := range f.clusters {
		env := []string{"dev", "staging", "prod"}[min(i, 2)]
		fill["clusters"] += fmt.Sprintf("{env: %s, cluster: %[1]s-%d}, ", env, max(1, i-1))
	}
	expand := func(text string) string { return os.Expand(text, func(key string) string { return fill[key] }) }
	texts := []string{expand(webSet)}
	for set, addons := range map[string][]string{"addons": {"certs", "ingress"}, "network": {"dns"}, "logging": {"logs"}} {
		fill["set"], fill["addons"] = set, ""
		for _, addon := range addons {
			fill["addons"] += fmt.Sprintf("{addon: %s, version: %s}, ", addon, f.versions[addon])
		}
		if text := expand(addonsSet); f.clusters > 0 && set == "addons" {
			texts = append(texts, text+dependency)
		} else if f.clusters > 0 {
			texts = append(texts, text)
		}
	}
	for _, text := range texts {
		result, problems := bundle.Compile([]yamlfile.Input{{Name: "showcase", Data: []byte(text)}}, compile.Options{})
		if problems.HasError() {
			return fmt.Errorf("compile the fleet: %v", problems)
		}
		if err := f.Apply(ctx, result.YAML()); err != nil {
			return err
		}
	}
	return nil
}

// drifted is counted beside the real reasons.
const drifted status.Reason = "drifted"

func (f *fleet) await(ctx context.Context, want map[status.Reason]int) error {
	var got map[status.Reason]int
	err := wait.PollUntilContextTimeout(ctx, time.Second, 20*time.Minute, true, func(ctx context.Context) (bool, error) {
		list, err := f.Dynamic().Resource(sandbox.Applications).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		got = map[status.Reason]int{}
		for _, application := range list.Items {
			report, _ := status.Of(application.Object)
			got[report.Reason]++
			got[drifted] += len(report.Drift)
		}
		for reason, count := range want {
			if got[reason] < count {
				return false, nil
			}
		}
		return true, nil
	})
	if err != nil {
		return fmt.Errorf("the fleet has %v, and should have %v: %w", got, want, err)
	}
	return nil
}
