package agent

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// archiveBench is a controller with one target, whose ledger has two rollouts to spare. Its API server has room for the
// archive, and refuses each ledger.
type archiveBench struct {
	corev1client.ConfigMapInterface
	*controller
	target cache.View

	stored          []corev1.ConfigMap
	writes, ledgers int
	// refuses fails a write of the archive, and losesReply fails it once it is stored.
	refuses, losesReply bool
}

type benchClients struct {
	kubernetes.Interface
	core benchCore
}

type benchCore struct {
	corev1client.CoreV1Interface
	bench *archiveBench
}

func (c benchClients) CoreV1() corev1client.CoreV1Interface           { return c.core }
func (c benchCore) ConfigMaps(string) corev1client.ConfigMapInterface { return c.bench }

var errTimeout = errors.New("timeout")

func newArchiveBench() *archiveBench {
	b := &archiveBench{}
	cluster := &kube.Cluster{Core: benchClients{core: benchCore{bench: b}}}
	b.controller = &controller{agent: &agent{Options: Options{Cluster: cluster, Log: slog.New(slog.DiscardHandler)}}}
	b.target.Ref, b.target.Ledger = observed.Ref{Name: observed.Name{Namespace: "argocd", Name: "web"}, IsSet: true}, ledger.Empty()
	for id := range 5 {
		h := b.target.Ledger.History
		h.Rollouts = append(h.Rollouts, &history.Rollout{Account: history.Account{ID: id + 1, EndedAt: time.Unix(1, 0)}})
	}
	return b
}

func (b *archiveBench) List(context.Context, metav1.ListOptions) (*corev1.ConfigMapList, error) {
	return &corev1.ConfigMapList{Items: slices.Clone(b.stored)}, nil
}

func (b *archiveBench) Create(ctx context.Context, c *corev1.ConfigMap, _ metav1.CreateOptions) (*corev1.ConfigMap, error) {
	return b.Update(ctx, c, metav1.UpdateOptions{})
}

func (b *archiveBench) Update(_ context.Context, c *corev1.ConfigMap, _ metav1.UpdateOptions) (*corev1.ConfigMap, error) {
	if c.Name == store.LedgerName(b.target.Ref) {
		b.ledgers++
		return nil, errTimeout
	}
	if !b.refuses {
		b.writes++
		c.ResourceVersion = strconv.Itoa(b.writes)
		b.stored = []corev1.ConfigMap{*c}
	}
	if b.refuses || b.losesReply {
		return nil, errTimeout
	}
	return c, nil
}

func (b *archiveBench) Delete(context.Context, string, metav1.DeleteOptions) error {
	b.stored = nil
	return nil
}

func (b *archiveBench) archive(t *testing.T) {
	t.Helper()
	for _, w := range b.archiveWrites(b.target) {
		if err := w(t.Context()); err != nil && !errors.Is(err, errTimeout) {
			t.Fatal(err)
		}
	}
}

func TestAnIdleAgentLeavesTheArchiveAlone(t *testing.T) {
	b := newArchiveBench()
	l := b.target.Ledger
	if l.History = l.History.Without(l.History.Spare()); len(b.archiveWrites(b.target)) > 0 {
		t.Error("it goes to the archive with nothing to move there")
	}
}

func TestARolloutLeavesTheLedgerOnlyOnceItIsArchived(t *testing.T) {
	for _, isStored := range []bool{false, true} {
		b := newArchiveBench()
		b.refuses, b.losesReply = !isStored, isStored
		if b.archive(t); b.ledgers != 0 {
			t.Error("the ledger is written though the write of the archive has failed")
		}
		b.refuses, b.losesReply = false, false
		b.archive(t)
		b.archive(t)
		if h, err := store.HistoryOf(&b.stored[0]).Decode(); err != nil || len(h.Rollouts) != 2 || b.ledgers != 2 {
			t.Errorf("after %d tries to write the ledger, the archive is %+v: %v", b.ledgers, h, err)
		}
	}
}

func TestANewerArchiveIsLeftAloneAndADamagedOneReplaced(t *testing.T) {
	for version, wantWrites := range map[int]int{99: 0, 0: 1} {
		data, err := record.Pack(history.History{Version: version}, history.MaxBytes)
		if err != nil {
			t.Fatal(err)
		}
		b := newArchiveBench()
		b.stored = []corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "7"}, BinaryData: map[string][]byte{"history": data}}}
		if b.archive(t); b.writes != wantWrites || b.ledgers != wantWrites {
			t.Errorf("version %d is written %d times and the ledger %d times, want %d", version, b.writes, b.ledgers, wantWrites)
		}
	}
}

func TestAnArchiveOutlivesItsTargetByADay(t *testing.T) {
	b := newArchiveBench()
	b.archive(t)
	var goneAt map[observed.Ref]time.Time
	for _, step := range []struct {
		hour int64
		gone bool
		want int
	}{{0, true, 1}, {23, false, 1}, {24, true, 1}, {47, true, 1}, {48, true, 0}} {
		isGone := func(target observed.Ref) bool { return step.gone && target == b.target.Ref }
		if goneAt = b.sweepGoneHistories(t.Context(), isGone, goneAt, time.Unix(step.hour*3600, 0)); len(b.stored) != step.want {
			t.Errorf("after %d hours there are %d archives, want %d", step.hour, len(b.stored), step.want)
		}
	}
}
