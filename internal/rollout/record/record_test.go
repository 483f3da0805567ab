package record_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// The fixtures fill every field of their version. Add files for a later version, and never edit these.
func TestVersion1OpensWhole(t *testing.T) {
	// Version 2 has no dry runs, and so drops what was noted about them.
	opensWhole(t, "testdata/v1/record.json", record.Record.Encode, 1, "preflight", "intent live", "drift live", "drift probedAt")
	opensWhole(t, "testdata/v1/commands.json", record.Commands.Encode, 1)
}

func TestVersion2OpensWhole(t *testing.T) {
	opensWhole(t, "testdata/v2/record.json", record.Record.Encode, 2)
}

func opensWhole[T record.Record | record.Commands](t *testing.T, path string, encode func(T) string, version int, dropped ...string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := record.Decode[T](string(text))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	want, _ := document.FromJSON(text)
	want["version"] = version
	for _, keys := range dropped {
		want.Delete(strings.Fields(keys)...)
	}
	if got, _ := document.FromJSON([]byte(encode(decoded))); !document.Equal(got, want) {
		t.Errorf("%s comes back as %s", path, got.JSON())
	}
}

func TestDecodeTellsNewerFromDamaged(t *testing.T) {
	for text, newer := range map[string]bool{
		`{"version": 99, "uid": []}`:                 true,
		`{"version": 1, "uid": "a", "baseline": []}`: false,
		`{"uid": "a"}`:              false,
		`{"version": 1, "uid": "a"`: false,
		`null`:                      false,
		``:                          false,
	} {
		if r, err := record.Decode[record.Record](text); err == nil || errors.Is(err, record.ErrNewer) != newer || r.UID != "" {
			t.Errorf("%s gives UID %q and error %v", text, r.UID, err)
		}
	}
}

func TestPauseEndsAtItsTime(t *testing.T) {
	now := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	for pause, want := range map[*record.Pause]bool{nil: false, {}: true, {Until: now}: false, {Until: now.Add(time.Second)}: true} {
		if got := pause.InForce(now); got != want {
			t.Errorf("%v: in force is %t", pause, got)
		}
	}
}

func TestKeepDropsOnlyWhatIsGone(t *testing.T) {
	pauses := map[string]record.Pause{"here": {}, "gone": {}}
	commands := record.Commands{Pauses: pauses, Requests: map[string]record.Request{"gone": {}}}
	commands.Keep(func(name string) bool { return name == "here" })
	if _, kept := commands.Pauses["here"]; !kept || len(commands.Pauses) != 1 || len(commands.Requests) != 0 || commands.Approvals == nil {
		t.Errorf("it leaves %+v", commands)
	}
	if len(pauses) != 2 {
		t.Error("it has edited a map that others may share")
	}
}
