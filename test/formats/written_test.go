package formats

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// The fixtures are what the agent and the CLI of commit 5fb6e39 stored in test/upgrade, with the fleet's name shortened.
// Each name begins with its format. Add files for a later release, and never edit these.
func TestWhatAReleaseHasWrittenOpensWhole(t *testing.T) {
	for format, open := range map[string]func(text []byte) (any, error){
		"record":   func(text []byte) (any, error) { return record.Decode[record.Record](string(text)) },
		"commands": func(text []byte) (any, error) { return record.Decode[record.Commands](string(text)) },
		"snapshot": func(text []byte) (any, error) { return snapshot.Decode(compressed(t, text)) },
		"history":  func(text []byte) (any, error) { return history.Decode(compressed(t, text)) },
	} {
		paths, err := filepath.Glob("testdata/written/" + format + "-*.json")
		if err != nil || len(paths) == 0 {
			t.Fatalf("there is no fixture of a %s: %v", format, err)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			opened, err := open(text)
			want, _ := document.FromJSON(text)
			if got := document.Plain(opened); err != nil || !document.Equal(got, want) {
				t.Errorf("%s comes back as %v, %v", path, got, err)
			}
		}
	}
}

func compressed(t *testing.T, text []byte) []byte {
	t.Helper()
	var stored bytes.Buffer
	writer := gzip.NewWriter(&stored)
	if _, err := writer.Write(text); errors.Join(err, writer.Close()) != nil {
		t.Fatal("cannot compress a fixture")
	}
	return stored.Bytes()
}
