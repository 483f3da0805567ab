package simulation_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// beginning is when every world starts.
var beginning = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// The actors of a transcript.
const (
	byPerson  = "person"
	byAgent   = "agent"
	byArgoCD  = "argocd"
	byCluster = "cluster"
	byStatus  = "status"
)

// transcript collects what happens in a run. The worlds of a site share one.
type transcript struct {
	// recording is false until someone wants to read the lines, since they cost time.
	recording bool
	lines     []string
	// scenario fails at each violation. A simulation has none, and reads violations instead.
	scenario   testing.TB
	violations []violation
	// reached counts the situations that a simulation is meant to get into. It may be nil.
	reached map[string]int
}

// violation is a broken promise. Those of one promise have the same format.
type violation struct{ format, text string }

func (t *transcript) add(now time.Time, actor, subject, text string) {
	elapsed := int(now.Sub(beginning).Seconds())
	t.lines = append(t.lines, fmt.Sprintf("%d:%02d\t%s\t%s\t%s", elapsed/60, elapsed%60, actor, subject, text))
}

// String has a row for each event: the minutes and seconds since the beginning, who acts, on what, and how.
func (t *transcript) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, line := range t.lines {
		fmt.Fprintln(table, line)
	}
	_ = table.Flush() // A Builder takes everything.
	return text.String()
}

func (t *transcript) reach(situation string) {
	if t.reached != nil {
		t.reached[situation]++
	}
}

func (t *transcript) violate(format string, args ...any) {
	t.violations = append(t.violations, violation{format, fmt.Sprintf(format, args...)})
	if t.scenario != nil {
		t.scenario.Errorf(format, args...)
	}
}

// reportTo makes a world that has been set up write to a transcript, which begins with its policy.
func (w *world) reportTo(log *transcript) {
	w.transcript, w.told = log, w.head
	if log.recording {
		rows := rowsOf(cmp.Or(w.rules, "no rules"))
		w.say(byPerson, w.ref().Name.Name, "applies %s", rows[0])
		for _, row := range rows[1:] {
			log.lines = append(log.lines, "\t\t\t  "+row)
		}
	}
}

// rowsOf breaks the text of a policy before each field, and before each further rule of a list.
func rowsOf(rules string) (rows []string) {
	depth, start := 0, 0
	for i, letter := range rules {
		switch {
		case letter == '[' || letter == '{':
			depth++
		case letter == ']' || letter == '}':
			depth--
		case letter == ',' && depth <= 1 && (depth == 0 || strings.HasPrefix(rules[i:], ", {")):
			rows, start = append(rows, strings.TrimSpace(rules[start:i])), i+1
		}
	}
	return append(rows, strings.TrimSpace(rules[start:]))
}

func (w *world) sayStart(a *application, intent record.Intent) {
	text := fmt.Sprintf("starts a %s", intent.Purpose)
	if !intent.Purpose.IsRepairOrPrune() && w.recording {
		text += fmt.Sprintf(" to %v", releaseOf(intent.Inputs))
	}
	if intent.DefersPruning {
		text += ", without pruning"
	}
	if intent.Summary != "" {
		text += " (" + intent.Summary + ")"
	}
	w.say(byAgent, a.Name.Name, "%s", text)
	w.reach("a " + string(intent.Purpose))
}

// sayStatus leaves out the waits that pass in a moment, and a status that reads as the last one did.
func (w *world) sayStatus(a *application, report status.Status) {
	passing := []status.Reason{status.Refreshing, status.ComparingRenders, status.InspectingCommit}
	if !w.recording || slices.Contains(passing, report.Reason) && !report.Overdue {
		return
	}
	text := strings.TrimSuffix(fmt.Sprintf("%s: %s", report.Reason, report.Message), ": ")
	for _, drifted := range report.Drift {
		text += fmt.Sprintf(" [drift of %s: %s]", drifted.Object, drifted.Action)
	}
	if text != a.saidStatus {
		a.saidStatus = text
		w.say(byStatus, a.Name.Name, "%s", text)
	}
}

// say adds a row to the transcript.
func (c *argo) say(actor, subject, format string, args ...any) {
	if c.recording {
		c.sayWhatIsPublished()
		c.transcript.add(c.now, actor, subject, fmt.Sprintf(format, args...))
	}
}

// sayWhatIsPublished adds the edits of head since the last row, so that a scenario can make them directly.
func (c *argo) sayWhatIsPublished() {
	if !c.recording || c.told == c.head {
		return
	}
	was, is := c.told, c.head
	c.told = is
	say := func(format string, args ...any) { c.say(byPerson, c.set.Name.Name, format, args...) }
	if is.chart > was.chart {
		say("publishes chart %d%s", is.chart, c.flawsOf(is.chart))
	} else if is.chart < was.chart {
		say("goes back to chart %d", is.chart)
	}
	for commit := was.commit + 1; commit <= is.commit; commit++ {
		say("pushes commit %d, which changes %s", commit, c.commits[commit].since(c.commits[commit-1]))
	}
	if is.image != was.image {
		say("sets the inline image to %d", is.image)
	}
	if is.message != was.message {
		say("sets the inline message to %d", is.message)
	}
}

func (c *argo) flawsOf(chart int) (text string) {
	if names := c.charts[chart].describe(); names != "" {
		text += " with the claims " + names
	}
	if c.empty[chart] {
		text += ", which renders nothing"
	}
	if c.broken[chart] {
		text += ", whose sync fails"
	}
	for _, a := range c.apps {
		if a.refusesChart == chart {
			text += ", whose sync fails in " + a.Name.Name
		}
	}
	if c.sick[chart] {
		text += ", which turns Degraded"
	}
	if stall := c.stalls[chart]; stall != "" {
		text += ", whose sync waits for " + string(stall)
	}
	return text
}

func TestATranscriptTellsWhatEachHasDone(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "approval: true"), "dev", "prod")
	log := &transcript{recording: true, scenario: t}
	w.reportTo(log)
	w.bump("dev")
	w.settle()
	w.broken[2] = true
	w.approve()
	w.settle()
	const want = `
0:00  person   web   applies agentStarts: true
                       classes: [{name: charts, changes: [create, chart_version], onMixed: hold, waves: [{name: dev, matchLabels: {env: dev}, }, {name: staging, matchLabels: {env: staging}}, {name: prod, matchLabels: {env: prod}, approval: true}]}]
0:00  person   web   publishes chart 2
0:04  agent    dev   starts a rollout to chart 2 (chart 1 -> 2)
0:04  status   dev   Syncing
0:04  status   prod  EarlierWave: waits for wave dev: dev has not deployed chart 1 -> 2
0:05  status   prod  EarlierWave: waits for wave dev: dev is syncing
0:06  argocd   dev   the sync to chart 2 succeeds
0:06  cluster  dev   turns Healthy
0:06  status   dev   AwaitingHealth: synced; taking a snapshot of what was deployed
0:06  status   prod  AwaitingApproval: run: argosync approve argocd/web --wave prod
0:07  status   dev   UpToDate
1:00  person   web   argosync approve --wave prod
1:02  agent    prod  starts a rollout to chart 2 (chart 1 -> 2)
1:02  status   prod  Syncing
1:04  argocd   prod  the operation fails: the hook failed
1:04  status   prod  SyncFailed: the sync of chart 1 -> 2 failed: the hook failed; push a fix, or run: argosync retry argocd/prod, or argosync rollback argocd/prod
`
	if got := "\n" + log.String(); got != want {
		t.Errorf("got:%s\nwant:%s", got, want)
	}
}
