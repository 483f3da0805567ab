package operate

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// oneArchive is that of whichever target is asked for.
type oneArchive struct {
	histories
	stored []byte
}

func (a oneArchive) LoadHistory(context.Context, observed.Ref) (store.StoredHistory, error) {
	return store.HistoryOf(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1"}, BinaryData: map[string][]byte{"history": a.stored}}), nil
}

func TestAQueryNarrowsTheArchiveAndTheLedger(t *testing.T) {
	at := func(minute int) time.Time { return start.Add(time.Duration(minute) * time.Minute) }
	s := newSite(chartAt("0"), "dev", "prod")
	s.deploy(chartAt("1"), "dev", "prod")
	s.deploy(chartAt("2"), "dev")
	s.facts.Members[1].Cluster = "moved"
	s.deploy(chartAt("3"), "dev", "prod")
	s.deploy(chartAt("4"), "dev")
	s.facts.Members[0].Through = false
	s.deploy(chartAt("5"), "dev")
	l := s.scope.Ledger
	l.History.Commands.Entries = []history.Entry{
		{Kind: history.Pause, Stamp: record.Stamp{At: at(0), Reason: "all"}}, {Kind: history.Pause, Stamp: record.Stamp{At: at(6), Reason: "dev"}, Applications: []string{"dev"}},
	}
	spare := l.History.Spare()
	stored, err := history.Join(&history.History{}, l.History, spare).Encode()
	if err != nil || len(spare) != 1 {
		t.Fatalf("%d are archived: %v", len(spare), err)
	}
	l.History = l.History.Without(spare)
	s.scope.StoredLedger = &store.Entry{Ledger: func() (*ledger.Ledger, error) { return l, nil }}

	for _, c := range []struct {
		named string
		query HistoryQuery
		want  string
	}{
		{"web", HistoryQuery{}, "#5 #4 #3 #2 #1 dev all +0"},
		{"web", HistoryQuery{Limit: 1}, "#5 dev +4"},
		{"web", HistoryQuery{Since: at(5), WithParts: true}, "#5 dev@dev #4 dev@dev #3 dev@dev prod@moved dev +0"},
		{"web", HistoryQuery{Since: at(60)}, "#5 +0"},
		{"web", HistoryQuery{Cluster: "prod"}, "#1 prod@prod all +0"},
		{"web", HistoryQuery{Cluster: "moved"}, "#3 prod@moved all +0"},
		{"web", HistoryQuery{Cluster: "none"}, "+0"},
		{"prod", HistoryQuery{}, "#3 prod@moved #1 prod@prod all +0"},
		{"prod", HistoryQuery{Limit: 1}, "#3 prod@moved all +1"},
		{"prod", HistoryQuery{Cluster: "dev"}, "+0"},
	} {
		report, err := (&Session{histories: oneArchive{stored: stored}}).History(t.Context(), new(s.scopeFor(c.named)), c.query)
		got := ""
		for _, r := range report.Rollouts {
			got += fmt.Sprint("#", r.ID, " ")
			for _, part := range r.Parts {
				got += part.Application + "@" + part.Cluster + " "
			}
		}
		for _, command := range report.Commands {
			got += command.Reason + " "
		}
		if got += fmt.Sprint("+", report.Older); err != nil || got != c.want {
			t.Errorf("%s with %+v: got %s, want %s: %v", c.named, c.query, got, c.want, err)
		}
	}
}

func TestWhoRolledBackStaysOnRecordAfterARetry(t *testing.T) {
	var r RolloutReport
	r.Entries = []history.Entry{
		{Kind: history.RollbackRequest, Stamp: record.Stamp{By: "ann"}, Applications: []string{"dev", "prod"}},
		{Kind: history.Rollback, Stamp: record.Stamp{By: "ann"}, Applications: []string{"dev"}},
	}
	for application, want := range map[string]string{"dev": "ann", "prod": ""} {
		if got := r.RollbackOf(history.Part{Application: application, Result: "Deployed"}).By; got != want {
			t.Errorf("%s was rolled back by %q, want %q", application, got, want)
		}
	}
}
