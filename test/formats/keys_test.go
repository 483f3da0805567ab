package formats

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/migrate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func TestTheLastSyncOfAWrittenRecordGetsItsKeys(t *testing.T) {
	chart := change.Key{Part: change.ChartVersion, Origin: "web", Revision: "1.1.0"}
	commit := change.Key{Part: change.Commit, Origin: "web", Revision: "441e339519702e7a50bf646f366e8ff5aa7818e8"}
	for name, want := range map[string][]change.Key{
		"failed-dev": {chart}, "released-dev": {commit, commit}, "released-prod": {chart}, "guarded-dev": {change.CreateKey},
	} {
		text, err := os.ReadFile(filepath.Join("testdata", "written", "record-v2-"+name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		stored, err := record.Decode[record.Record](string(text))
		if err != nil {
			t.Fatal(err)
		}
		migrated := migrate.WithKeys(stored)
		var got []change.Key
		for i, c := range migrated.Attempt.Changes {
			got, migrated.Attempt.Changes[i].Key = append(got, c.Key), change.Key{}
		}
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(migrated, stored) {
			t.Errorf("%s has the keys %+v, want %+v and no other difference", name, got, want)
		}
	}
}
