package kubelet

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func outcome(pod *corev1.Pod, now metav1.Time) corev1.PodStatus {
	restarted := pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	status := corev1.PodStatus{StartTime: &now}
	ready := corev1.ConditionFalse
	var state corev1.ContainerState
	switch {
	case imageHas(pod, "stuck"):
		status.Phase = corev1.PodPending
		state.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "Back-off pulling image"}
	case imageHas(pod, "fail") && restarted:
		// Were it Failed, its ReplicaSet would replace it in a tight loop.
		status.Phase = corev1.PodRunning
		state.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "Back-off restarting failed container"}
	case imageHas(pod, "fail"):
		status.Phase = corev1.PodFailed
		state.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: now, FinishedAt: now}
	case restarted:
		status.Phase, ready = corev1.PodRunning, corev1.ConditionTrue
		state.Running = &corev1.ContainerStateRunning{StartedAt: now}
	default:
		status.Phase = corev1.PodSucceeded
		state.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now}
	}
	status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: now}}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, State: state, Ready: ready == corev1.ConditionTrue,
		})
	}
	return status
}

func imageHas(pod *corev1.Pod, word string) bool {
	return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
		return strings.Contains(c.Image, word)
	})
}
