package list_test

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/list"
)

func TestNoOperationEditsItsArgument(t *testing.T) {
	items := append(make([]int, 0, 8), 1, 2, 3)
	many := make([]int, 100)
	many[50] = 2
	for want, got := range map[string][]int{
		"[1 3]": list.Where(items, func(n int) bool { return n != 2 }), "[2 3]": list.Without(items, []int{1}), "[1 2 3]": list.With(items, 2),
		"[1 2 3 4]": list.With(items, 4), "[1 2 3 5]": list.With(items, 5), "[3]": list.Last(items, 1), "[1]": list.Without(items, append(many, 3)),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if fmt.Sprint(items[:4]) != "[1 2 3 0]" {
		t.Errorf("the argument has become %v", items[:4])
	}
}
