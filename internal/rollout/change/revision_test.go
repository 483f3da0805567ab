package change_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

func TestOnlyAHashIsAbbreviated(t *testing.T) {
	commit := strings.Repeat("0123abcd", 5)
	for revision, want := range map[string]string{
		commit:                           "0123abc",
		"sha256:" + commit + commit[:24]: "0123abc",
		"1.4.0-main." + commit:           "1.4.0-main." + commit,
		"feature/" + commit:              "feature/" + commit,
		"20260105":                       "20260105",
	} {
		if got := change.Short(revision); got != want {
			t.Errorf("%s is shown as %s, want %s", revision, got, want)
		}
	}
}

func TestOnlyAHashCanBeNamedByItsStart(t *testing.T) {
	commit := strings.Repeat("0123abcd", 5)
	for _, c := range []struct {
		written, revision string
		want              bool
	}{
		{"0123ABC", commit, true},
		{"0123ab", commit, false},
		{"0123abcd0", "sha256:" + commit + commit[:24], true},
		{"1.4.0-main." + commit, "1.4.0-main." + commit, true},
		{"1.4.0-m", "1.4.0-main." + commit, false},
		{"", "", false},
	} {
		if got := change.IsRevision(c.written, c.revision); got != c.want {
			t.Errorf("%+v gives %t", c, got)
		}
	}
}
