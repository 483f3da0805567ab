package commit_test

import (
	"flag"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/argosync/terraform-provider-argosync/dev/gittest"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/programs"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// renderer runs the Helm and the Kustomize of the sandbox's Argo CD release, as its repo-server would.
type renderer struct{ helm, kustomize, scratch string }

func newRenderer(t *testing.T) renderer {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs Helm and Kustomize")
	}
	t.Parallel()
	set, err := programs.Prepare(t.Context(), sandbox.Options{}.Release(), io.Discard)
	must(t, err)
	return renderer{set.Paths["helm"], set.Paths["kustomize"], t.TempDir()}
}

func (r renderer) render(t fataler, tree files, source change.Source) manifest.Render {
	root := filepath.Join(r.scratch, "tree")
	must(t, os.RemoveAll(root))
	write := func(file, content string) {
		file = filepath.Join(root, file)
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		if target, isLink := strings.CutPrefix(content, gittest.Link); isLink {
			must(t, os.Symlink(target, file))
		} else {
			must(t, os.WriteFile(file, []byte(content), 0o600))
		}
	}
	for file, content := range tree {
		write(file, content)
	}
	run := func(program string, args ...string) string {
		var stderr strings.Builder
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = filepath.Join(root, source.Path), []string{"HOME=" + r.scratch}, &stderr
		output, err := cmd.Output()
		if err != nil {
			t.Fatal(program, args, err, &stderr)
		}
		return string(output)
	}

	var output string
	if written := source.Document(); tree[source.Path+"/Chart.yaml"] == "" {
		if images := written.Texts("kustomize", "images"); len(images) > 0 {
			run(r.kustomize, append([]string{"edit", "set", "image"}, images...)...)
		}
		output = run(r.kustomize, "build", ".")
	} else {
		write("inline.yaml", written.Text("helm", "values"))
		args := []string{"template", "web", "."}
		for _, file := range append(written.Texts("helm", "valueFiles"), filepath.Join(root, "inline.yaml")) {
			args = append(args, "--values", file)
		}
		for _, parameter := range written.Objects("helm", "parameters") {
			args = append(args, "--set", parameter.Text("name")+"="+parameter.Text("value"))
		}
		output = run(r.helm, args...)
	}
	var render manifest.Render
	for text := range strings.SplitSeq(output, "\n---\n") {
		object, err := change.ParseValues([]byte(text))
		must(t, err)
		render = append(render, object)
	}
	return render
}

// layout is a random repository, with the edits that people make to it.
type layout struct {
	first   files
	sources string
	edit    *rapid.Generator[files]
	// isHeld tells the files that are not automatic, apart from the judge.
	isHeld func(file string) bool
}

// checkVerdicts deploys what each round of commits allows, so that later verdicts start from earlier splits.
func (r renderer) checkVerdicts(t *rapid.T, l layout, seen map[string]int) {
	p, h := policyOf(t, splitting), history{}.then(l.first)
	// deployed is the tree that should render as the baseline does.
	baseline, deployed := inputsAt(t, l.sources, "0"), l.first
	for range 2 {
		h = h.then(rapid.SliceOfN(l.edit, 1, 3).Draw(t, "commits")...)
		desired, head := inputsAt(t, l.sources, h.head()), h.at(h.head())
		plain := func(tree files) manifest.Render { return r.render(t, tree, desired.Sources[0]) }
		v, err := h.judge(p, baseline, desired)
		must(t, err)
		kinds := change.Change{Claims: slices.Concat(v.Automatic.Claims, v.Held.Claims)}.Kinds()
		switch {
		case v.IsEmpty():
			if seen["none"]++; plain(deployed).Digest() != plain(head).Digest() {
				t.Fatalf("it is judged none, and renders otherwise")
			}
		case slices.Equal(kinds, []rule.Change{rule.ChangeImage}):
			before, after := plain(deployed), plain(head)
			if seen["image"]++; before.Digest() != after.Digest() && !before.DiffersOnlyInImages(after) {
				t.Fatalf("it is judged image, and renders\n%v\nin place of\n%v", after, before)
			}
			baseline, deployed = desired, head
		case v.Split != nil:
			next := shipped(v, baseline, desired)
			source := next.Sources[0]
			want := maps.Clone(head)
			if source.Overlay == "" {
				seen["earlier commit"]++
				want = maps.Clone(h.at(source.Revision))
			} else {
				seen["overlay"]++
			}
			for file := range want {
				if l.isHeld(file) {
					want[file] = deployed[file]
				}
			}
			if got, want := r.render(t, h.at(source.Revision), source), plain(want); got.Digest() != want.Digest() {
				t.Fatalf("the split %v renders\n%v\nin place of\n%v", source.Document(), got, want)
			}
			baseline, deployed = next, want
		}
	}
}

// checkProperty runs with a fixed seed, unless -rapid.seed gives one, and makes sure that each kind of verdict came up.
func checkProperty(t *testing.T, draw func(*rapid.T) layout) {
	r, seen := newRenderer(t), map[string]int{}
	rapid.Check(t, func(t *rapid.T) { r.checkVerdicts(t, draw(t), seen) })
	if t.Log(seen); seen["none"] == 0 || seen["image"] == 0 || seen["overlay"] == 0 {
		t.Error("a kind of verdict never came up")
	}
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line is read later, and wins.
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func TestVerdictsAgreeWithHelm(t *testing.T)      { checkProperty(t, drawUmbrella) }
func TestVerdictsAgreeWithKustomize(t *testing.T) { checkProperty(t, drawOverlay) }
