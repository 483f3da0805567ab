package problem_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

func TestWording(t *testing.T) {
	known := []string{"match_labels", "name", "soak"}
	for _, test := range []struct{ got, want string }{
		{problem.At("waves").Index(2).Key("labels", "a.io/b").String(), `waves[2].labels["a.io/b"]`},
		{problem.Suggest("matchLabel", known), `Did you mean "match_labels"?`},
		{problem.Suggest("NAME", known), `Did you mean "name"?`},
		{problem.Suggest("na", known), `Use one of "match_labels", "name", "soak".`},
		{problem.Enumerate([]string{"a", "b", "c", "d", "e"}), "a, b, c, d, e"},
		{problem.Enumerate([]string{"a", "b", "c", "d", "e", "f", "g"}), "a, b, c, d, e and 2 more"},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestPathsNeverShareStorage(t *testing.T) {
	parent := problem.At("a", "b", "c")
	first, second := parent.Key("x"), parent.Index(1)
	if first.String() != "a.b.c.x" || second.String() != "a.b.c[1]" {
		t.Errorf("got %s and %s", first, second)
	}
}

func TestListSortsBySeverityAndPlaceWithoutRepeats(t *testing.T) {
	var nested, list problem.List
	list.Warnf(problem.At("a"), "Careful", "A warning.")
	if list.HasError() || list.Err() != nil {
		t.Error("a warning counts as an error")
	}
	for _, i := range []int{10, 2, 10} {
		nested.Errorf(problem.Path{}.Index(i), "Bad", "Item %d.", i)
	}
	list.Nest(problem.At("rules"), nested)
	sorted := list.Sorted()
	if want := "Error: rules[2]: Bad. Item 2.\nError: rules[10]: Bad. Item 10."; len(sorted) != 3 || sorted.Err().Error() != want || sorted[2].Summary != "Careful" {
		t.Errorf("got %v", sorted)
	}
}
