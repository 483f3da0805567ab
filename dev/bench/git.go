package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/internal/git"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	gitApplications, filesOfEach = 500, 100
	shortHistory                 = 1000
	// judgingWorkers is how many the agent has.
	judgingWorkers = 4
	judgingGoal    = 5 * time.Second
)

// judged is the cost of one commit for every Application, from an empty cache.
type judged struct {
	took, clone       time.Duration
	fetches           int32
	allocated, cached float64
}

func measureGit(ctx context.Context) error {
	short, err := judgeAfter(ctx, shortHistory)
	if err != nil {
		return err
	}
	long, err := judgeAfter(ctx, 10*shortHistory)
	if err != nil {
		return err
	}
	row{
		work:     fmt.Sprintf("A commit to %s files, judged and split for %d Applications", thousands(gitApplications*filesOfEach), gitApplications),
		measured: fmt.Sprintf("%s, %d fetch", seconds(short.took), short.fetches), baseline: "`git clone --bare --depth 1` (" + seconds(short.clone) + ")",
		goal: "5 s, 1 fetch", met: short.took <= judgingGoal && short.fetches == 1,
	}.print()
	memory := func(j judged) string { return fmt.Sprintf("%.0f MB cached, %.0f MB allocated", j.cached, j.allocated) }
	// Git picks other deltas from run to run.
	const noise = 1.02
	row{
		work: "The same with " + thousands(10*shortHistory) + " commits of history", measured: memory(long) + ", " + seconds(long.took),
		baseline: thousands(shortHistory) + " commits (" + memory(short) + ")",
		goal:     "no more memory", met: long.cached <= short.cached*noise && long.allocated <= short.allocated*noise,
	}.print()
	return nil
}

func judgeAfter(ctx context.Context, history int) (result judged, err error) {
	root, err := os.MkdirTemp("", "argosync-bench-git")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	before, after, err := makeMonorepo(root, history)
	if err != nil {
		return result, err
	}
	handler, err := gittest.Handler(root)
	if err != nil {
		return result, err
	}
	server := httptest.NewServer(handler)
	defer server.Close()
	url := server.URL + "/fleet.git"

	began := time.Now()
	if err := exec.CommandContext(ctx, "git", "clone", "--quiet", "--bare", "--depth=1", url, filepath.Join(root, "clone")).Run(); err != nil {
		return result, fmt.Errorf("git clone: %w", err)
	}
	clone := time.Since(began)
	var times []time.Duration
	for range repeats {
		if result, err = judgeAll(ctx, url, before, after); err != nil {
			return result, err
		}
		times = append(times, result.took)
	}
	result.took, result.clone = median(times), clone
	return result, nil
}

// makeMonorepo has an umbrella chart for each Application. Its last commit bumps each one's dependency, and edits its values
// and those of another environment.
func makeMonorepo(root string, history int) (before, after string, err error) {
	repository, err := gittest.New(root, "fleet")
	if err != nil {
		return "", "", err
	}
	template := func() string { return strings.Repeat("# "+rand.Text()+"\n", 35) }
	charts := func(version int) map[string]string {
		files := map[string]string{}
		for i := range gitApplications {
			files[fmt.Sprintf("apps/%d/Chart.yaml", i)] = fmt.Sprintf("{name: app%d, dependencies: [{name: web, version: 1.%d.0}]}", i, version)
			files[fmt.Sprintf("apps/%d/values.yaml", i)] = fmt.Sprintf("{web: {name: app%d, replicas: %d}}", i, version)
			files[fmt.Sprintf("apps/%d/values-prod.yaml", i)] = fmt.Sprintf("{web: {replicas: %d}}", version)
		}
		return files
	}
	commits := []map[string]string{charts(1)}
	for i := range gitApplications * (filesOfEach - 3) {
		commits[0][fmt.Sprintf("apps/%d/templates/%d.yaml", i%gitApplications, i/gitApplications)] = template()
	}
	for i := range history - 2 {
		commits = append(commits, map[string]string{fmt.Sprintf("apps/%d/templates/0.yaml", i%gitApplications): template()})
	}
	if before, err = repository.Commit(commits...); err != nil {
		return "", "", err
	}
	if after, err = repository.Commit(charts(2)); err != nil {
		return "", "", err
	}
	_, err = repository.Git("", "gc", "--quiet")
	return before, after, err
}

func judgeAll(ctx context.Context, url, before, after string) (judged, error) {
	var fetches atomic.Int32
	cache := git.NewCache(git.Options{Limit: git.DefaultLimit, Fetched: func(error) { fetches.Add(1) }})
	class := rule.RolloutClass{Changes: []rule.Change{rule.ChangeChartVersion}, InspectCommits: true, OnMixed: rule.MixedSplit}
	p := &policy.Policy{AgentStarts: true, Classes: []rule.RolloutClass{class}}
	var workers errgroup.Group
	workers.SetLimit(judgingWorkers)
	var start, end runtime.MemStats
	runtime.ReadMemStats(&start)
	began := time.Now()
	for i := range gitApplications {
		at := func(revision string) change.Inputs {
			return change.Inputs{Sources: []change.Source{{RepoURL: url, Path: fmt.Sprint("apps/", i), Revision: revision}}}
		}
		workers.Go(func() error {
			verdicts, err := commit.Judge(commit.Question{Before: at(before), After: at(after), Policy: p}, cache.Reader(ctx), nil)
			if err == nil && verdicts[0].Split == nil {
				err = fmt.Errorf("the commit is not split: %+v", verdicts)
			}
			return err
		})
	}
	err := workers.Wait()
	took := time.Since(began)
	runtime.ReadMemStats(&end)
	return judged{took: took, fetches: fetches.Load(), allocated: float64(end.TotalAlloc-start.TotalAlloc) / 1e6, cached: float64(cache.Size()) / 1e6}, err
}
