package commit_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// files is a whole tree or the edits of a commit, in the notation of gittest.
type files = map[string]string

// history is a branch in memory. A revision is a position in it.
type history []files

func (h history) then(edits ...files) history {
	for _, edit := range edits {
		next := files{}
		if len(h) > 0 {
			maps.Copy(next, h[len(h)-1])
		}
		maps.Copy(next, edit)
		maps.DeleteFunc(next, func(_, content string) bool { return content == gittest.Removed })
		h = append(slices.Clip(h), next)
	}
	return h
}

func (h history) at(revision string) files {
	i, _ := strconv.Atoi(revision)
	return h[i]
}

func (h history) head() string { return strconv.Itoa(len(h) - 1) }

func (h history) Trees(_ string, revisions ...string) (map[string]commit.Entry, error) {
	trees := map[string]commit.Entry{}
	for _, revision := range revisions {
		trees[revision] = folderOf("", h.at(revision))
	}
	return trees, nil
}

func (h history) Between(_, branch, earlier, later string) ([]string, error) {
	from, _ := strconv.Atoi(earlier)
	to, _ := strconv.Atoi(later)
	var commits []string
	for i := to - 1; i > from && branch == "HEAD"; i-- {
		commits = append(commits, strconv.Itoa(i))
	}
	return commits, nil
}

func folderOf(name string, all files) commit.Entry {
	folder, below := &commit.Object{ID: document.Digest(all)}, map[string]files{}
	for file, content := range all {
		first, rest, isBelow := strings.Cut(file, "/")
		entry := commit.Entry{Name: first, Type: commit.File, Object: &commit.Object{ID: document.Digest(content), Data: []byte(content)}}
		if target, isLink := strings.CutPrefix(content, gittest.Link); isLink {
			entry.Type, entry.Data = commit.Link, []byte(target)
		} else if strings.HasPrefix(content, gittest.Submodule) {
			entry.Type = commit.Submodule
		}
		switch {
		case !isBelow:
			folder.Entries = append(folder.Entries, entry)
		case below[first] == nil:
			below[first] = files{rest: content}
		default:
			below[first][rest] = content
		}
	}
	for first, inner := range below {
		folder.Entries = append(folder.Entries, folderOf(first, inner))
	}
	slices.SortFunc(folder.Entries, func(a, b commit.Entry) int { return strings.Compare(a.Name, b.Name) })
	return commit.Entry{Name: name, Type: commit.Folder, Object: folder}
}

// fataler is a test or a property's check.
type fataler interface {
	Helper()
	Fatal(args ...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func policyOf(t fataler, classes string) *policy.Policy {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte("{version: 1, agentStarts: true, classes: [" + classes + "]}"))
	must(t, err)
	p, err := policy.Decode(string(text))
	must(t, err)
	return p
}

const splitting = "{name: charts, changes: [chart_version, image], inspectCommits: true, onMixed: split}"

// inputsAt takes a list of sources as YAML. All but a chart are at the revision.
func inputsAt(t fataler, sources, revision string) change.Inputs {
	t.Helper()
	spec, err := change.ParseValues([]byte("sources: [" + sources + "]"))
	must(t, err)
	var inputs change.Inputs
	for _, written := range document.Document(spec).Objects("sources") {
		source := change.NewSource(written, revision)
		if source.RepoURL = "git"; source.Chart != "" {
			source.RepoURL, source.Revision = "charts", "1.0.0"
		}
		inputs.Sources = append(inputs.Sources, source)
	}
	return inputs
}

func never(_, _ []string) (bool, error) { return false, nil }

func (h history) judge(p *policy.Policy, before, after change.Inputs) (change.Verdict, error) {
	verdicts, err := commit.Judge(commit.Question{Application: "web-dev", Before: before, After: after, Policy: p}, h, never)
	if len(verdicts) == 0 {
		return change.Verdict{}, err
	}
	return verdicts[0], err
}

// shipped returns the inputs of the sync that deploys a verdict's automatic part.
func shipped(v change.Verdict, before, after change.Inputs) change.Inputs {
	automatic, held := change.Diff(before, after, nil)[0].Cut(change.Point{Files: &v}, after)
	if automatic == nil || held == nil {
		return after
	}
	return change.Pin(after, []change.Change{*held})
}
