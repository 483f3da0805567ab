package main

import (
	"context"
	"fmt"
	"runtime"
	"syscall"
	"testing/fstest"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
)

const (
	// Each set has three Applications, and its rule needs the agent.
	sharedConfiguration = `
variable "chart_url" {}

locals {
  manifests = [for i in range(100) : yamlencode({
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "ApplicationSet"
    metadata   = { name = "set-${i}" }
    spec = {
      goTemplate = true
      generators = [{ list = { elements = [{ env = "dev" }, { env = "staging" }, { env = "prod" }] } }]
      template = {
        metadata = { name = "set-${i}-{{.env}}", labels = { env = "{{.env}}" } }
        spec = {
          project     = "default"
          source      = { repoURL = var.chart_url, chart = "web", targetRevision = "1.0.0" }
          destination = { server = "https://kubernetes.default.svc", namespace = "default" }
        }
      }
    }
  })]
}
`
	baselineConfiguration = sharedConfiguration + `
resource "terraform_data" "set" {
  count = 100
  input = local.manifests[count.index]
}
`
	setsConfiguration = sharedConfiguration + `
terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

resource "argosync_rollout_class" "charts" {
  name    = "charts"
  changes = ["chart_version"]
  waves   = [for env in ["dev", "staging", "prod"] : { name = env, match_labels = { env = env } }]
}

resource "argosync_application_set" "set" {
  count    = 100
  manifest = local.manifests[count.index]
  rules    = [argosync_rollout_class.charts.rule]
}
`
	maxPlanMegabytes = 200
)

// terraformCost is a first apply, and the median of some empty plans.
type terraformCost struct {
	apply, plan time.Duration
	// megabytes is the peak of the largest process in a plan.
	megabytes int64
}

// measureTerraform stops Argo CD's controllers, which on a small machine would take the cores that Terraform is timed on.
func measureTerraform(ctx context.Context) error {
	return withSandbox(ctx, sandbox.Options{}, func(s *sandbox.Sandbox) error {
		agent, err := s.StartAgent(ctx, cliPath)
		if err != nil {
			return err
		}
		defer agent.Kill()
		for _, component := range []sandbox.Component{sandbox.ApplicationController, sandbox.SetController} {
			if err := s.StopComponent(component); err != nil {
				return err
			}
		}
		baseline, err := costOf(ctx, s, baselineConfiguration)
		if err != nil {
			return err
		}
		sets, err := costOf(ctx, s, setsConfiguration)
		if err != nil {
			return err
		}
		plan, apply := sets.plan.Seconds()/baseline.plan.Seconds(), sets.apply.Seconds()/baseline.apply.Seconds()
		row{
			work: "Empty `terraform plan`, 100 sets", measured: fmt.Sprintf("%.1fx (%s), %d MB", plan, seconds(sets.plan), sets.megabytes),
			baseline: fmt.Sprintf("100 `terraform_data` (%.2f s)", baseline.plan.Seconds()), goal: "5x, 200 MB", met: plan <= 5 && sets.megabytes < maxPlanMegabytes,
		}.print()
		row{
			work: "First `terraform apply`, 100 sets", measured: fmt.Sprintf("%.1fx (%s)", apply, seconds(sets.apply)),
			baseline: fmt.Sprintf("100 `terraform_data` (%s)", seconds(baseline.apply)), goal: "2x", met: apply <= 2,
		}.print()
		return nil
	})
}

func costOf(ctx context.Context, s *sandbox.Sandbox, configuration string) (cost terraformCost, err error) {
	workspace, err := s.NewWorkspace(ctx, providerPath, fstest.MapFS{"main.tf": {Data: []byte(configuration)}})
	if err != nil {
		return cost, err
	}
	workspace.SetVariable("chart_url", s.ChartURL())
	began := time.Now()
	if _, err := workspace.Run(ctx, "apply", "-auto-approve"); err != nil {
		return cost, err
	}
	cost.apply = time.Since(began)

	var plans []time.Duration
	for range repeats {
		plan, began := workspace.Command(ctx, "plan", "-detailed-exitcode"), time.Now()
		if output, err := plan.CombinedOutput(); err != nil {
			return cost, fmt.Errorf("the plan is not empty: %w\n%s", err, output)
		}
		plans = append(plans, time.Since(began))
		peak := plan.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS == "linux" { // It counts KiB.
			peak *= 1024
		}
		cost.megabytes = max(cost.megabytes, peak/1e6)
	}
	cost.plan = median(plans)
	return cost, nil
}
