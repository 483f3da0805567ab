package store

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

const (
	holdsHistory = "history"
	// HistorySelector is not the label of Selector, so the agent's cache holds no history.
	HistorySelector = "argosync.io/history"
	// historyPage bounds how many are in memory at once.
	historyPage = 20
)

// HistoryName returns the name of the ConfigMap with a target's history.
func HistoryName(target observed.Ref) string { return nameFor(holdsHistory, target) }

// StoredHistory is the archive of the rollouts that a target's ledger no longer needs, as it was read.
// Entry has the ConfigMap's name and resourceVersion.
type StoredHistory struct {
	Target observed.Ref
	Entry  Entry
	data   []byte
}

// HistoryOf reads a ConfigMap that has HistorySelector.
func HistoryOf(configMap *corev1.ConfigMap) StoredHistory {
	return StoredHistory{
		Target: targetOf(configMap),
		Entry:  Entry{Name: configMap.Name, ResourceVersion: configMap.ResourceVersion},
		data:   configMap.BinaryData[holdsHistory],
	}
}

// Decode returns an empty history if none is stored.
func (s StoredHistory) Decode() (*history.History, error) {
	if s.Entry.ResourceVersion == "" {
		return &history.History{}, nil
	}
	h, err := history.Decode(s.data)
	switch {
	case errors.Is(err, record.ErrNewer):
		return nil, fmt.Errorf("ConfigMap %s cannot be read: %w; upgrade argosync", s.Entry.Name, err)
	case err != nil:
		return nil, fmt.Errorf("ConfigMap %s cannot be read: %w; the agent starts it again with the next rollout that it moves there", s.Entry.Name, err)
	}
	return h, nil
}

// LoadHistory lists by name, since the agent's role and the viewer's have no right to get.
func (s Store) LoadHistory(ctx context.Context, target observed.Ref) (StoredHistory, error) {
	name := HistoryName(target)
	list, err := s.ConfigMaps.List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if err != nil {
		return StoredHistory{}, fmt.Errorf("read ConfigMap %s: %w", name, err)
	}
	if len(list.Items) == 0 {
		return StoredHistory{Target: target}, nil
	}
	stored := HistoryOf(&list.Items[0])
	stored.Target = target
	return stored, nil
}

// EachHistory visits every stored history, those of targets that are gone included.
func (s Store) EachHistory(ctx context.Context, visit func(StoredHistory)) error {
	options := metav1.ListOptions{LabelSelector: HistorySelector, Limit: historyPage}
	for {
		list, err := s.ConfigMaps.List(ctx, options)
		if err != nil {
			return fmt.Errorf("list the ConfigMaps with histories: %w", err)
		}
		for i := range list.Items {
			visit(HistoryOf(&list.Items[i]))
		}
		if options.Continue = list.Continue; list.Continue == "" {
			return nil
		}
	}
}

// SaveHistory replaces the stored history, unless that has changed meanwhile.
func (s Store) SaveHistory(ctx context.Context, next *history.History, stored StoredHistory) error {
	encoded, err := next.Encode()
	if err != nil {
		return fmt.Errorf("write ConfigMap %s: %w", HistoryName(stored.Target), err)
	}
	_, err = s.write(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:            HistoryName(stored.Target),
			ResourceVersion: stored.Entry.ResourceVersion,
			Labels:          map[string]string{HistorySelector: "true", managedByLabel: "argosync"},
			Annotations:     map[string]string{subjectAnnotation: stored.Target.String()},
		},
		BinaryData: map[string][]byte{holdsHistory: encoded},
	})
	return err
}
