package formats

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/migrate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const heldCommit = "441e339519702e7a50bf646f366e8ff5aa7818e8"

func written(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile("testdata/written/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// writtenMember has a written record, and wants the chart 1.1.0 and the held commit, as each did then.
func writtenMember(t *testing.T, name string, p *policy.Policy) migrate.Member {
	t.Helper()
	stored, err := record.Decode[record.Record](string(written(t, "record-v2-"+name)))
	if err != nil {
		t.Fatal(err)
	}
	a := &observed.Application{Meta: observed.Meta{Name: observed.Name{Name: "web-" + name}}, Compared: true, Desired: *stored.Baseline}
	a.Desired.Sources = []change.Source{a.Desired.Sources[0], a.Desired.Sources[1]}
	a.Desired.Sources[0].Revision, a.Desired.Sources[1].Revision = "1.1.0", heldCommit
	return migrate.Member{Application: a, Record: new(migrate.Record(migrate.WithKeys(stored), a, p))}
}

func TestAWrittenHistoryBecomesALedger(t *testing.T) {
	p := &policy.Policy{AgentStarts: true, Classes: []rule.RolloutClass{{Meta: rule.Meta{Name: "charts"}, Changes: []rule.Change{rule.ChangeChartVersion}}}}
	chart := change.Key{Part: change.ChartVersion, Origin: "web", Revision: "1.1.0"}
	commit := change.Key{Part: change.Commit, Origin: "web", Revision: heldCommit}
	for name, c := range map[string]struct {
		waves    string
		keys     []change.Key
		verdicts string
	}{
		"failed":   {"dev", []change.Key{change.CreateKey, chart}, ""}, // Its record has the failure, for the first pass to enter.
		"released": {"dev prod", []change.Key{change.CreateKey, chart, commit}, ""},
		"undone":   {"dev", []change.Key{change.CreateKey, chart}, "[web@1.1.0] was rolled back by admin at 2027-01-01 08:45:38 UTC in web-undone-dev"},
	} {
		t.Run(name, func(t *testing.T) {
			archive, err := history.Decode(compressed(t, written(t, "history-v1-"+name)))
			if err != nil {
				t.Fatal(err)
			}
			var members []migrate.Member
			var facts history.Facts
			for wave := range strings.FieldsSeq(c.waves) {
				m := writtenMember(t, name+"-"+wave, p)
				held := []history.Claimed{{Key: commit, Summary: "values 755c5f2 -> 441e339", From: "755c5f21101dccf9e6c8a68e4953ac0a6cd0cb1a"}}
				members, facts.Members = append(members, m), append(facts.Members, history.Member{State: history.State{Name: m.Name.Name, Known: true}, Held: held})
			}
			before := document.Digest(archive)
			l := migrate.FirstLedger(archive, members, p)
			if document.Digest(archive) != before {
				t.Error("the archive was edited")
			}

			verdicts := ""
			for _, v := range l.Verdicts {
				verdicts += fmt.Sprint(v.Marks, " ", v.Describe(v.Causes[0]))
			}
			if verdicts != c.verdicts {
				t.Errorf("the verdicts are %q, want %q", verdicts, c.verdicts)
			}

			var keys []change.Key
			rest := l.History.Clone()
			for _, r := range rest.Rollouts {
				keys, r.Key = append(keys, r.Key), change.Key{}
			}
			for i := range rest.Applications {
				rest.Applications[i].Cluster = strings.TrimPrefix(rest.Applications[i].Cluster, "https://kubernetes.default.svc")
			}
			if rest.Version, rest.HeldTold = archive.Version, archive.HeldTold; !reflect.DeepEqual(keys, c.keys) || document.Digest(rest) != before {
				t.Errorf("it has the keys %+v, want %+v and no other difference: %v", keys, c.keys, document.Plain(rest))
			}
			if joined := history.Join(archive, l.History, l.History.Rollouts); len(joined.Rollouts) != len(archive.Rollouts) {
				t.Errorf("people read %d rollouts, want %d", len(joined.Rollouts), len(archive.Rollouts))
			}

			history.Advance(l.History, facts, archive.UpdatedAt)
			for _, n := range l.History.Notices[len(archive.Notices):] {
				if n.Event == "held" {
					t.Errorf("people are told again: %+v", n)
				}
			}
		})
	}
}
