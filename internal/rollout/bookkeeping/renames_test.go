package bookkeeping

import (
	"cmp"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
)

func TestWhatEachWaveWasBefore(t *testing.T) {
	// wavesOf takes words like "dev=a", with a name and a selector.
	wavesOf := func(text string) (waves []ledger.Wave) {
		for word := range strings.FieldsSeq(text) {
			name, selector, _ := strings.Cut(word, "=")
			waves = append(waves, ledger.Wave{Name: name, Selector: ledger.Checksum(selector)})
		}
		return waves
	}
	for after, want := range map[string]string{
		"dev=a staging=b prod=c":          "dev staging prod",
		"dev=c staging=b prod=a":          "dev staging prod",
		"dev=a stage=b prod=c":            "dev staging prod",
		"dev=a stage=x production=y":      "dev staging prod",
		"canary=x first=a stage=b prod=c": "- dev staging prod",
		"canary=x first=y stage=b prod=c": "- - staging prod",
		"dev=a production=c":              "dev prod",
		"stage=b first=a prod=c":          "staging dev prod",
	} {
		found := predecessors(wavesOf("dev=a staging=b prod=c"), wavesOf(after))
		var names []string
		for i := range wavesOf(after) {
			names = append(names, cmp.Or(found[i].Name, "-"))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s were %s, want %s", after, got, want)
		}
	}
}
