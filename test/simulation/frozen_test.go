package simulation_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
	"github.com/argosync/terraform-provider-argosync/test/simulation/frozen"
)

// frozenAgent runs the decision core as it was before it was taken apart, on the same inputs and with the same responses.
type frozenAgent struct {
	memory    frozen.Memory
	queries   map[string][]frozen.Query
	refreshes []frozen.Refresh
	// hasDiverged ends the comparison until a restart, since the memories may differ from then on.
	hasDiverged bool
}

var (
	comparedPasses atomic.Int64
	differences    sync.Map
)

// reportDifferences fails the run if any pass of any test has differed.
func reportDifferences() {
	fmt.Println(comparedPasses.Load(), "passes compared")
	hasDiffered := false
	differences.Range(func(kind, example any) bool {
		fmt.Printf("DIFFERENCE in %s\n%s\n\n", kind, example)
		hasDiffered = true
		return true
	})
	if hasDiffered {
		os.Exit(1)
	}
}

type frozenFleet struct{ decide.Fleet }

func (f frozenFleet) TargetOf(ref observed.Ref) (frozen.Target, bool) {
	t, found := f.Fleet.TargetOf(ref)
	return frozenTarget(t), found
}

func frozenTarget(t decide.Target) frozen.Target {
	old := frozen.Target{Ref: t.Ref, Set: t.Set, Policy: t.Policy, PolicyDigest: t.PolicyDigest, PolicyError: t.PolicyError, Commands: t.Commands, CommandsError: t.CommandsError}
	for _, m := range t.Members {
		if m.Record.Release != nil { // The frozen copy edits this in place.
			m.Record.Release = new(*m.Record.Release)
		}
		old.Members = append(old.Members, frozen.Member(m))
	}
	return old
}

func asJSON(values ...any) string {
	text, err := json.Marshal(values)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func private(value any, field string) string {
	return reflect.ValueOf(value).FieldByName(field).String()
}

func describeQuery(q evidence.Query) string {
	var question any
	switch q.Topic {
	case aboutRenders:
		question = evidence.Renders.Question(q)
	case aboutFiles, aboutCommits:
		asked := evidence.Files.Question(q)
		question = []any{asked.Before, asked.After, asked.Tools, asked.InLaterWave}
	case aboutPins:
		question = evidence.Pins.Question(q)
	case aboutEffects:
		question = withoutPolicy(evidence.Effects.Question(q))
	case aboutCluster:
		question = evidence.Cluster.Question(q).StaleVersion
	case aboutCheck:
		question = evidence.Check.Question(q)
	case aboutLive:
		question = evidence.Live.Question(q).Deployment
	}
	return asJSON(q.Application, strings.TrimPrefix(private(q, "slot"), "check "), q.Urgent, question)
}

func describeFrozenQuery(q frozen.Query) string {
	var question any
	switch q.Topic {
	case frozen.Renders:
		question = evidence.RendersQuestion{Before: q.Before, After: q.After, BeforeDigest: q.BeforeDigest}
	case frozen.Files, frozen.Commits:
		question = []any{q.Question.Before, q.Question.After, q.Question.Tools, q.Question.InLaterWave}
	case frozen.Pins:
		question = q.After
	case frozen.Effects:
		question = withoutPolicy(*q.Sync)
	case frozen.Cluster:
		question = q.StaleVersion
	case frozen.Check:
		question = q.Check
	case frozen.Live:
		question = q.Deployment
	default:
	}
	return asJSON(q.Application, strings.Replace(private(q, "key"), string(q.Topic)+" of ", string(q.Topic)+" ", 1), q.Urgent, question)
}

func withoutPolicy(sync guard.Sync) guard.Sync {
	sync.Policy = nil
	return sync
}

func described[T any](items []T, describe func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	slices.Sort(texts)
	return strings.Join(texts, "\n")
}

func printed[T any](item T) string { return fmt.Sprintf("%+v", item) }

func (f *frozenAgent) compare(input decide.Input, out decide.Output) {
	if f.hasDiverged || isBeyondFrozen(input) {
		f.hasDiverged = true
		return
	}
	comparedPasses.Add(1)
	old := frozen.Decide(frozen.Input{
		Target: frozenTarget(input.Target), Fleet: frozenFleet{input.Fleet}, Windows: input.Windows, PauseAll: input.PauseAll, Offline: input.Offline, Now: input.Now,
	}, &f.memory)
	same := func(kind, was, is string) {
		if was != is && !f.hasDiverged {
			f.hasDiverged = true
			differences.LoadOrStore(kind+" "+firstDifference(was, is), fmt.Sprintf("was: %s\nis:  %s\nat %s under %s", was, is, input.Now, asJSON(input.Target.Policy)))
		}
	}
	same("decisions", strconv.Itoa(len(old.Decisions)), strconv.Itoa(len(out.Decisions)))
	for i, was := range old.Decisions {
		is := out.Decisions[i]
		if reflect.DeepEqual(was.Record, is.Record) && reflect.DeepEqual(was.Status, is.Status) && reflect.DeepEqual(was.Progress, is.Progress) {
			same("action", string(was.Action)+printed(was.Transitions), string(is.Action)+printed(is.Transitions))
			continue
		}
		same("status", asJSON(was.Status), asJSON(is.Status))
		same("action", string(was.Action), string(is.Action))
		same("record", was.Record.Encode(), is.Record.Encode())
		same("transitions", printed(was.Transitions), printed(is.Transitions))
		same("progress", asJSON(was.Progress), asJSON(is.Progress))
	}
	same("refreshes", described(old.Refreshes, printed), described(out.Refreshes, printed))
	same("queries", described(old.Queries, describeFrozenQuery), described(out.Queries, describeQuery))
	same("watches", described(old.Watches, printed), described(out.Watches, printed))
	same("polls", described(old.Polls, func(p frozen.Poll) string { return p.Application.Name.Name + p.Versions }),
		described(out.Polls, func(p evidence.Poll) string { return p.Application.Name.Name + p.Versions }))
	same("consulted", printed(old.Consulted), printed(out.Consulted))
	same("wake", old.Wake.String(), out.Wake.String())

	if f.refreshes = old.Refreshes; f.queries == nil {
		f.queries = map[string][]frozen.Query{}
	}
	for _, q := range old.Queries {
		f.queries[describeFrozenQuery(q)] = append(f.queries[describeFrozenQuery(q)], q)
	}
}

// isBeyondFrozen is true of a policy that the compiler used to refuse.
func isBeyondFrozen(input decide.Input) bool {
	p := input.Target.Policy
	return p != nil && p.Inspects() && slices.ContainsFunc(p.Classes, func(class rule.RolloutClass) bool { return class.Finishes() })
}

// firstDifference gives the words before it, without numbers, which sorts like differences together.
func firstDifference(was, is string) string {
	i := 0
	for i < min(len(was), len(is)) && was[i] == is[i] {
		i++
	}
	return regexp.MustCompile(`[^a-zA-Z]+|\b[0-9a-f]{8,}\b`).ReplaceAllString(was[max(0, i-12):min(len(was), i+12)], " ")
}

func (f *frozenAgent) addRefresh(refresh evidence.Refresh) {
	for _, old := range f.refreshes {
		if old.Ref == refresh.Ref {
			f.memory.AddRefresh(old)
		}
	}
}

func (f *frozenAgent) addResponse(r evidence.Response) {
	key := describeQuery(r.Query)
	if f.hasDiverged || len(f.queries[key]) == 0 {
		return
	}
	live, cluster, windows := evidence.Live.Answer(r), evidence.Cluster.Answer(r), evidence.Windows.Answer(r)
	old := frozen.Response{
		Query: f.queries[key][0], Err: r.Err, FromArgoCD: r.FromArgoCD,
		Likeness: cmp.Or(evidence.Renders.Answer(r).Likeness, evidence.Files.Answer(r)), Empty: r.Topic == aboutPins && !evidence.Pins.Answer(r),
		Health: evidence.Health.Answer(r), Report: live.Report, SeparatesPinnedRefs: live.SeparatesPinnedRefs,
		Verdicts: evidence.Commits.Answer(r), Guards: evidence.Effects.Answer(r), Reading: evidence.Check.Answer(r),
		Silence: cluster.Silence, Stale: cluster.Stale, OpenToAutomatic: windows.OpenToAutomatic, OpenToManual: windows.OpenToManual,
	}
	f.queries[key] = f.queries[key][1:]
	f.memory.AddResponse(old)
}
