package decide_test

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func architectureGuide(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../../templates/guides/architecture.md.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func firstColumn(pattern, text string) []string {
	var cells []string
	for _, row := range regexp.MustCompile("(?m)^\\| `("+pattern+")` \\|").FindAllStringSubmatch(text, -1) {
		cells = append(cells, row[1])
	}
	return cells
}

func TestTheGuideListsTheGatesInOrder(t *testing.T) {
	if listed := firstColumn(`\w+Gate`, architectureGuide(t)); !slices.Equal(listed, decide.GateNames()) {
		t.Errorf("the guide has %v\nthe code has %v", listed, decide.GateNames())
	}
}

func TestTheGuideHasTheTransitionsOfAnAttempt(t *testing.T) {
	_, section, _ := strings.Cut(architectureGuide(t), "### A sync attempt\n")
	section, _, _ = strings.Cut(section, "\n#")
	listed := map[record.Outcome]map[record.Event]record.Outcome{}
	words := regexp.MustCompile("`(\\w+)`")
	for line := range strings.Lines(section) {
		cells := strings.Split(line, "|")
		if !strings.HasPrefix(line, "| `") {
			continue
		}
		for _, from := range words.FindAllStringSubmatch(cells[1], -1) {
			outcome := record.Outcome(from[1])
			if listed[outcome] == nil {
				listed[outcome] = map[record.Event]record.Outcome{}
			}
			for _, event := range words.FindAllStringSubmatch(cells[2], -1) {
				listed[outcome][record.Event(event[1])] = record.Outcome(strings.Trim(cells[3], " `"))
			}
		}
	}
	if !reflect.DeepEqual(listed, record.Transitions) {
		t.Errorf("the guide has %v\nthe code has %v", listed, record.Transitions)
	}
}
