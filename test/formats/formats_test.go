package formats

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// The fixtures show form alone, so their values make no sense together. Add a new field to them, and change nothing else.
func TestEveryStoredFieldOpensWhole(t *testing.T) {
	for name, value := range map[string]any{
		"record": &record.Record{}, "commands": &record.Commands{}, "status": &status.Status{}, "policy": &policy.Policy{},
		"ledger": &ledger.Ledger{},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile("testdata/" + name + ".json")
			if err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal(text, value); err != nil {
				t.Fatal(err)
			}
			again, err := json.Marshal(value)
			if err != nil {
				t.Fatal(err)
			}
			want, _ := document.FromJSON(text)
			if got, _ := document.FromJSON(again); !document.Equal(got, want) {
				t.Errorf("the fixture comes back as %s", again)
			}
			filled := map[string]bool{}
			noteFields(reflect.ValueOf(value), filled)
			for field, isFilled := range filled {
				if !isFilled {
					t.Errorf("the fixture has no value for %s", field)
				}
			}
		})
	}
}

// noteFields says of each stored field, by its type and name, whether it has a value anywhere.
func noteFields(v reflect.Value, filled map[string]bool) {
	switch v.Kind() {
	case reflect.Pointer:
		noteFields(v.Elem(), filled)
	case reflect.Slice, reflect.Map:
		for _, element := range v.Seq2() {
			noteFields(element, filled)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && field.Tag.Get("json") != "-" {
				name := v.Type().String() + "." + field.Name
				filled[name] = filled[name] || !v.Field(i).IsZero()
				noteFields(v.Field(i), filled)
			}
		}
	}
}
