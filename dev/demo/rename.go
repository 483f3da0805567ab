package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const blogManifests = `apiVersion: v1
kind: ConfigMap
metadata: {name: blog}
data: {title: News}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: blog}
spec:
  selector: {matchLabels: {app: blog}}
  template:
    metadata: {labels: {app: blog}}
    spec: {containers: [{name: blog, image: "blog:1"}]}
`

// renameFolder has one Application take the place of another, and fails unless the objects keep their UIDs.
func (d *demo) renameFolder(ctx context.Context) error {
	if err := d.applyFolders(ctx); err != nil {
		return err
	}
	before, err := d.blogUIDs(ctx)
	if err != nil {
		return err
	}

	fmt.Println("$ git mv apps/blog apps/news && git commit && git push")
	if _, err := d.Commit(ctx, "apps", map[string]string{"apps/news/app.yaml": blogManifests}, "apps/blog/app.yaml"); err != nil {
		return err
	}
	if err := poll(ctx, func(ctx context.Context) error {
		err := d.hasReason(ctx, "news", status.UpToDate)
		if apierrors.IsNotFound(err) {
			return errors.Join(err, d.notifySet(ctx, "apps"))
		}
		return errors.Join(err, d.hasReason(ctx, "blog", status.RemovalGrace))
	}); err != nil {
		return err
	}
	if err := errors.Join(d.argosync(ctx, "status", "apps"), d.argosync(ctx, "release", "blog", "--reason", "renamed to news")); err != nil {
		return err
	}
	if err := poll(ctx, func(ctx context.Context) error {
		if _, err := d.application(ctx, "blog"); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the Application blog is still there"), err)
		}
		return nil
	}); err != nil {
		return err
	}

	after, err := d.blogUIDs(ctx)
	if err != nil {
		return err
	}
	if !maps.Equal(before, after) {
		return fmt.Errorf("the objects had the UIDs %v, and now have %v", before, after)
	}
	fmt.Printf("The Application blog is gone. Its ConfigMap and Deployment have kept their UIDs, %.8s and %.8s.\n", after["ConfigMap"], after["Deployment"])
	return nil
}

func (d *demo) applyFolders(ctx context.Context) error {
	if _, err := d.Commit(ctx, "apps", map[string]string{"apps/blog/app.yaml": blogManifests}); err != nil {
		return err
	}
	workspace, err := d.NewWorkspace(ctx, providerPath, os.DirFS("examples/folders"))
	if err != nil {
		return err
	}
	workspace.SetVariable("repo_url", d.RepoURL("apps"))
	if _, err := workspace.Run(ctx, "apply", "-auto-approve"); err != nil {
		return err
	}
	if err := poll(ctx, func(ctx context.Context) error { return d.hasReason(ctx, "blog", status.UpToDate) }); err != nil {
		return err
	}
	return d.argosync(ctx, "status", "apps")
}

// hasReason returns nil if the agent gives that reason for an Application.
func (d *demo) hasReason(ctx context.Context, application string, want status.Reason) error {
	object, err := d.application(ctx, application)
	if err != nil {
		return err
	}
	if report, _ := status.Of(object.Object); report.Reason != want {
		return fmt.Errorf("%s has the reason %q, and should have %q", application, report.Reason, want)
	}
	return nil
}

// notifySet stands in for a webhook. The set's controller drops a request that comes while it serves another.
func (d *demo) notifySet(ctx context.Context, set string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}}}`, document.SetRefreshAnnotation)
	_, err := d.Dynamic().Resource(sandbox.ApplicationSets).Namespace(sandbox.Namespace).Patch(ctx, set, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// blogUIDs returns them by kind. An object that is missing, or is being deleted, is an error.
func (d *demo) blogUIDs(ctx context.Context) (map[string]types.UID, error) {
	settings, err := d.Kube().CoreV1().ConfigMaps("apps").Get(ctx, "blog", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	deployment, err := d.Kube().AppsV1().Deployments("apps").Get(ctx, "blog", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if settings.DeletionTimestamp != nil || deployment.DeletionTimestamp != nil {
		return nil, errors.New("the blog's objects are being deleted")
	}
	return map[string]types.UID{"ConfigMap": settings.UID, "Deployment": deployment.UID}, nil
}
