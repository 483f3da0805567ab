package policy_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/measure"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

func TestAPolicyThatWasWrittenByHandTakesLittleAndHasAShortError(t *testing.T) {
	for name, classes := range map[string]string{
		"many classes":  strings.Repeat("{},", 80000) + "{}",
		"equal waves":   `{"name":"a","changes":["any"],"waves":[` + strings.Repeat(`{"name":"a"},`, 1000) + `{}]}`,
		"unknown kinds": `{"name":"a","changes":[` + strings.Repeat(`"a",`, 5000) + `"a"]}`,
	} {
		t.Run(name, func(t *testing.T) {
			measure.AllocatesAtMost(t, 32<<20, func() {
				if _, err := policy.Decode(`{"version":1,"classes":[` + classes + `]}`); err == nil || len(err.Error()) > 2000 {
					t.Errorf("got %.200v", err)
				}
			})
		})
	}
}
