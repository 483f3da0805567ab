package agent

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// historyBench is a historian with one target, and an API server that has room for its ConfigMap.
type historyBench struct {
	corev1client.ConfigMapInterface
	*historian
	t      *testing.T
	target cache.View
	mark   historyMark
	now    time.Time

	stored        []corev1.ConfigMap
	reads, writes int
	// refuses fails a write, and losesReply fails it once it is stored.
	refuses, losesReply bool
}

func newHistoryBench(t *testing.T) *historyBench {
	b := &historyBench{t: t, now: time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)}
	b.target.Ref = observed.Ref{Name: observed.Name{Namespace: "argocd", Name: "web"}, IsSet: true}
	b.target.Meta = &observed.Meta{Policy: `{"version": 1}`}
	b.historian = newHistorian(store.Store{ConfigMaps: b}, slog.New(slog.DiscardHandler), nil, newOutbox(func(observed.Ref) {}))
	t.Cleanup(b.queue.ShutDown)
	return b
}

func (b *historyBench) List(context.Context, metav1.ListOptions) (*corev1.ConfigMapList, error) {
	b.reads++
	return &corev1.ConfigMapList{Items: b.stored}, nil
}

func (b *historyBench) Create(ctx context.Context, c *corev1.ConfigMap, _ metav1.CreateOptions) (*corev1.ConfigMap, error) {
	return b.Update(ctx, c, metav1.UpdateOptions{})
}

func (b *historyBench) Update(_ context.Context, c *corev1.ConfigMap, _ metav1.UpdateOptions) (*corev1.ConfigMap, error) {
	if !b.refuses {
		b.writes++
		c.ResourceVersion = strconv.Itoa(b.writes)
		b.stored = []corev1.ConfigMap{*c}
	}
	if b.refuses || b.losesReply {
		return nil, errors.New("timeout")
	}
	return c, nil
}

func (b *historyBench) Delete(context.Context, string, metav1.DeleteOptions) error {
	b.stored = nil
	return nil
}

// see is a pass in which the only Application has that chart pending.
func (b *historyBench) see(version int) {
	b.now = b.now.Add(time.Minute)
	m := history.Member{State: history.State{Name: "dev", Known: true}, Pending: []history.Claimed{{Class: "charts", Key: change.Key{Part: change.ChartVersion, Revision: fmt.Sprint(version)}, Summary: fmt.Sprint("chart 1 -> ", version)}}}
	b.observe(b.target, []decide.Decision{{Application: &observed.Application{}, Progress: m}}, &b.mark, b.now)
}

func (b *historyBench) mustFlush() {
	b.t.Helper()
	if err := b.flush(b.t.Context(), b.target.Ref); err != nil {
		b.t.Fatal(err)
	}
}

func (b *historyBench) expectRollouts(want int) {
	b.t.Helper()
	stored, _ := b.store.LoadHistory(b.t.Context(), b.target.Ref)
	if h, err := stored.Decode(); err != nil || len(h.Rollouts) != want {
		b.t.Errorf("want %d rollouts in %+v: %v", want, h, err)
	}
}

func TestAnIdleAgentLeavesTheHistoryAlone(t *testing.T) {
	b := newHistoryBench(t)
	for range 3 {
		b.see(2)
		b.mustFlush()
	}
	b.mark = historyMark{} // It restarts.
	b.see(2)
	if b.mustFlush(); b.reads != 2 || b.writes != 1 {
		t.Errorf("it reads %d times and writes %d times, want once for each start and once in all", b.reads, b.writes)
	}
}

func TestAFailedWriteOfTheHistoryLosesAndRepeatsNothing(t *testing.T) {
	for _, stored := range []bool{false, true} {
		b := newHistoryBench(t)
		b.refuses, b.losesReply = !stored, stored
		b.see(2)
		b.see(3)
		if b.flush(t.Context(), b.target.Ref) == nil {
			t.Fatal("the failure is not reported")
		}
		b.refuses, b.losesReply = false, false
		b.see(4)
		b.mustFlush()
		b.expectRollouts(3)
	}
}

func TestTheBacklogOfAHistoryIsBounded(t *testing.T) {
	b := newHistoryBench(t)
	for version := range 100 {
		b.see(version)
	}
	if backlog := b.take(b.target.Ref); len(backlog) != maxBacklog || !backlog[maxBacklog-1].at.Equal(b.now) {
		t.Errorf("it keeps %d passes, want %d that end with the last", len(backlog), maxBacklog)
	}

	large := observation{facts: history.Facts{Members: make([]history.Member, maxWaiting*2/3)}}
	b.enqueue(b.target.Ref, nil, large, large, large)
	if backlog := b.take(b.target.Ref); len(backlog) != 1 || b.waiting != 0 {
		t.Errorf("it keeps %d passes of a large set, and counts %d Applications once they are taken", len(backlog), b.waiting)
	}
}

func TestANewerHistoryIsLeftAloneAndADamagedOneReplaced(t *testing.T) {
	for text, wantWrites := range map[string]int{`{"version": 99}`: 0, "{": 1} {
		var data bytes.Buffer
		compressor := gzip.NewWriter(&data)
		if _, err := compressor.Write([]byte(text)); errors.Join(err, compressor.Close()) != nil {
			t.Fatal("cannot compress")
		}
		b := newHistoryBench(t)
		b.stored = []corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "7"}, BinaryData: map[string][]byte{"history": data.Bytes()}}}
		b.see(2)
		if b.mustFlush(); b.writes != wantWrites {
			t.Errorf("%s is written %d times, want %d", text, b.writes, wantWrites)
		}
	}
}

func TestAHistoryOutlivesItsTargetByADay(t *testing.T) {
	b := newHistoryBench(t)
	b.see(2)
	b.mustFlush()
	var goneAt map[observed.Ref]time.Time
	for _, step := range []struct {
		hour int
		gone bool
		want int
	}{{0, true, 1}, {23, false, 1}, {24, true, 1}, {47, true, 1}, {48, true, 0}} {
		isGone := func(target observed.Ref) bool { return step.gone && target == b.target.Ref }
		if goneAt = b.sweep(t.Context(), isGone, goneAt, b.now.Add(time.Duration(step.hour)*time.Hour)); len(b.stored) != step.want {
			t.Errorf("after %d hours there are %d histories, want %d", step.hour, len(b.stored), step.want)
		}
	}
}
