package agent

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	eventrecord "k8s.io/client-go/tools/record"
	"k8s.io/utils/lru"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/report"
)

// events records Kubernetes Events on Applications, where Argo CD's UI shows them.
type events struct {
	eventrecord.EventRecorder
	// terminated has the operations whose termination was announced. The request may have to be repeated.
	terminated *lru.Cache
}

func newEvents(ctx context.Context, cluster *kube.Cluster) *events {
	// The default allowance of one Event in five minutes would drop most of a busy Application's.
	limits := eventrecord.CorrelatorOptions{BurstSize: 50, QPS: 0.1}
	broadcaster := eventrecord.NewBroadcaster(eventrecord.WithContext(ctx), eventrecord.WithCorrelatorOptions(limits))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: cluster.Core.CoreV1().Events("")})
	return &events{broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: observed.AgentName}), lru.New(1000)}
}

func (e *events) isFirstTermination(application *observed.Application) bool {
	key := application.UID + application.Operation.Key
	_, announced := e.terminated.Get(key)
	e.terminated.Add(key, nil)
	return !announced
}

// announce logs, counts and records as Events the transitions that a write has made.
func (c *controller) announce(target observed.Ref, application *observed.Application, transitions []report.Transition) {
	for _, transition := range transitions {
		if transition.Kind == report.Terminated && !c.events.isFirstTermination(application) {
			continue
		}
		c.metrics.count(target, transition)
		c.Log.Info(transition.Reason, "application", application.Name.String(), "message", transition.Message)
		severity := corev1.EventTypeNormal
		if transition.Kind.IsTrouble() {
			severity = corev1.EventTypeWarning
		}
		c.events.Event(referenceTo(observed.Ref{Name: application.Name}, &application.Meta), severity, transition.Reason, transition.Message)
	}
}

func referenceTo(ref observed.Ref, meta *observed.Meta) *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: kube.Applications.GroupVersion().String(), Kind: ref.Kind(), Namespace: ref.Name.Namespace, Name: ref.Name.Name, UID: types.UID(meta.UID),
	}
}
