package commit_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/dev/measure"
	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// bounded is a history whose trees have a share. It builds them in advance, so that only their reading is measured.
type bounded struct {
	history
	trees map[string]commit.Entry
}

func (h history) within(share *budget.Share) bounded {
	b := bounded{h, map[string]commit.Entry{}}
	for i, all := range h {
		tree := folderOf("", all)
		tree.Share = share
		b.trees[fmt.Sprint(i)] = tree
	}
	return b
}

func (b bounded) Trees(string, ...string) (map[string]commit.Entry, error) { return b.trees, nil }

func (h history) question(t *testing.T, source string) commit.Question {
	return commit.Question{Application: "web-dev", Before: inputsAt(t, source, "0"), After: inputsAt(t, source, h.head()), Policy: policyOf(t, splitting)}
}

const smallShare = 16 << 20

func TestAnOversizedCommitIsRefusedAndNeverTakenForNoChange(t *testing.T) {
	aliases := "a: &a " + strings.Repeat("x", 40000) + "\nb: [" + strings.Repeat("*a,", 10000) + "]"
	chart, kustomization := files{"web/Chart.yaml": "name: web", "web/values.yaml": "a: 1"}, files{"web/kustomization.yaml": "resources: []"}
	many, chain := files{}, files{}
	for i := range 20000 {
		many[fmt.Sprintf("web/templates/%d.yaml", i)] = "a"
	}
	for i := range 100 {
		chain[fmt.Sprintf("web%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../web%d, %s]", i+1, strings.Repeat("a,", 3000))
	}
	chain["web/kustomization.yaml"] = "resources: [../web0]"
	for name, c := range map[string]struct {
		first, edit files
		says        string
	}{
		"aliases in values":          {chart, files{"web/values.yaml": aliases}, "values.yaml is too large"},
		"many values":                {chart, files{"web/values.yaml": "a: [" + strings.Repeat("{a},", 500000) + "]"}, "values.yaml is too large"},
		"deep values":                {chart, files{"web/values.yaml": strings.Repeat("{a: ", 5000) + strings.Repeat("}", 5000)}, "200 levels"},
		"aliases in a chart":         {chart, files{"web/Chart.yaml": aliases}, "Chart.yaml is too large"},
		"aliases in an override":     {chart, files{"web/.argocd-source.yaml": aliases}, ".argocd-source.yaml is too large"},
		"aliases in a kustomization": {kustomization, files{"web/kustomization.yaml": aliases}, "kustomization.yaml is too large"},
		"a chain of kustomizations":  {kustomization, chain, "too large"},
		"many files":                 {chart, many, "the list of files"},
		"a long link":                {chart, files{"web/values.yaml": gittest.Link + strings.Repeat("a/", 4<<20)}, "4096 bytes"},
		"a long path":                {kustomization, files{"web/kustomization.yaml": "resources: [" + strings.Repeat("a/", 100000) + "]"}, "4096 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			h := history{}.then(c.first, c.edit)
			q := h.question(t, "{path: web}")
			for caller, call := range map[string]func(commit.Repositories) error{
				"Judge":  func(r commit.Repositories) error { _, err := commit.Judge(q, r, never); return err },
				"Edited": func(r commit.Repositories) error { _, err := commit.Edited(q, r); return err },
			} {
				repositories := h.within(budget.NewShare(t.Context(), smallShare))
				measure.AllocatesAtMost(t, 8*smallShare, func() {
					if err := call(repositories); !errors.Is(err, budget.ErrTooLarge) || !strings.Contains(err.Error(), c.says) {
						t.Errorf("%s: got %.300v, want %q", caller, err, c.says)
					}
				})
			}
		})
	}
}

func TestAGlobThatWouldTakeTooLongMatchesEveryFile(t *testing.T) {
	glob, file := strings.Repeat("{a,a}", 40)+"*b", "web/"+strings.Repeat("a", 40)+".yaml"
	for source, first := range map[string]files{
		`{path: web, helm: {valueFiles: ["` + glob + `"]}}`: {"web/Chart.yaml": "name: web"},
		`{path: web}`: {"web/Chart.yaml": "name: web", "web/templates/a.yaml": `{{ (.Files.Glob "` + glob + `").AsConfig }}`},
		`{path: web, directory: {include: "` + strings.Repeat("{", 100000) + `"}}`: {"web/b.yaml": "b: 1"},
	} {
		h := history{}.then(first, files{file: "a: 1"})
		if edited, err := commit.Edited(h.question(t, source), h); !edited || err != nil {
			t.Errorf("%.50s: edited is %t, with %v", source, edited, err)
		}
	}
}

func TestTheSearchForAnEarlierCommitTakesTheMemoryOfOne(t *testing.T) {
	first := files{"web/Chart.yaml": "name: web", "web/values.yaml": "a: 1"}
	bump := files{"web/Chart.yaml": "{name: web, version: 2}"}
	for i := range 200 {
		bump[fmt.Sprintf("web/templates/%d.yaml", i)] = "a"
	}
	h := history{}.then(first, bump).then(slices.Repeat([]files{{"web/values.yaml": "a: null"}}, 150)...)
	verdicts, err := commit.Judge(h.question(t, "{path: web}"), h.within(budget.NewShare(t.Context(), smallShare)), never)
	if must(t, err); len(verdicts[0].Split) != 1 || verdicts[0].Split[0].Revision != "1" {
		t.Errorf("the split is %+v: %s", verdicts[0].Split, verdicts[0].Obstacle)
	}
}

func TestWorkThatRunsOutOfTimeHasNoAnswer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	h := history{}.then(files{"web/a.yaml": "a: 1"}, files{"web/a.yaml": "a: 2"})
	if _, err := commit.Edited(h.question(t, "{path: web}"), h.within(budget.NewShare(ctx, smallShare))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheFilesOfAnUploadAreBounded(t *testing.T) {
	all := files{"web/Chart.yaml": "name: web", "web/templates/a.yaml": strings.Repeat("a", smallShare)}
	repositories := history{all}.within(budget.NewShare(t.Context(), smallShare))
	if got, err := commit.FilesOf("web-dev", inputsAt(t, "{path: web}", "0").Sources[0], repositories); got != nil || !errors.Is(err, budget.ErrTooLarge) {
		t.Errorf("got %d files, and %v", len(got), err)
	}
}
