package record_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func TestTheRequestsAfterOneComeInOrder(t *testing.T) {
	latest := record.Request{ID: "c", Earlier: append(make([]record.Request, 0, 3), record.Request{ID: "a"}, record.Request{ID: "b"})}
	for taken, want := range map[string]string{"": "abc", "older": "abc", "a": "bc", "b": "c", "c": ""} {
		got := ""
		for _, request := range latest.After(taken) {
			if got += request.ID; request.Earlier != nil {
				t.Errorf("%s has earlier ones of its own, which would be stored again and again", request.ID)
			}
		}
		if got != want {
			t.Errorf("after %q come %q, want %q", taken, got, want)
		}
	}
	if len(latest.Earlier) != 2 || latest.Earlier[:3][2].ID != "" {
		t.Errorf("the request was edited: %+v", latest)
	}
}
