package simulation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// role is a target's place in a site.
type role int

const (
	asSet role = iota
	asRequiredSet
	asStandalone
)

// starter says who starts the syncs of a target. Its text begins the policy.
type starter string

const (
	agentStarts   starter = "agentStarts: true"
	agentObserves starter = "agentStarts: true, observe: true"
	autoSyncs     starter = "agentStarts: false"
	// ungoverned has auto-sync and no policy.
	ungoverned starter = ""
)

// automatic says which changes some class ships without a person.
type automatic struct {
	// image and message are inline, tag and settings are in Git, and spec is the sync options and the destination.
	image, message, tag, settings, spec, render bool
}

// config is what a seed has drawn for one target.
type config struct {
	role    role
	starter starter
	layout  layout
	ships   automatic
	// fields are those of the policy, but for the requirements.
	fields   []string
	requires []string
	// removed is a field that a move has taken out.
	removed string
	// approval is that of the wave prod.
	approval, finishes, tolerates, checks, guarded bool
	// ownRequirement names the Application of its own set that web-prod2 requires, if any.
	ownRequirement string
}

const (
	syncTimeout   = 40 * time.Second
	objectTimeout = 10 * time.Second
)

// approvedByRule are the charts that an approval rule lists, where there is one.
var approvedByRule = []int{2, 4}

func oneIn(r *rand.Rand, n int) bool { return r.IntN(n) == 0 }

// sometimes returns the text once in n times, and otherwise nothing.
func sometimes(r *rand.Rand, n int, text string) string {
	if oneIn(r, n) {
		return text
	}
	return ""
}

func joinFields(fields ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return field == "" }), ", ")
}

func drawConfig(r *rand.Rand, role role) config {
	c := config{role: role, starter: agentStarts, guarded: oneIn(r, 3), ownRequirement: sometimes(r, 4, "web-dev")}
	if oneIn(r, 4) {
		c.ownRequirement = "web-prod1"
	}
	if oneIn(r, 5) {
		c.starter = seeded.Pick(r, autoSyncs, autoSyncs, agentObserves)
	}
	if role != asSet && oneIn(r, 5) {
		c.starter = ungoverned
	}
	c.drawClasses(r)
	if c.guarded {
		c.fields = append(c.fields, guardsData)
	}
	if c.guarded || oneIn(r, 2) {
		c.fields = append(c.fields, "prune: true", sometimes(r, 6, "allowEmpty: true"))
	}
	terminations := joinFields(
		sometimes(r, 3, "{name: newer, supersede: true}"),
		sometimes(r, 3, fmt.Sprintf("{name: slow, timeout: %s}", syncTimeout)),
		sometimes(r, 3, fmt.Sprintf("{name: stuck, resources: [{kind: %s, status: %s, timeout: %s}]}",
			seeded.Pick(r, "Job", "Pod", "ConfigMap", `"*"`), seeded.Pick(r, "Progressing", "Degraded", "Degraded", "Suspended", "Missing"), objectTimeout)),
	)
	if terminations != "" {
		c.fields = append(c.fields, "terminations: ["+terminations+"]")
	}
	if oneIn(r, 2) {
		c.fields = append(c.fields, fmt.Sprintf("drift: {%s}", joinFields("name: drift", "mode: "+seeded.Pick(r, "correct", "correct", "correct", "warn"), sometimes(r, 8, "exclude: [{kind: Secret}]"))))
	}
	if oneIn(r, 8) {
		from := beginning.Add(time.Duration(r.IntN(120)) * time.Second)
		c.fields = append(c.fields, fmt.Sprintf("freezes: [{name: holidays, from: %q, until: %q}]", from.Format(time.RFC3339), from.Add(2*time.Minute).Format(time.RFC3339)))
	}
	return c
}

// drawWaves returns the fields that the classes share.
func (c *config) drawWaves(r *rand.Rand) string {
	if c.role == asStandalone || oneIn(r, 10) {
		return ""
	}
	c.approval, c.tolerates, c.checks = oneIn(r, 4), oneIn(r, 6), oneIn(r, 8)
	dev, prod := []string{"name: dev, matchLabels: {env: dev}", sometimes(r, 4, "soak: 5s")}, []string{"name: prod, matchLabels: {env: prod}", sometimes(r, 3, `maxUpdate: "1"`)}
	if c.tolerates {
		dev = append(dev, `maxFailures: "1"`)
	}
	if c.checks {
		dev, c.fields = append(dev, checked), append(c.fields, checkWith(ratioCheck+", interval: 2s, passes: 2, delay: 0s"))
	}
	if c.approval {
		prod = append(prod, "approval: true")
		c.fields = append(c.fields, sometimes(r, 2, fmt.Sprintf(`approvals: [{name: reviewed, wave: prod, revisions: ["%d.0.0", "%d.0.0"]}]`, approvedByRule[0], approvedByRule[1])))
	}
	// Only a move puts an Application into this wave.
	closed := sometimes(r, 2, `{name: closed, matchLabels: {closed: "yes"}, maxUpdate: "0"}`)
	waves := joinFields("{"+joinFields(dev...)+"}", "{"+joinFields(prod...)+"}", closed)
	return joinFields(sometimes(r, 5, "groupBy: [addon]"), "waves: ["+waves+"]")
}

func (c *config) drawClasses(r *rand.Rand) {
	waves := c.drawWaves(r)
	shared := joinFields("degradedGrace: "+seeded.Pick(r, "0s", "3s", "30s"), sometimes(r, 3, "onFailure: rollback"), waves)
	c.finishes = waves != "" && oneIn(r, 4)
	var classes []string
	add := func(name, changes string, fields ...string) {
		onMixed := "onMixed: " + seeded.Pick(r, "split", "split", "hold")
		classes = append(classes, "{"+joinFields("name: "+name, "changes: ["+changes+"]", onMixed, joinFields(fields...), shared)+"}")
	}
	kind := r.IntN(10)
	inspects := kind >= 7
	finish := ""
	if c.finishes {
		finish = "onNewer: finish"
	}
	switch kind {
	case 0, 1:
		add("charts", "create, chart_version", finish)
	case 2:
		add("charts", "create, chart_version", finish)
		add("images", "image")
		add("values", "values", "sync: manual")
		c.ships = automatic{image: true}
	case 3:
		add("most", "create, chart_version, image, render", finish)
		c.ships = automatic{image: true, render: true}
	case 4:
		add("charts", "create, chart_version")
		add("values", "values", finish)
		c.ships = automatic{image: true, message: true, tag: true, settings: true}
	case 5, 6:
		add("all", "any", finish)
		c.ships = automatic{image: true, message: true, tag: true, settings: true, spec: true}
	case 7:
		add("most", "create, chart_version, image", "inspectCommits: true", finish)
		c.ships = automatic{image: true, tag: true}
	case 8:
		add("charts", "create, chart_version", finish)
		add("images", "image", "inspectCommits: true", finish)
		c.ships = automatic{image: true, tag: true}
	default:
		add("charts", "create, chart_version", finish)
		add("tags", "", "paths: [web/image.yaml]", sometimes(r, 2, finish))
		c.ships = automatic{tag: true}
	}
	if inspects {
		c.layout = seeded.Pick(r, valueFiles, chartInGit, chartInGit)
	}
	c.fields = append(c.fields, "classes: ["+joinFields(classes...)+"]")
}

// configure sets a world up by its config, and draws the traits of its Argo CD and its charts.
func (t *target) configure() {
	r := t.random
	t.layout, t.hasWholeVersions, t.charts = t.config.layout, t.config.approval, map[int]claimSet{1: nil}
	if t.config.guarded {
		t.charts[1] = claimSet{"data001": false}
	}
	t.hasSecretHook, t.separatesPinnedRefs, t.saysMissing = oneIn(r, 5), oneIn(r, 4), oneIn(r, 8)
	t.tooLarge = oneIn(r, 20)
	t.skew = seeded.Pick(r, 0, 0, 0, 2*time.Second, -2*time.Second)
	if oneIn(r, 4) {
		t.misreports = func() bool { return oneIn(r, 3) }
	}
	hasCRD, reusesRenders, createsNamespace := oneIn(r, 8), oneIn(r, 8), oneIn(r, 2)
	metadata := seeded.Pick(r, nil, document.Document{"labels": map[string]any{"team": "web"}})
	ignored := seeded.Pick(r, nil, nil, ignoredFields)
	for _, a := range t.apps {
		a.HasCRD, a.ReusesRenders = hasCRD, reusesRenders
		if createsNamespace {
			t.setOptions(a, []string{change.CreateNamespace, change.RespectIgnored}, metadata, ignored)
		}
		t.ranWith[a] = t.specOf(a)
	}
	t.applyPolicy()
	t.followStarter()
}

func (t *target) applyPolicy() {
	c := t.config
	if c.starter == ungoverned {
		t.policy, t.digest, t.rules = nil, "", ""
		return
	}
	var dependencies []string
	if len(c.requires) > 0 {
		dependencies = append(dependencies, "{name: backends, requires: ["+joinFields(c.requires...)+"], sameLabels: [env]}")
	}
	if c.ownRequirement != "" && t.byName["web-prod2"] != nil {
		dependencies = append(dependencies, "{name: order, application: {matchLabels: {name: web-prod2}}, requires: [{matchLabels: {name: "+c.ownRequirement+"}}]}")
	}
	fields := joinFields(c.fields...)
	if len(dependencies) > 0 {
		fields += ", dependencies: [" + joinFields(dependencies...) + "]"
	}
	t.starter = string(c.starter)
	t.setPolicy(fields)
	t.storeSet()
	t.news++
}

// followStarter switches auto-sync on or off, which a set does some time after its policy has changed.
func (t *target) followStarter() {
	t.set.Automatic = t.config.starter == autoSyncs || t.config.starter == ungoverned
	t.storeSet()
	for _, a := range t.apps {
		if a.AutoSync != t.set.Automatic {
			a.AutoSync = t.set.Automatic
			t.say(byArgoCD, a.Name.Name, "auto-sync is now %s", onOrOff(a.AutoSync))
			t.store(a)
		}
	}
}

func onOrOff(isOn bool) string {
	if isOn {
		return "on"
	}
	return "off"
}
