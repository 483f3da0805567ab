package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	eventrecord "k8s.io/client-go/tools/record"
	"k8s.io/utils/lru"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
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

// announce logs and records one thing that has happened to an Application.
func (c *controller) announce(application *observed.Application, kind, reason, message string) {
	c.Log.Info(reason, "application", application.Name.String(), "message", message)
	c.events.Event(&corev1.ObjectReference{
		APIVersion: kube.Applications.GroupVersion().String(), Kind: document.KindApplication,
		Namespace: application.Name.Namespace, Name: application.Name.Name, UID: types.UID(application.UID),
	}, kind, reason, message)
}

var startReasons = map[record.Purpose]string{
	record.Rollout: "SyncStarted", record.Rollback: "RollbackStarted", record.Repair: "DriftRepairStarted", record.Prune: "PruneStarted",
}

func (c *controller) announceAction(target cache.View, d decide.Decision) {
	switch intent := d.Record.Intent; {
	case d.Action == decide.Start:
		c.metrics.started(target.Ref, intent.Purpose)
		c.announce(d.Application, corev1.EventTypeNormal, startReasons[intent.Purpose], cmp.Or(intent.Summary, "the baseline"))
	case d.Action == decide.Terminate && c.events.isFirstTermination(d.Application):
		c.metrics.terminated(target.Ref, *d.Record.Timers.Termination)
		c.announce(d.Application, corev1.EventTypeWarning, "SyncTerminated", d.Record.Timers.Termination.Message)
	}
}

// announceStatus reports what a person may want to act on: a hold, a failure, and drift.
func (c *controller) announceStatus(d decide.Decision, before status.Status) {
	after := d.Status
	changed := before.Reason != after.Reason || pendingText(before) != pendingText(after)
	switch {
	case after.State == status.Failed && before.Reason != after.Reason:
		c.announce(d.Application, corev1.EventTypeWarning, string(after.Reason), after.Message)
	case after.State == status.Held && changed:
		c.announce(d.Application, corev1.EventTypeNormal, string(after.Reason), strings.TrimPrefix(pendingText(after)+": "+after.Message, ": "))
	}

	var found, contested []string
	for _, drifted := range after.Drift {
		i := slices.IndexFunc(before.Drift, func(known status.DriftedObject) bool { return known.Object == drifted.Object })
		if drifted.Action == status.DriftContested && (i < 0 || before.Drift[i].Action != drifted.Action) {
			contested = append(contested, drifted.String())
		} else if i < 0 {
			found = append(found, drifted.String())
		}
	}
	if len(found) > 0 {
		c.announce(d.Application, corev1.EventTypeWarning, "DriftDetected", problem.Enumerate(found))
	}
	if len(contested) > 0 {
		c.announce(d.Application, corev1.EventTypeWarning, "DriftContested", "something keeps undoing the repair of "+problem.Enumerate(contested))
	}
}

func pendingText(report status.Status) string {
	var summaries []string
	for _, change := range report.Pending {
		summaries = append(summaries, change.Summary)
	}
	return strings.Join(summaries, ", ")
}
