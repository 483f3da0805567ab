package record_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func TestTheJournalKeepsTheLatestCommandsThatFit(t *testing.T) {
	for applications, want := range map[int]int{0: 50, 2000: 3, 10000: 1} {
		var journal record.Journal
		for i := range 60 {
			journal = journal.With(record.Command{ID: strconv.Itoa(i), Applications: slices.Repeat([]string{"web-dev"}, applications)})
		}
		if len(journal) != want || journal[len(journal)-1].ID != "59" {
			t.Errorf("with %d Applications it keeps %d commands, want the last %d", applications, len(journal), want)
		}
		if len(journal.After("59")) != 0 || len(journal.After("0")) != want {
			t.Errorf("with %d Applications, %d commands follow the last and %d a dropped one", applications, len(journal.After("59")), len(journal.After("0")))
		}
	}
}
