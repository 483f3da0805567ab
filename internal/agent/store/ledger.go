package store

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// LedgerName returns the name of the ConfigMap with a target's ledger.
func LedgerName(target observed.Ref) string { return nameFor(holdsLedger, target) }

func ledgerOf(configMap *corev1.ConfigMap) func() (*ledger.Ledger, error) {
	namespace, name, stored := configMap.Namespace, configMap.Name, configMap.BinaryData[holdsLedger]
	return sync.OnceValues(func() (*ledger.Ledger, error) {
		l, err := ledger.Decode(stored)
		if err != nil {
			return nil, unreadable(namespace, name, err)
		}
		return l, nil
	})
}

// SaveLedger replaces the stored entry, which is nil if there is none. It fails if that has changed meanwhile.
func (s Store) SaveLedger(ctx context.Context, target observed.Ref, next *ledger.Ledger, stored *Entry) (*Entry, error) {
	encoded, err := next.Encode()
	if err != nil {
		return nil, fmt.Errorf("write ConfigMap %s: %w", LedgerName(target), err)
	}
	configMap := configMapFor(LedgerName(target), holdsLedger, target.String(), "")
	configMap.Data, configMap.BinaryData = nil, map[string][]byte{holdsLedger: encoded}
	saved, err := s.save(ctx, configMap, stored)
	if err == nil {
		saved.Ledger = func() (*ledger.Ledger, error) { return next, nil }
	}
	return saved, err
}
