package simulation_test

import (
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
)

// inWaves is a policy that ships charts to dev and then to prod. It takes more settings for the class and for each wave.
func inWaves(class, dev, prod string) string {
	lines := []string{"classes:", "  - name: charts", "    changes: [create, chart_version]"}
	if class != "" {
		lines = append(lines, "    "+strings.ReplaceAll(class, "\n", "\n    "))
	}
	return strings.Join(append(lines, "    waves:",
		"      - {"+joinFields("name: dev, matchLabels: {env: dev}", dev)+"}",
		"      - {"+joinFields("name: prod, matchLabels: {env: prod}", prod)+"}",
	), "\n") + "\n"
}

var plainWaves = inWaves("", "", "")

func (s *stage) give(verb record.Verb, name string) { s.then(func() { s.tell(name, verb) }) }

func (s *stage) giveRelease() { s.then(func() { s.release(record.ReleaseOptions{}) }) }

func (s *stage) giveApproval() { s.then(func() { s.approve() }) }

var stories = []story{
	{
		name: "waves", heading: "A new chart goes to dev, and to prod once dev is Healthy.",
		policy: plainWaves, play: (*stage).publishChart,
	},
	{
		name: "soak", heading: "Prod waits until dev has been Healthy for two minutes.",
		policy: inWaves("", "soak: 2m", ""),
		play: func(s *stage) {
			s.publishChart()
			s.after(2 * time.Minute)
		},
	},
	{
		name: "approval", heading: "Prod waits for a person. The approval covers that chart, and not the next.",
		policy: inWaves("", "", "approval: true"),
		play: func(s *stage) {
			s.publishChart()
			s.giveApproval()
			s.publishChart()
		},
	},
	{
		name: "held-values", heading: "No class covers values, so a commit is held. A sync in Argo CD ships it to one Application.",
		policy: plainWaves,
		play: func(s *stage) {
			s.pushCommit(newSetting)
			s.then(func() { s.syncByHand(s.app("web-dev")) })
		},
	},
	{
		name: "mixed-change", heading: "A chart would take held values along, so it is held with them until commit 3 reverts them.",
		policy: inWaves("onMixed: hold", "", ""),
		play: func(s *stage) {
			s.pushCommit(newSetting)
			s.publishChart()
			s.pushCommit(func(v *values) { v.setting-- })
		},
	},
	{
		name: "split", heading: "A chart ships with the values that are deployed, and the new values stay held.",
		policy: inWaves("onMixed: split", "", ""),
		play: func(s *stage) {
			s.pushCommit(newSetting)
			s.publishChart()
		},
	},
	{
		name: "release", heading: "A release sends held values through the waves.",
		policy: plainWaves,
		play: func(s *stage) {
			s.pushCommit(newSetting)
			s.giveRelease()
		},
	},
	{
		name: "void-release", heading: "A release covers what the person saw. Other values arrive before it reaches prod,\nso prod gets neither until the next release.",
		policy: inWaves("", "soak: 1m", ""),
		play: func(s *stage) {
			s.pushCommit(newSetting)
			s.giveRelease()
			s.pushCommit(newSetting)
			s.after(time.Minute)
			s.giveRelease()
			s.after(time.Minute)
		},
	},
	{
		name: "inert-commit", heading: "A commit that changes nothing for these Applications is neither synced nor held, and keeps no chart back.",
		policy: inWaves("onMixed: hold", "", ""),
		play: func(s *stage) {
			s.pushCommit(unrelated)
			s.publishChart()
		},
	},
	{
		name: "secret-only-commit", heading: "Argo CD masks a Secret's values, so this commit seems to render the same. It is held all the same.",
		policy: plainWaves,
		play: func(s *stage) {
			s.pushCommit(func(v *values) { v.password++ })
			s.giveRelease()
		},
	},
	{
		name: "inspected-commit", heading: "The agent reads each commit. One that only changes an image tag ships, and one that changes a setting is held.",
		policy:  strings.Replace(inWaves("inspectCommits: true", "", ""), "chart_version", "chart_version, image", 1),
		prepare: func(s *stage) { s.layout = valueFiles },
		play: func(s *stage) {
			s.pushCommit(func(v *values) { v.tag++ })
			s.pushCommit(newSetting)
		},
	},
	{
		name: "failure-and-fix", heading: "A chart that turns Degraded in dev never reaches prod. The next chart ends the halt.",
		policy: inWaves("degradedGrace: 10s", "", ""),
		play: func(s *stage) {
			s.sick[2] = true
			s.publishChart()
			s.publishChart()
		},
	},
	{
		name: "resume", heading: "A failed sync is not tried again until a person says so.",
		policy: plainWaves,
		play: func(s *stage) {
			s.app("web-dev").refusesChart = 2
			s.publishChart()
			s.say(byPerson, "web-dev", "mends what made the hook fail")
			s.app("web-dev").refusesChart = 0
			s.give(record.Resume, "web-dev")
		},
	},
	{
		name: "rollback", heading: "A person rolls the set back. That chart stays out, and the next one ships as usual.",
		policy: plainWaves,
		play: func(s *stage) {
			s.publishChart()
			s.give(record.RollBack, wholeTarget)
			s.publishChart()
		},
	},
	{
		name: "automatic-rollback", heading: "A chart fails in prod, and its class rolls back each Application that has it.",
		policy: inWaves("onFailure: rollback", "", ""),
		play: func(s *stage) {
			s.app("web-prod").refusesChart = 2
			s.publishChart()
		},
	},
	{
		name: "check", heading: "Dev must pass a check of its metrics. Chart 2 does, and chart 3 does not.\n\"its own word\" stands for the reading.",
		policy: inWaves("", "checks: [errors]", "") + `checks:
  - {name: errors, endpoint: metrics, prometheus: {query: ratio, max: 0.01}, delay: 5s, interval: 5s, passes: 2}`,
		play: func(s *stage) {
			s.reads = readsAs(check.Bad, "web-dev", 3)
			s.publishChart()
			s.publishChart()
		},
	},
	{
		name: "max-update", heading: "Prod is updated one Application at a time.",
		policy: inWaves("", "", `maxUpdate: "1"`), applications: []string{"web-dev", "web-prod1", "web-prod2"},
		play: (*stage).publishChart,
	},
	{
		name: "max-failures", heading: "Dev tolerates one failure, so the rollout leaves that Application behind.",
		policy: inWaves("", `maxFailures: "1"`, ""), applications: []string{"web-dev1", "web-dev2", "web-prod"},
		play: func(s *stage) {
			s.app("web-dev2").refusesChart = 2
			s.publishChart()
		},
	},
	{
		name: "skip", heading: "One Application halts the rollout, and a person lets it go on without that one.",
		policy: plainWaves, applications: []string{"web-dev1", "web-dev2", "web-prod"},
		play: func(s *stage) {
			s.app("web-dev2").refusesChart = 2
			s.publishChart()
			s.give(record.Skip, "web-dev2")
		},
	},
	{
		name: "pause", heading: "Nothing ships in a pause, and what has arrived meanwhile ships after it.",
		policy: plainWaves,
		play: func(s *stage) {
			s.then(func() { s.pause(wholeTarget, 0) })
			s.publishChart()
			s.give(record.Resume, wholeTarget)
		},
	},
	{
		name: "freeze", heading: "A freeze covers prod, which takes the chart when the freeze ends.",
		policy: plainWaves + `freezes:
  - {name: launch, waves: [prod], from: "2026-01-01T00:00:00Z", until: "2026-01-01T00:02:00Z", reason: Launch day}`,
		play: func(s *stage) {
			s.publishChart()
			s.after(2 * time.Minute)
		},
	},
	{
		name: "sync-window", heading: "The agent starts no sync while a sync window of the project denies it.",
		policy: plainWaves,
		play: func(s *stage) {
			project := document.Document{}
			project.Append(map[string]any{"kind": "deny", "schedule": "0 0 * * *", "duration": "2m", "applications": []any{"*"}}, "spec", "syncWindows")
			s.say(byPerson, "web", "gives the project a window that denies syncs until 2:00")
			s.windows = window.Of(project)
			s.publishChart()
			s.after(2 * time.Minute)
		},
	},
	{
		name: "timeout", heading: "A sync hangs in a hook. The agent ends it after a minute, and the rollout halts.",
		policy: plainWaves + "terminations:\n  - {name: slow, timeout: 1m}",
		play: func(s *stage) {
			s.stalls[2] = hangingHook
			s.publishChart()
			s.after(time.Minute)
		},
	},
	{
		name: "supersede", heading: "A sync hangs, and the agent ends it as soon as there is a newer chart.",
		policy: plainWaves + "terminations:\n  - {name: newer, supersede: true}",
		play: func(s *stage) {
			s.stalls[2] = hangingHook
			s.publishChart()
			s.publishChart()
		},
	},
	{
		name: "requirement", heading: "Each Application of web requires that of db in its environment, so web-prod waits for the approval of db-prod.",
		policy:  plainWaves + "dependencies:\n  - {name: database, requires: [{applicationSet: db}], sameLabels: [env]}",
		prepare: func(s *stage) { s.addSet(s.t, s.site, "db", inWaves("", "", "approval: true"), "db-dev", "db-prod") },
		play: func(s *stage) {
			db := s.site.worlds[1]
			s.then(func() { db.head.chart, s.head.chart = 2, 2 })
			s.then(func() { db.approve() })
		},
	},
	{
		name: "guard", heading: "A chart would delete a volume, so a guard holds it. A release covers only the deletions that the person saw,\nso prod needs one of its own.",
		policy: plainWaves + guardedPruning, prepare: func(s *stage) { s.charts = map[int]claimSet{1: {"data": false}} },
		play: func(s *stage) {
			s.say(byPerson, "web", "takes the PersistentVolumeClaim data out of the chart")
			s.publishChart()
			s.giveRelease()
			s.giveRelease()
		},
	},
	{
		name: "deferred-prune", heading: "A rollback would delete the volumes that chart 2 has brought. It goes ahead without pruning,\nthe unguarded one is pruned afterwards, and the guarded one stays until a person releases it.",
		policy: plainWaves + guardedPruning, applications: []string{"web-dev"},
		prepare: func(s *stage) { s.charts = map[int]claimSet{1: nil, 2: {"data": false, "scratch": false}} },
		play: func(s *stage) {
			s.publishChart()
			s.give(record.RollBack, "web-dev")
			s.giveRelease()
		},
	},
	{
		name: "drift-repair", heading: "An edit in the cluster is put back to what was deployed. The held values do not ship with the repair.",
		policy: plainWaves + "drift: {name: heal, mode: correct}",
		play: func(s *stage) {
			s.pushCommit(newSetting)
			s.then(func() { s.editByHand(s.app("web-prod")) })
		},
	},
	{
		name: "finish", heading: "Chart 3 arrives while chart 2 soaks. Dev finishes that soak first, so prod gets chart 2 and then chart 3.",
		policy: inWaves("onNewer: finish", "soak: 1m", ""),
		play: func(s *stage) {
			s.publishChart()
			s.publishChart()
			s.after(2 * time.Minute)
		},
	},
	{
		name: "restart", heading: "The agent restarts during a soak. The soak ends when it would have, and nothing is synced twice.",
		policy: inWaves("", "soak: 1m", ""),
		play: func(s *stage) {
			s.publishChart()
			s.then(s.restart)
			s.after(30 * time.Second)
		},
	},
	{
		name: "lost-record", heading: "The agent loses its record of prod, learns from Argo CD's history what runs, and starts nothing until a person resumes. The held values stay held.",
		policy: inWaves("onMixed: split", "", ""),
		play: func(s *stage) {
			s.pushCommit(newSetting)
			s.loseRecord(s.app("web-prod"))
			s.then(s.restart)
			s.publishChart()
			s.then(func() { s.resume(wholeTarget) })
		},
	},
	{
		name: "recreated-application", heading: "Prod is deleted while a chart waits for approval. Being made again does not get it past that approval.",
		policy: inWaves("", "", "approval: true"),
		play: func(s *stage) {
			s.publishChart()
			s.then(func() { s.recreate(s.app("web-prod")) })
			s.giveApproval()
		},
	},
	{
		name: "auto-sync", heading: "Argo CD's auto-sync starts the syncs. The agent only reports, and ends one that hangs.",
		policy: "agentStarts: false\nterminations:\n  - {name: slow, timeout: 1m}", applications: []string{"web-dev"},
		prepare: func(s *stage) { s.set.Automatic, s.app("web-dev").AutoSync = true, true },
		play: func(s *stage) {
			s.publishChart()
			s.stalls[3] = hangingHook
			s.publishChart()
			s.after(time.Minute)
		},
	},
	{
		name: "removal", heading: "A renamed Application takes over its objects. One that is no longer generated goes with its own, after a grace.",
		policy: "agentRemoves: true\nclasses:\n  - {name: all, changes: [any], removalGrace: 2m}", prepare: func(s *stage) { s.useGenerator() },
		play: func(s *stage) {
			renamed := entry{"shop-prod", "prod", "web-prod"}
			s.then(func() { s.generate([]entry{{"web-dev", "dev", "web-dev"}, renamed}); s.generator.isDue = true })
			s.after(2 * time.Minute)
			s.then(func() { s.generate([]entry{renamed}) })
			s.after(time.Minute)
			s.after(2 * time.Minute)
		},
	},
	{
		name: "no-account", heading: "The agent has no Argo CD account. Charts still ship in waves, and a commit is held only if it changes a file that is read.",
		policy: plainWaves, prepare: func(s *stage) { s.offline = true },
		play: func(s *stage) {
			s.publishChart()
			s.pushCommit(unrelated)
			s.pushCommit(newSetting)
		},
	},
}

const guardedPruning = `prune: true
guards:
  - {name: data, hold: [{kind: PersistentVolumeClaim, name: "data*", actions: [delete]}]}`
