package operate

import (
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const awaitedCommit = "0123456789012345678901234567890123456789"

func TestWhichSourcesACommitMayReach(t *testing.T) {
	for _, c := range []struct {
		seenOn, url, branch string
		follows             []string
		want                bool
	}{
		{"main", "https://git/team/web", "refs/heads/main", nil, true},
		{"main", "git@Git:team/web.git", "main", nil, true},
		{"main", "ssh://git@git:22/team/web/", "", nil, true},
		{"HEAD", "https://git/team/web", "main", nil, true},
		{"HEAD", "https://git/team/web", "release", []string{"main", "HEAD"}, false},
		{"HEAD", "https://git/team/web", "abcdef0", nil, false},
		{"main", "https://git/team/web", "release", nil, false},
		{"main", "https://git/team/other", "main", nil, false},
	} {
		w := newWatcher(Wait{Revision: awaitedCommit, Follows: c.follows})
		w.carriers[""] = change.Source{RepoURL: "https://git/team/web.git", TargetRevision: c.seenOn}
		if got := w.mayTake(change.Source{RepoURL: c.url, TargetRevision: c.branch}); got != c.want {
			t.Errorf("%+v gives %t", c, got)
		}
	}
}

func awaitedWith(sources ...change.Source) *awaited {
	application := &observed.Application{Compared: true, Desired: change.Inputs{Sources: sources}}
	return &awaited{answered: answered{Member: decide.Member{Application: application}, answer: status.Answer{Name: "web"}}}
}

func TestOnlyItsOwnChartsRolloutEndsAWait(t *testing.T) {
	web, db := change.Source{Chart: "web", TargetRevision: "1.*", Revision: "1.2.0"}, change.Source{Chart: "db", Revision: "1.1.0"}
	for _, c := range []struct {
		a         *awaited
		rolledOut string
		want      standing
	}{{awaitedWith(web), "web", done}, {awaitedWith(web, db), "db", overtaken}, {awaitedWith(web, db), "web", done}} {
		h, w, now := &history.History{}, newWatcher(Wait{Revision: "1.1.0", Chart: "web"}), time.Now()
		key := change.Key{Part: change.ChartVersion, Origin: c.rolledOut, Revision: "1.1.0"}
		changes := []history.Claimed{{Key: key, Summary: "chart 1.0.0 -> 1.1.0", Class: "charts"}}
		m := history.Member{State: history.State{Name: "web", Known: true}, Pending: changes}
		history.Advance(h, history.Facts{Members: []history.Member{m}}, now)
		if got := w.standingWithRevision(c.a, waitFacts{history: h}); got == done {
			t.Error("it is done before its sync")
		}
		m.Pending, m.Synced, m.Through, m.Sync = nil, changes, true, history.Sync{ID: "1", Phase: history.Deployed, StartedAt: now}
		history.Advance(h, history.Facts{Members: []history.Member{m}}, now)
		if got := w.standingWithRevision(c.a, waitFacts{history: h}); got != c.want {
			t.Errorf("with %d charts and a rollout of %s it is %d, want %d", len(c.a.Desired.Sources), c.rolledOut, got, c.want)
		}
	}
}

func TestACommitThatDoesNotRenderFailsOnceArgoCDHasHadTimeToFindAFix(t *testing.T) {
	a, w := awaitedWith(change.Source{TargetRevision: "main"}), newWatcher(Wait{Revision: awaitedCommit})
	a.Compared, a.answer.Reported, a.answer.Reason = false, true, status.ComparisonFailed
	a.StatusText = status.Status{Version: status.Version, Reason: status.ComparisonFailed}.Encode()
	for _, c := range []struct {
		waited time.Duration
		want   standing
	}{{0, moving}, {3 * time.Minute, moving}, {4 * time.Minute, failed}} {
		facts := waitFacts{waited: c.waited}
		if a.standing = w.standingByStatus(a, facts); w.standingWithRevision(a, facts) != c.want {
			t.Errorf("after %s it is not %d", c.waited, c.want)
		}
	}
}
