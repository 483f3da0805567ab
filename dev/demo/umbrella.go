package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func (d *demo) applyUmbrella(ctx context.Context) (err error) {
	d.set, d.shown = "shop", map[string]string{}
	if err := errors.Join(d.commitUmbrellaValues(ctx, "hello"), d.commitDependency(ctx, "1.0.0")); err != nil {
		return err
	}
	if d.workspace, err = d.NewWorkspace(ctx, providerPath, os.DirFS("examples/umbrella")); err != nil {
		return err
	}
	d.workspace.SetVariable("repo_url", d.RepoURL("shop"))
	if err := d.terraform(ctx, "apply", "-auto-approve"); err != nil {
		return err
	}
	return d.follow(ctx, everywhere(state{"1.0.0", "hello", status.UpToDate}))
}

func (d *demo) bumpUmbrella(ctx context.Context) error {
	if err := errors.Join(d.commitUmbrellaValues(ctx, "bonjour"), d.commitDependency(ctx, "1.1.0"), d.notify(ctx, "prod")); err != nil {
		return err
	}
	if err := d.follow(ctx, everywhere(state{"1.1.0", "hello", status.ManualChange})); err != nil {
		return err
	}
	return errors.Join(d.argosync(ctx, "status", "shop"), d.argosync(ctx, "diff", "shop-prod"))
}

func (d *demo) commitUmbrellaValues(ctx context.Context, message string) error {
	_, err := d.Commit(ctx, "shop", map[string]string{"shop/values.yaml": "web:\n  message: " + message + "\n"})
	return err
}

func (d *demo) commitDependency(ctx context.Context, version string) error {
	const chart = "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies:\n  - {name: web, version: %s, repository: %q}\n"
	_, err := d.Commit(ctx, "shop", map[string]string{"shop/Chart.yaml": fmt.Sprintf(chart, version, d.ChartURL())})
	return err
}
