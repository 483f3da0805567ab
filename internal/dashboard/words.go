package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

var functions = template.FuncMap{
	"words": words, "count": problem.Count, "arrows": arrows, "sentence": sentence,
	"moment": record.FormatTime,
	"clock":  func(at time.Time) string { return at.UTC().Format(time.TimeOnly) },
	"badge":  func(tone, label string) badge { return badge{tone, label} },
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// words turns a name such as AwaitingApproval into "Awaiting approval".
func words(name any) string {
	return sentence(strings.ToLower(wordStart.ReplaceAllString(fmt.Sprint(name), "$1 $2")))
}

func sentence(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func arrows(summary string) string { return strings.ReplaceAll(summary, " -> ", " → ") }

func timeLeft(until, now time.Time) string {
	left := max(0, until.Sub(now))
	if left >= time.Hour {
		return fmt.Sprintf("%d h %d min", int(left.Hours()), int(left.Minutes())%60)
	}
	return fmt.Sprintf("%d min %02d s", int(left.Minutes()), int(left.Seconds())%60)
}

// compareNames puts prod-2 before prod-10.
func compareNames(a, b string) int {
	stem := func(name string) string { return strings.TrimRight(name, "0123456789") }
	return cmp.Or(strings.Compare(stem(a), stem(b)), len(a)-len(b), strings.Compare(a, b))
}
