package cli

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
)

// reviewWith has the text in every place that a user can fill.
func reviewWith(text string, differences, objects int) preview.Review {
	r := preview.Review{Name: text, Source: text, Revision: text, Notes: []string{text}}
	for i := range differences {
		name := fmt.Sprint(text, i)
		r.Applications = append(r.Applications, preview.Prospect{
			Name: name, Wave: name, Fate: preview.Held, Because: text, Changes: []preview.ClaimedChange{{Summary: text, Classes: []string{text}}},
		})
		d := diff.Difference{Applications: []string{name, text}, Changes: []string{text}, RenderedFor: name, Guarded: text, Notes: []string{text}}
		for range objects {
			fields := []manifest.Field{{Pointer: "/" + text, From: text, To: "x"}, {Pointer: "/file", From: "a\nb\n", To: text + "\n" + text + "\n"}}
			d.Objects = append(d.Objects, diff.Object{Object: manifest.Object{Kind: text, Name: text}, Change: diff.Changed, Fields: fields})
		}
		r.Differences = append(r.Differences, d)
	}
	return r
}

var code = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	// outline is the page without what is in code, which no text may change.
	outline := func(text string) string {
		lines := reviewMarkdown(reviewWith(text, 1, 1))
		var page bytes.Buffer
		if err := parser.Convert([]byte(strings.Join(lines, "\n")), &page); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(strings.Join(lines, "\n"), "\n/") {
			t.Errorf("GitLab could read a command in:\n%s", strings.Join(lines, "\n"))
		}
		return code.ReplaceAllString(page.String(), "CODE")
	}
	want := outline("plain")
	pieces := []string{"`", "```", "`````", "\n", "\r", " ", "|", `\`, "<script>", "</code>", "<!--", "@team", "[a](http://b)", "~~~", "# ", "/merge", "*", "\u2028"}
	for seed := range uint64(500) {
		random, text := rand.New(rand.NewPCG(seed, 0)), ""
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		if got := outline(text); got != want {
			t.Fatalf("%q gives:\n%s\nwant:\n%s", text, got, want)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, text := range []string{"web", strings.Repeat("`é|", 2000), strings.Repeat("`", 2000)} {
		comment := strings.Join(reviewMarkdown(reviewWith(text, 60, 60)), "\n")
		if len(comment) > 65_536 || !strings.Contains(comment, "Not shown") || !strings.Contains(comment, "more rows") {
			t.Errorf("%.10q gives %d bytes", text, len(comment))
		}
	}
}
