package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Whatever is not this file's own wording goes into a code span or a code block, where no forge reads markup, mentions or commands.

const (
	// maxCommentBytes is under the 65,536 characters that GitHub takes.
	maxCommentBytes = 60_000
	commentLines    = 600
	commentRows     = 40
	maxSpanRunes    = 500
	maxNotes        = 5
)

// reviewMarkdown shows less and less until the comment fits.
func reviewMarkdown(r preview.Review) []string {
	for part := 1; ; part *= 2 {
		lines := slices.Concat([]string{fmt.Sprintf("### argosync: %s at %s", codeSpan(r.Name), codeSpan(reviewedRevision(r))), ""}, markdownTable(r, commentRows/part))
		for _, note := range r.Notes[:min(len(r.Notes), maxNotes)] {
			lines = append(lines, "", codeSpan(note))
		}
		lines = append(lines, markdownDifferences(r.Differences, commentLines/part)...)
		if part > commentLines || len(strings.Join(lines, "\n")) < maxCommentBytes {
			return lines
		}
	}
}

func markdownTable(r preview.Review, limit int) []string {
	cell := func(text string) string { return strings.ReplaceAll(codeSpan(text), "|", `\|`) }
	lines := []string{"| Wave | Applications | Class | What happens |", "| --- | --- | --- | --- |"}
	rows, names := reviewRows(r)
	for _, row := range rows[:min(len(rows), limit)] {
		fate := strings.TrimSuffix(row.fate+": "+cell(row.because), ": ")
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s |", cell(row.wave), cell(problem.Enumerate(names[row])), cell(row.classes), fate))
	}
	if len(rows) > limit {
		lines = append(lines, fmt.Sprintf("| | and %d more rows | | |", len(rows)-limit))
	}
	return lines
}

func markdownDifferences(differences []diff.Difference, limit int) []string {
	shown, each, others := diff.Share(differences, limit)
	var lines []string
	for _, d := range shown {
		content := d.Lines(each)
		for _, remark := range d.Remarks() {
			content = append(content, "# "+problem.OneLine(remark))
		}
		fence := strings.Repeat("`", max(3, longestBackticks(strings.Join(content, "\n"))+1))
		lines = slices.Concat(lines, []string{"", "#### " + codeSpan(d.Heading()), "", fence + "diff"}, content, []string{fence})
	}
	if len(others) > 0 {
		lines = append(lines, "", "Not shown: "+codeSpan(problem.Enumerate(others))+". `-o json` has everything.")
	}
	return lines
}

func codeSpan(text string) string {
	if runes := []rune(problem.OneLine(text)); len(runes) > maxSpanRunes {
		text = string(runes[:maxSpanRunes]) + "..."
	} else {
		text = string(runes)
	}
	longest := longestBackticks(text)
	switch {
	case text == "":
		return ""
	case longest > 0:
		text = " " + text + " "
	}
	ticks := strings.Repeat("`", longest+1)
	return ticks + text + ticks
}

func longestBackticks(text string) int {
	longest := 0
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}
