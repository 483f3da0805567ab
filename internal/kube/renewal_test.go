package kube

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestALeaseIsJudgedByTheAPIServersClockAndNotTheAgents(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	write := func(field string, ago time.Duration) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Time: &metav1.Time{Time: now.Add(-ago)}, FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:spec":{"f:` + field + `":{}}}`)}}
	}
	for name, c := range map[string]struct {
		renewedAgo time.Duration
		writes     []metav1.ManagedFieldsEntry
		runs       bool
	}{
		"an agent whose clock is behind":      {time.Hour, []metav1.ManagedFieldsEntry{write("renewTime", time.Second)}, true},
		"a dead agent whose clock was ahead":  {-time.Hour, []metav1.ManagedFieldsEntry{write("renewTime", time.Minute)}, false},
		"a dead agent's Lease, edited since":  {time.Minute, []metav1.ManagedFieldsEntry{write("other", 0), write("renewTime", time.Minute)}, false},
		"a fresh Lease with no managedFields": {time.Second, nil, true},
		"an old Lease with no managedFields":  {time.Minute, nil, false},
	} {
		lease := coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{ManagedFields: c.writes, Annotations: map[string]string{coverageAnnotation: "{}"}}, Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("pod_1"), LeaseDurationSeconds: new(int32(15)), RenewTime: &metav1.MicroTime{Time: now.Add(-c.renewedAgo)},
		}}
		if got := agentOf(lease, now).Running; got != c.runs {
			t.Errorf("%s runs: %t", name, got)
		}
	}
}
