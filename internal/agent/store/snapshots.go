package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

const (
	holdsSnapshot = "snapshot"
	// snapshotLabel is not the label of Selector, so no cache holds a snapshot.
	snapshotLabel = "argosync.io/snapshot"
)

// SnapshotName returns the name of the ConfigMap with an Application's snapshot.
func SnapshotName(application observed.Name) string {
	return nameFor(holdsSnapshot, observed.Ref{Name: application})
}

// StoredSnapshot is an Application's snapshot, as it was read.
type StoredSnapshot struct {
	// Snapshot is nil if there is none, or if it is damaged and must be taken again.
	*snapshot.Snapshot
	resourceVersion string
}

// LoadSnapshot reads a snapshot. It lists by name, since the agent's role and the viewer's have no right to get.
func (s Store) LoadSnapshot(ctx context.Context, application observed.Name) (StoredSnapshot, error) {
	name := SnapshotName(application)
	list, err := s.ConfigMaps.List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if err != nil {
		return StoredSnapshot{}, fmt.Errorf("read ConfigMap %s: %w", name, err)
	}
	if len(list.Items) == 0 {
		return StoredSnapshot{}, nil
	}
	stored := list.Items[0].BinaryData[holdsSnapshot]
	cost := 3 * expandedSize(stored)
	if err := budget.From(ctx).Take("the snapshot", cost); err != nil {
		return StoredSnapshot{}, err
	}
	defer budget.InTurn(cost)()
	decoded, err := snapshot.Decode(stored)
	if errors.Is(err, snapshot.ErrNewer) {
		return StoredSnapshot{}, fmt.Errorf("ConfigMap %s cannot be read: %w; upgrade argosync", name, err)
	}
	return StoredSnapshot{decoded, list.Items[0].ResourceVersion}, nil
}

// expandedSize reads the length with which gzip ends. It is zero for a damaged snapshot, which must still be replaced.
func expandedSize(stored []byte) int {
	if len(stored) < 4 {
		return 0
	}
	if size := binary.LittleEndian.Uint32(stored[len(stored)-4:]); size <= snapshot.MaxExpandedBytes {
		return int(size)
	}
	return 0
}

// SaveSnapshot replaces the stored snapshot, unless that has changed meanwhile. Kubernetes deletes it with the record.
func (s Store) SaveSnapshot(ctx context.Context, record *Entry, next *snapshot.Snapshot, stored StoredSnapshot) error {
	encoded, err := next.Encode()
	if err != nil {
		return err
	}
	configMap := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:            SnapshotName(record.Application),
			ResourceVersion: stored.resourceVersion,
			Labels:          map[string]string{snapshotLabel: "true", managedByLabel: "argosync"},
			Annotations:     map[string]string{subjectAnnotation: record.Application.String()},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: record.Name, UID: record.UID}},
		},
		BinaryData: map[string][]byte{holdsSnapshot: encoded},
	}
	_, err = s.write(ctx, configMap)
	return err
}
