package compile_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// pickSome takes one of each group, or none of it.
func pickSome(r *rand.Rand, groups ...[]string) []string {
	var picked []string
	for _, group := range groups {
		if r.IntN(2) == 0 {
			picked = append(picked, seeded.Pick(r, group...))
		}
	}
	return picked
}

// randomInput always compiles.
func randomInput(r *rand.Rand) compile.Input {
	edits := pickSome(r,
		[]string{"app syncPolicy = null", "app syncPolicy automated = {}", "app syncPolicy automated = {enabled: false, prune: true}", "app syncPolicy automated selfHeal = true"},
		[]string{"app syncPolicy retry = {}", "app syncPolicy retry = {limit: 7, refresh: true}", "app syncPolicy terminate = {timeout: 1h}"},
		[]string{"app syncPolicy syncOptions = [PruneLast=true]", "app ignoreDifferences = [{kind: Secret, jsonPointers: [/data]}]"},
		[]string{twoSources, pluginSource, "app source kustomize images = [hunter2]"},
		[]string{"app fromTheFuture = {list: [1.5, {}, [], null, 'yes', '010'], none: ''}", "meta annotations note = hunter2"},
	)
	rules := pickSome(r,
		[]string{anyChange, manualOnly, inWaves, classRule("all", "changes: [any], waves: [{name: dev, matchLabels: {env: dev}}, {name: rest, maxUpdate: 0}]")},
		[]string{chartsOnly, classRule("values", "changes: [values], sync: manual")},
		[]string{afterTimeout, terminationRule("newer", "supersede: true")},
		[]string{retryTwice},
		[]string{healDrift, ignoreScaling, driftRule("tell", "mode: warn")},
		[]string{schemaFirst},
		[]string{resourceRule("settings", "resource: Job/migrate, requires: [settings]"), dependencyRule("crds", "requires: [{applicationSet: crds}]")},
	)
	manifest := plainApplication
	if r.IntN(4) > 0 {
		manifest = plainSet
		edits = append(edits, pickSome(r,
			[]string{ownSteps, "spec strategy = {type: AllAtOnce}", "spec strategy = {deletionOrder: Reverse}"},
			[]string{"spec preservedFields annotations = [mine]", "spec preservedFields annotations = [argosync.io/status, mine]", "spec preservedFields labels = [mine]"})...)
		rules = append(rules, pickSome(r, []string{tierAfter("api", "db", ""), tierAfter("api", "db", "teardown: reverse")}, []string{tierAfter("web", "api", "")})...)
	}
	input := enforced(seeded.Pick(r, compile.Auto, compile.Auto, compile.Auto, compile.Agent, compile.Observe), inputOf(edited(manifest, edits...), rules...))
	if r.IntN(4) == 0 {
		input.Labels = map[string]string{"team": "shop", "stage": "a"}
	}
	return input
}

func TestRuleOrderAndRepetitionChangeNothing(t *testing.T) {
	outputs := func(r *compile.Result) string { return r.Document.YAML() + r.Patch + r.Summary + r.Graph().DOT() }
	seeded.Run(t, 400, func(r *rand.Rand) {
		input := randomInput(r)
		first := mustCompile(t, input)
		input.Rules = seeded.Shuffled(r, input.Rules)
		if diff := cmp.Diff(outputs(first), outputs(mustCompile(t, input))); diff != "" {
			t.Fatalf("the order of the rules matters:\n%s", diff)
		}
		input.Manifest = first.Document.YAML()
		for _, again := range []compile.Input{input, inputOf(input.Manifest)} {
			if second := mustCompile(t, again); second.Patch != "" || second.Document.YAML() != input.Manifest {
				t.Fatalf("compiling the output with %d rules changes it:\n%s", len(again.Rules), cmp.Diff(input.Manifest, second.Document.YAML()))
			}
		}
	})
}

var ownedByARule = regexp.MustCompile(`^(spec\.strategy\.(type|rollingSync|deletionOrder)|spec\.syncPolicy\.applicationsSync|spec\.preservedFields\.annotations\[\d\]|` +
	`(spec\.template\.)?(metadata\.(labels\.(team|stage)|annotations\["argosync.io/policy"\])|` +
	`spec\.(syncPolicy\.(automated|terminate|retry\.limit|syncOptions)|ignoreDifferences|source(s\[1\])?\.(kustomize\.patches|plugin\.parameters))))`)

// leaves maps the path of each scalar, empty list and empty object to its value.
func leaves(path string, value any, into map[string]string) map[string]string {
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	for key, item := range object {
		if strings.Contains(key, "/") {
			leaves(fmt.Sprintf("%s[%q]", path, key), item, into)
		} else {
			leaves(strings.TrimPrefix(path+"."+key, "."), item, into)
		}
	}
	for i, item := range list {
		leaves(fmt.Sprintf("%s[%d]", path, i), item, into)
	}
	if len(object)+len(list) == 0 {
		into[path] = fmt.Sprintf("%#v", value)
	}
	return into
}

func TestOnlyOwnedFieldsChangeAndNoValueLeaks(t *testing.T) {
	// Rules remove or replace only these. Elsewhere they add.
	displaced := regexp.MustCompile(`strategy\.(type|rollingSync)|syncPolicy\.(automated|terminate|retry\.limit)`)
	const emptyObject = "map[string]interface {}{}"
	seeded.Run(t, 400, func(r *rand.Rand) {
		input := randomInput(r)
		result := mustCompile(t, input)
		before, after := leaves("", fromYAML(input.Manifest), map[string]string{}), leaves("", fromYAML(result.Document.YAML()), map[string]string{})
		for path, value := range before {
			isFilled := value == emptyObject && result.Document.Get(strings.Split(path, ".")...) != nil
			if after[path] != value && !isFilled && !displaced.MatchString(path) {
				t.Errorf("%s was %s, and is %q", path, value, after[path])
			}
		}
		for path, value := range after {
			isEmptied := value == emptyObject && strings.HasSuffix(path, "syncPolicy")
			if before[path] != value && !isEmptied && !ownedByARule.MatchString(path) {
				t.Errorf("%s is set to %s", path, value)
			}
			if input.Enforcement == compile.Observe && before[path] != value && !isEmptied && !strings.Contains(path, "metadata") && !strings.Contains(path, "preservedFields") {
				t.Errorf("observing sets %s", path)
			}
		}
		if strings.Contains(result.Patch+result.Summary, "hunter2") {
			t.Errorf("a value of the manifest is in the plan:\n%s%s", result.Patch, result.Summary)
		}
	})
}

func TestNothingSyncsWithoutTheAgentThatShouldStartIt(t *testing.T) {
	seeded.Run(t, 400, func(r *rand.Rand) {
		result := mustCompile(t, randomInput(r))
		if result.NeedsAgent {
			policyOf(t, result)
		}
		isOpen := slices.ContainsFunc(result.Document.Steps(), func(step document.Document) bool { return step["maxUpdate"] != int64(0) })
		if result.Starter == policy.StarterAgent && (isOpen || result.Document.Template().Get("spec", "syncPolicy", "automated") != nil) {
			t.Errorf("Argo CD would start syncs too:\n%s", result.Document.YAML())
		}
		if mayRemove := result.Starter == policy.StarterAgent && result.Document.IsSet(); mayRemove != (policy.RemoverOf(result.Document) == policy.RemoverAgent) ||
			mayRemove != (result.Document.Get(policy.ApplicationsSyncField...) != nil) {
			t.Errorf("the removals are not with whoever starts the syncs:\n%s", result.Document.YAML())
		}
	})
}

func stepsMatching(set document.Document, labels map[string]string) []int {
	var matched []int
	for i, step := range set.Steps() {
		if !slices.ContainsFunc(step.Objects("matchExpressions"), func(e document.Document) bool {
			value, found := labels[e.Text("key")]
			return (found && slices.Contains(e.Texts("values"), value)) != (e.Text("operator") == "In")
		}) {
			matched = append(matched, i)
		}
	}
	return matched
}

// randomSelector has conditions on up to two of the labels a, b and c.
func randomSelector(r *rand.Rand) rule.Selector {
	var s rule.Selector
	for _, key := range seeded.Shuffled(r, []string{"a", "b", "c"})[:1+r.IntN(2)] {
		s.MatchExpressions = append(s.MatchExpressions, rule.Expression{
			Key: key, Operator: seeded.Pick(r, rule.In, rule.In, rule.NotIn), Values: seeded.Shuffled(r, []string{"1", "2", "3"})[:1+r.IntN(2)],
		})
	}
	return s
}

// everyLabelSet gives each of a, b and c each value that selectors name, another, and none.
func everyLabelSet() []map[string]string {
	var all []map[string]string
	for n := range 5 * 5 * 5 {
		labels := map[string]string{}
		for key, value := range map[string]int{"a": n % 5, "b": n / 5 % 5, "c": n / 25} {
			if value > 0 {
				labels[key] = fmt.Sprint(value)
			}
		}
		all = append(all, labels)
	}
	return all
}

// Argo CD 2.14 never starts an Application that is in two steps, and no release starts one that is in none.
func TestEachApplicationIsInOneStep(t *testing.T) {
	labelSets := everyLabelSet()
	seeded.Run(t, 200, func(r *rand.Rand) {
		class := rule.RolloutClass{Meta: rule.Meta{Name: "c"}, Changes: []rule.Change{rule.ChangeAny}}
		var chain []string
		for i := range 4 {
			s := randomSelector(r)
			if slices.ContainsFunc(class.Waves, func(w rule.Wave) bool { return w.String() == s.String() }) {
				continue
			}
			if n := len(class.Waves); n > 0 {
				chain = append(chain, rule.Marshal(&rule.ApplicationDependency{
					Meta: rule.Meta{Name: fmt.Sprint("d", i)}, Application: s, Requires: []rule.Requirement{{Selector: class.Waves[n-1].Selector}},
				}))
			}
			class.Waves = append(class.Waves, rule.Wave{Name: fmt.Sprint("w", i), Selector: s})
		}
		class.Waves = append(class.Waves, rule.Wave{Name: "rest"})
		waved, layered := mustCompile(t, inputOf(plainSet, rule.Marshal(&class))).Document, mustCompile(t, inputOf(plainSet, chain...)).Document
		layerOfStep := map[int]int{}
		for _, labels := range labelSets {
			waves := rule.SelectorsOf(class.Waves).Matching(labels)
			if steps := stepsMatching(waved, labels); len(steps) != len(waves) || min(steps[0], len(class.Waves)-1) != waves[0] {
				t.Fatalf("%v is in the waves %v and the steps %v", labels, waves, steps)
			}
			steps := stepsMatching(layered, labels)
			if len(steps) != 1 {
				t.Fatalf("under dependencies, %v is in the steps %v", labels, steps)
			}
			layerOfStep[steps[0]] = waves[0]
		}
		for step := range len(layerOfStep) - 1 {
			if layerOfStep[step] > layerOfStep[step+1] {
				t.Fatalf("the steps are in the order %v", layerOfStep)
			}
		}
	})
}

func TestSelectorsTooVariedForStepsGoToTheAgent(t *testing.T) {
	var waves []string
	for i := range 30 {
		waves = append(waves, fmt.Sprintf("{name: w%d, matchLabels: {a%[1]d: x, b%[1]d: x}}", i))
	}
	result := mustCompile(t, inputOf(plainSet, classRule("c", "changes: [any], waves: ["+strings.Join(waves, ",")+", {name: rest}]")))
	if result.Starter != policy.StarterAgent || len(result.Document.Steps()) != 31 {
		t.Errorf("%d steps are started by %s", len(result.Document.Steps()), result.Starter)
	}
}
