// Package kubelet sets the status of pods as a kubelet would, and runs no
// container. It is the only part of the sandbox that is simulated.
//
// A pod becomes Ready, or succeeds if it is not restarted, as in a Job. A word
// in the image of any container changes that:
//
//	stuck  the pod stays Pending, unable to pull the image
//	fail   the pod fails, or crash-loops if it is restarted
//	slow   the outcome comes after SlowStart
package kubelet

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// SlowStart is how long a pod with "slow" in its image stays Pending.
const SlowStart = 5 * time.Second

const interval = 200 * time.Millisecond

// Run settles pods until ctx ends. It polls, so that an outage of the API
// server costs no backoff and writes nothing to the caller's log.
func Run(ctx context.Context, client typedcorev1.PodsGetter) {
	firstSeen := map[types.UID]time.Time{}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		pending, err := client.Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending", ResourceVersion: "0"})
		if err != nil {
			return
		}
		for i := range pending.Items {
			pod := &pending.Items[i]
			if len(pod.Status.ContainerStatuses) > 0 {
				continue
			}
			if _, seen := firstSeen[pod.UID]; !seen {
				firstSeen[pod.UID] = time.Now()
			}
			if imageHas(pod, "slow") && time.Since(firstSeen[pod.UID]) < SlowStart {
				continue
			}
			// After any other error the pod is still Pending, and the next round tries again.
			if err := settle(ctx, client, pod); err == nil || apierrors.IsNotFound(err) {
				delete(firstSeen, pod.UID)
			}
		}
	}, interval)
}

func settle(ctx context.Context, client typedcorev1.PodsGetter, pod *corev1.Pod) error {
	// The UID keeps the patch off a newer pod of the same name.
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"uid": pod.UID},
		"status":   outcome(pod, metav1.Now()),
	})
	if err != nil {
		return err
	}
	_, err = client.Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}
