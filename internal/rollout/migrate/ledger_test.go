package migrate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/migrate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var start = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

func inputsOf(version, commit, values string) change.Inputs {
	return change.Inputs{Sources: []change.Source{
		{RepoURL: "https://charts", Chart: "web", Revision: version, Inline: `{"helm":{"valuesObject":{` + values + `}}}`},
		{RepoURL: "https://git/config", Ref: "values", Revision: strings.Repeat(commit, 40)},
	}}
}

func memberOf(name string, runs, wants change.Inputs) migrate.Member {
	application := &observed.Application{Meta: observed.Meta{Name: observed.Name{Name: name}}, Compared: true, Desired: wants}
	return migrate.Member{Application: application, Record: &record.Record{Syncs: record.Syncs{Baseline: &runs}}}
}

// version1 has one open rollout, which the Application "dev" waits for.
func version1(t *testing.T, summary string) *history.History {
	t.Helper()
	r := &history.Rollout{Account: history.Account{ID: 1, Class: "all", Changes: []string{summary}, Outcome: history.UnderWay, StartedAt: start}}
	if err := r.Stages.UnmarshalText([]byte("w")); err != nil {
		t.Fatal(err)
	}
	return &history.History{Version: 1, Since: start, LastID: 1, Applications: []history.Application{{Name: "dev"}}, Rollouts: []*history.Rollout{r}}
}

func TestARolloutWithoutAKeyStaysOneRollout(t *testing.T) {
	const values = `"image":{"tag":"aaaaaaa"},"message":"a"`
	runs := inputsOf("1", "a", values)
	for summary, wants := range map[string]change.Inputs{
		"chart 0 -> 2":                          inputsOf("2", "a", values),
		"chart 1 -> 1.4.0-m":                    inputsOf("1.4.0-main."+strings.Repeat("a", 40), "a", values),
		"values 1111111 -> bbbbbbb in dev.yaml": inputsOf("1", "b", values),
		"image aaaaaaa -> bbbbbbb":              inputsOf("1", "a", `"image":{"tag":"bbbbbbb"},"message":"a"`),
		"image 1111111 -> bbbbbbb in dev.yaml":  inputsOf("1", "b", values),
		"values (message)":                      inputsOf("1", "a", `"image":{"tag":"aaaaaaa"},"message":"b"`),
	} {
		h := migrate.FirstLedger(version1(t, summary), []migrate.Member{memberOf("dev", runs, wants)}, &policy.Policy{}).History
		c := change.Diff(runs, wants, rule.DefaultImageKeys)[0]
		dev := history.Member{State: history.State{Name: "dev", Known: true}, Pending: []history.Claimed{{Key: c.Key(), Summary: c.Summary, Class: "all"}}}
		if history.Advance(h, history.Facts{Members: []history.Member{dev}}, start); len(h.Rollouts) != 1 || h.Rollouts[0].Key != c.Key() || !h.Rollouts[0].IsOpen() {
			t.Errorf("%s gives %d rollouts, the first with the key %+v, want %+v", summary, len(h.Rollouts), h.Rollouts[0].Key, c.Key())
		}
	}
}

func TestANewerChangeSupersedesARolloutWithoutAKey(t *testing.T) {
	runs, wants := inputsOf("1", "a", ""), inputsOf("3", "a", "")
	h := migrate.FirstLedger(version1(t, "chart 1 -> 2"), []migrate.Member{memberOf("dev", runs, wants)}, &policy.Policy{}).History
	dev := history.Member{State: history.State{Name: "dev", Known: true}, Pending: []history.Claimed{{Key: change.Diff(runs, wants, nil)[0].Key(), Class: "all"}}}
	history.Advance(h, history.Facts{Members: []history.Member{dev}}, start)
	if old := h.Rollouts[0]; !old.Key.Brings("web", "2") || old.Outcome != history.Superseded || old.SupersededBy != 2 {
		t.Errorf("the earlier rollout is %+v", old.Account)
	}
}

func TestWhatWasToldWithoutAKeyIsNoNews(t *testing.T) {
	const deletion = "deletion of PersistentVolumeClaim web/data"
	runs, wants := inputsOf("1", "a", `"a":1`), inputsOf("1", "b", `"a":2`)
	members := []migrate.Member{memberOf("dev", runs, wants), memberOf("prod", runs, wants)}
	members[0].Record.Releasable = &record.Releasable{Deletion: &record.Deletion{Summary: deletion}}
	told := map[string]string{" to commit bbbbbbb": "dev", " to values (a)": "dev", " to " + deletion: "dev"}
	h := migrate.FirstLedger(&history.History{Version: 1, HeldTold: told}, members, &policy.Policy{}).History

	held := []history.Claimed{{Summary: deletion}}
	for _, c := range change.Diff(runs, wants, rule.DefaultImageKeys) {
		held = append(held, history.Claimed{Key: c.Key(), Summary: c.Summary, From: c.From()})
	}
	facts := history.Facts{Members: []history.Member{{State: history.State{Name: "dev"}, Held: held}, {State: history.State{Name: "prod", Known: true}, Held: held}}}
	history.Advance(h, facts, start)
	facts.Members[0].Known = true
	if history.Advance(h, facts, start); len(h.Notices) != 0 {
		t.Fatalf("people are told again: %+v", h.Notices)
	}
	facts.Members[1].Held = []history.Claimed{{Key: change.Key{Part: change.Inline, Edit: "b"}, Summary: "values (b)"}}
	if history.Advance(h, facts, start); len(h.Notices) != 1 {
		t.Errorf("another change has the notices %+v", h.Notices)
	}
}

func TestALedgerThatIsLostGoesOnWithTheArchivesIDs(t *testing.T) {
	archive := version1(t, "chart 1 -> 2")
	archive.Version, archive.LastID = history.Version, 7
	for archive, want := range map[*history.History]string{nil: "0 0", archive: "7 0"} {
		if h := migrate.FirstLedger(archive, nil, &policy.Policy{}).History; fmt.Sprint(h.LastID, len(h.Rollouts)) != want {
			t.Errorf("the last ID and the count of rollouts are %d %d, want %s", h.LastID, len(h.Rollouts), want)
		}
	}
}
