package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing/fstest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
)

const (
	plannedApplications = 100
	// Each env has values of its own.
	bumpConfiguration = `
terraform {
  required_providers {
    argosync = { source = "argosync/argosync" }
  }
}

variable "chart_url" {}
variable "chart_version" {}
variable "render_diff" {}

provider "argosync" {
  render_diff = var.render_diff
}

resource "argosync_application_set" "web" {
  manifest = yamlencode({
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "ApplicationSet"
    metadata   = { name = "web" }
    spec = {
      goTemplate = true
      generators = [{ list = { elements = [for i in range(100) : { n = tostring(i), env = element(["dev", "staging", "prod"], i) }] } }]
      template = {
        metadata = { name = "web-{{.env}}-{{.n}}" }
        spec = {
          project     = "default"
          source      = { repoURL = var.chart_url, chart = "web", targetRevision = var.chart_version, helm = { valuesObject = { message = "{{.env}}" } } }
          destination = { server = "https://kubernetes.default.svc", namespace = "default" }
        }
      }
    }
  })
}
`
)

// measurePlans stops Argo CD's controllers, as measureTerraform does. Each bump is to a version that nothing has rendered yet.
func measurePlans(ctx context.Context) error {
	return withSandbox(ctx, sandbox.Options{}, func(s *sandbox.Sandbox) error {
		workspace, err := deployForPlans(ctx, s)
		if err != nil {
			return err
		}
		bump, empty := map[bool][]time.Duration{}, map[bool][]time.Duration{}
		for i := range 2*repeats - 1 {
			version := fmt.Sprintf("1.%d.0", i+1)
			if err := s.PublishChart(ctx, "web", version, sandbox.AppChart()); err != nil {
				return err
			}
			for _, renders := range []bool{true, false} {
				changed, changedErr := timePlan(ctx, workspace, version, renders, "Rendered for 3 of the 100")
				unchanged, unchangedErr := timePlan(ctx, workspace, "1.0.0", renders, "No changes")
				if err := cmp.Or(changedErr, unchangedErr); err != nil {
					return err
				}
				bump[renders], empty[renders] = append(bump[renders], changed), append(empty[renders], unchanged)
			}
		}
		more := median(bump[true]) - median(bump[false])
		row{
			work: "Plan of a bump, 100 Applications with 3 renders", measured: fmt.Sprintf("%s more (%s)", seconds(more), seconds(median(bump[true]))),
			baseline: fmt.Sprintf("`render_diff = false` (%s)", seconds(median(bump[false]))), goal: "3 s more", met: more <= 3*time.Second,
		}.print()
		row{
			work: "Empty plan of that set", measured: fmt.Sprintf("%.2f s", median(empty[true]).Seconds()),
			baseline: fmt.Sprintf("`render_diff = false` (%.2f s)", median(empty[false]).Seconds()),
		}.print()
		return nil
	})
}

func deployForPlans(ctx context.Context, s *sandbox.Sandbox) (*sandbox.Workspace, error) {
	if err := cmp.Or(s.StopComponent(sandbox.ApplicationController), s.PublishChart(ctx, "web", "1.0.0", sandbox.AppChart())); err != nil {
		return nil, err
	}
	workspace, err := s.NewWorkspace(ctx, providerPath, fstest.MapFS{"main.tf": {Data: []byte(bumpConfiguration)}})
	if err != nil {
		return nil, err
	}
	workspace.SetVariable("chart_url", s.ChartURL())
	if _, err := workspace.Run(ctx, "apply", "-auto-approve", "-var=chart_version=1.0.0", "-var=render_diff=true"); err != nil {
		return nil, err
	}
	err = await(ctx, time.Second, func() error {
		list, err := s.Dynamic().Resource(sandbox.Applications).List(ctx, metav1.ListOptions{})
		if err == nil && len(list.Items) < plannedApplications {
			return fmt.Errorf("there are %d Applications", len(list.Items))
		}
		return err
	})
	return workspace, cmp.Or(err, s.StopComponent(sandbox.SetController))
}

// timePlan checks that a plan which renders says what is expected, so that no failure passes for speed.
func timePlan(ctx context.Context, workspace *sandbox.Workspace, version string, renders bool, expected string) (time.Duration, error) {
	began := time.Now()
	output, err := workspace.Run(ctx, "plan", "-var=chart_version="+version, fmt.Sprint("-var=render_diff=", renders))
	if err == nil && renders && !strings.Contains(output, expected) {
		err = fmt.Errorf("the plan lacks %q:\n%s", expected, output)
	}
	return time.Since(began), err
}
