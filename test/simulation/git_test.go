package simulation_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// layout says how the Applications of a world read Git.
type layout int

const (
	// plainRef has a ref source, and does not say which files it lends.
	plainRef layout = iota
	// valueFiles lends both value files to the chart. A commit can be split only at an earlier one.
	valueFiles
	// chartInGit has a second chart beside the value files, so a split can pin one of them with an overlay.
	chartInGit
	// chartAndRef has a source that both renders and lends its files, so that its commits are of two kinds.
	chartAndRef
)

// inputsOf writes a release in the world's layout.
func (c *argo) inputsOf(r release) change.Inputs {
	inputs := r.inputs()
	if c.hasWholeVersions {
		inputs.Sources[0].Revision += ".0.0"
	}
	switch chart, git := &inputs.Sources[0], &inputs.Sources[1]; c.layout {
	case valueFiles:
		chart.Inline = strings.TrimSuffix(chart.Inline, "}}") + `,"valueFiles":["$values/web/image.yaml","$values/web/settings.yaml"]}}`
	case chartInGit:
		git.Ref, git.Path, git.Inline = "", "web", `{"helm":{"valueFiles":["image.yaml","settings.yaml"]}}`
	case chartAndRef:
		git.Path = "web"
	case plainRef:
	}
	inputs.Sources[0].Inline += c.padding
	return inputs
}

// inputsFor writes a release as one Application has it.
func (c *argo) inputsFor(a *application, r release) change.Inputs {
	inputs := c.inputsOf(r)
	inputs.Sources[0].TargetRevision = cmp.Or(c.chartRangeOf(a), inputs.Sources[0].TargetRevision)
	return inputs
}

// pinnedIn returns the values that an overlay has put in the place of settings.yaml, or none.
func pinnedIn(source change.Source) values {
	if source.Overlay == "" && !source.HadPinnedValues() {
		return values{}
	}
	inline := change.InlineValues(source.Document())
	number := func(key string) int {
		n, _ := inline[key].(int64)
		return int(n)
	}
	return values{setting: number("setting"), password: number("password"), hook: number("hook"), token: number("token")}
}

// asReported returns the sources of a sync as they are read back from Argo CD, which knows of no overlay.
func asReported(sources []change.Source) []change.Source {
	sources = slices.Clone(sources)
	for i, source := range sources {
		if sources[i].Files = ""; source.Overlay != "" {
			sources[i] = change.NewSource(source.Document(), source.Revision)
		}
	}
	return sources
}

// repository shows the commits of a world to package commit. A revision is a position in it.
type repository []values

func (r repository) Trees(_ string, revisions ...string) (map[string]commit.Entry, error) {
	trees := map[string]commit.Entry{}
	for _, revision := range revisions {
		number, err := strconv.Atoi(revision)
		if err != nil {
			return nil, err
		}
		v := r[number]
		trees[revision] = folder("", file("README.md", revision), folder("web",
			file("Chart.yaml", "name: web\nversion: 1.0.0\n"),
			file("image.yaml", fmt.Sprintf("image:\n  tag: v%d\n", v.tag)),
			file("settings.yaml", fmt.Sprintf("setting: %d\npassword: %d\nhook: %d\ntoken: %d\n", v.setting, v.password, v.hook, v.token)),
		))
	}
	return trees, nil
}

func (r repository) Between(_, _, earlier, later string) (commits []string, _ error) {
	from, _ := strconv.Atoi(earlier)
	to, _ := strconv.Atoi(later)
	for i := to - 1; i > from; i-- {
		commits = append(commits, strconv.Itoa(i))
	}
	return commits, nil
}

func file(name, text string) commit.Entry {
	return commit.Entry{Name: name, Type: commit.File, Object: &commit.Object{ID: text, Data: []byte(text)}}
}

// folder takes its entries in order of name.
func folder(name string, entries ...commit.Entry) commit.Entry {
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	return commit.Entry{Name: name, Type: commit.Folder, Object: &commit.Object{ID: document.Digest(ids), Entries: entries}}
}
