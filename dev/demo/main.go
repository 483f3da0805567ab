// Command demo tells argosync's story on a real Argo CD, and fails if any part of it does not come true.
// Run it from the root of the repository, after `make build`.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/programs"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	if _, err := programs.Terraform(ctx, os.Stderr); err != nil {
		return err
	}
	began := time.Now()
	s, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	agent, err := s.StartAgent(ctx, cliPath)
	if err != nil {
		return err
	}
	defer agent.Kill()

	d := &demo{Sandbox: s, set: "web", shown: map[string]string{}}
	for i, scene := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"Terraform compiles the rules in examples/demo into an ApplicationSet", d.plan},
		{"Apply: dev, staging and prod turn Healthy in order", d.apply},
		{"Someone commits new values. They wait for a person", d.commitValues},
		{"Chart 1.1.0 is published. It rolls out with the old values, as far as prod", d.publishChart},
		{"Someone edits prod by hand. The edit is repaired, and the upgrade still waits", d.editByHand},
		{"Prod is approved", d.approve},
		{"A person releases the values. They take the same waves", d.release},
		{"None of that is drift to Terraform", d.planAgain},
		{"Another team has an umbrella chart in Git, under the rules in examples/umbrella", d.applyUmbrella},
		{"One commit edits its values, and the next bumps its dependency. Only the bump rolls out", d.bumpUmbrella},
		{"A set has an Application for each folder, as in examples/folders. Renaming one deletes no object", d.renameFolder},
		{"The history says who did what to web, and why", d.history},
	} {
		fmt.Printf("\n=== %d. %s\n\n", i+1, scene.title)
		d.sceneBegan = time.Now()
		if err := scene.play(ctx); err != nil {
			return errors.Join(err, agent.Err())
		}
	}
	fmt.Printf("\nThat took %s on Argo CD %s. `make sandbox` leaves one running for you to try.\n", time.Since(began).Round(time.Second), s.Version())
	return nil
}

func (d *demo) plan(ctx context.Context) (err error) {
	if err := errors.Join(d.PublishChart(ctx, "web", "1.0.0", sandbox.AppChart()), d.commitMessage(ctx, "hello")); err != nil {
		return err
	}
	if d.workspace, err = d.NewWorkspace(ctx, providerPath, os.DirFS("examples/demo")); err != nil {
		return err
	}
	d.workspace.SetVariable("chart_url", d.ChartURL())
	d.workspace.SetVariable("values_url", d.RepoURL("values"))
	return d.terraform(ctx, "plan", "-out=plan")
}

func (d *demo) apply(ctx context.Context) error {
	if err := d.terraform(ctx, "apply", "plan"); err != nil {
		return err
	}
	return d.follow(ctx, everywhere(state{"1.0.0", "hello", status.UpToDate}))
}

func (d *demo) commitValues(ctx context.Context) error {
	if err := errors.Join(d.commitMessage(ctx, "bonjour"), d.notify(ctx, environments...)); err != nil {
		return err
	}
	if err := d.follow(ctx, everywhere(state{"1.0.0", "hello", status.ManualChange})); err != nil {
		return err
	}
	return d.argosync(ctx, "diff", "web-prod")
}

func (d *demo) publishChart(ctx context.Context) error {
	if err := errors.Join(d.PublishChart(ctx, "web", "1.1.0", sandbox.AppChart()), d.notify(ctx, "prod")); err != nil {
		return err
	}
	if err := d.follow(ctx, awaitingApproval()); err != nil {
		return err
	}
	return d.argosync(ctx, "status", "web")
}

func awaitingApproval() map[string]state {
	states := everywhere(state{"1.1.0", "hello", status.ManualChange})
	states["prod"] = state{"1.0.0", "hello", status.AwaitingApproval}
	return states
}

func (d *demo) editByHand(ctx context.Context) error {
	if err := d.setMessage(ctx, "prod", "oops"); err != nil {
		return err
	}
	return d.follow(ctx, awaitingApproval())
}

func (d *demo) approve(ctx context.Context) error {
	if err := d.argosync(ctx, "approve", "web", "--wave", "prod"); err != nil {
		return err
	}
	return d.follow(ctx, everywhere(state{"1.1.0", "hello", status.ManualChange}))
}

func (d *demo) release(ctx context.Context) error {
	if err := d.argosync(ctx, "release", "web", "--reason", "the French launch"); err != nil {
		return err
	}
	released := everywhere(state{"1.1.0", "bonjour", status.UpToDate})
	untilProd := maps.Clone(released)
	untilProd["prod"] = state{"1.1.0", "hello", status.AwaitingApproval}
	if err := d.follow(ctx, untilProd); err != nil {
		return err
	}
	if err := d.argosync(ctx, "approve", "web", "--wave", "prod"); err != nil {
		return err
	}
	return d.follow(ctx, released)
}

func (d *demo) history(ctx context.Context) error { return d.argosync(ctx, "history", "web") }

func (d *demo) planAgain(ctx context.Context) error {
	return d.terraform(ctx, "plan", "-detailed-exitcode")
}
