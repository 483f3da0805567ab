package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// snapshotSizes are totals. manifests counts only those that a repair could apply.
type snapshotSizes struct{ snapshots, manifests, storedBytes, manifestBytes int }

// awaitSnapshots waits until each Application has a snapshot with all of its manifests.
func (r *rig) awaitSnapshots(ctx context.Context, applications, objectsEach int) (sizes snapshotSizes, err error) {
	err = await(ctx, time.Second, func() error {
		if err := r.awaitStill(ctx); err != nil { // Reading them all is too dear to do while they are being taken.
			return err
		}
		if sizes, err = r.readSnapshots(ctx); err == nil && (sizes.snapshots != applications || sizes.manifests != applications*objectsEach) {
			return fmt.Errorf("%d of %d Applications have a snapshot, with %d manifests in all", sizes.snapshots, applications, sizes.manifests)
		}
		return err
	})
	return sizes, err
}

func (r *rig) readSnapshots(ctx context.Context) (sizes snapshotSizes, err error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return r.Kube().CoreV1().ConfigMaps(sandbox.AgentNamespace).List(ctx, options)
	})
	err = pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: "argosync.io/snapshot"}, func(object runtime.Object) error {
		stored := object.(*corev1.ConfigMap).BinaryData["snapshot"]
		decoded, err := snapshot.Decode(stored)
		if err != nil {
			return err
		}
		sizes.snapshots++
		sizes.storedBytes += len(stored)
		for _, entry := range decoded.Objects {
			if entry.Manifest != nil && !entry.Unproven {
				sizes.manifests++
				sizes.manifestBytes += len(entry.Manifest)
			}
		}
		return nil
	})
	return sizes, err
}
