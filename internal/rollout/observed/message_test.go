package observed_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// The first message is that of Helm 3.19 and 4.2, which list the faults in another order each time.
func TestBriefKeepsACauseOnLaterLinesAndNoValue(t *testing.T) {
	const rejected = "Error: values don't meet the specifications of the schema(s) in the following chart(s):"
	for message, want := range map[string]string{
		rejected + `
web:
- at '/password': 'Hunter2-xyz' does not match pattern '^[a-z]+$'
- at '': missing property 'region'
- at '/replicas': minimum: got 2, want 3
- at '/port': got string, want integer

`: rejected + " web: at '': missing property 'region'; at '/password': it does not match pattern '^[a-z]+$'; " +
			"at '/port': got string, want integer; at '/replicas': minimum: want 3",

		rejected + "\nweb:\n- at '/a': 'x\\' does not match pattern `y z` w' does not match pattern '^a$'\n\ndb:\n- at '/url': 'pw' is not valid uri: parse \"pw\"\n": rejected +
			" web: at '/a': it does not match pattern '^a$' db: at '/url': it is not valid uri",

		"Error: web/templates/a.yaml:1:13\n  executing \"web/templates/a.yaml\" at <.Values.x.y>:\n    nil pointer evaluating interface {}.y\n\nUse --debug flag": "" +
			"Error: web/templates/a.yaml:1:13 executing \"web/templates/a.yaml\" at <.Values.x.y>: nil pointer evaluating interface {}.y",

		"error when applying patch:\n{\"data\":{\"password\":\"Hunter2\"}}\nto:\n  more": "error when applying patch:",
	} {
		if got := observed.Brief(message); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
