package snapshot_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

func compressed(t *testing.T, text []byte) []byte {
	t.Helper()
	var stored bytes.Buffer
	compressor := gzip.NewWriter(&stored)
	if _, err := compressor.Write(text); errors.Join(err, compressor.Close()) != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

// The fixture fills every field of version 1. Add a file for a later version, and never edit this one.
func TestVersion1OpensWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/v1/snapshot.json")
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := snapshot.Decode(compressed(t, text))
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := decoded.Encode()
	again, err := snapshot.Decode(stored)
	if want, _ := document.FromJSON(text); err != nil || !document.Equal(document.Plain(again), want) {
		t.Errorf("it comes back as %+v, %v", again, err)
	}
}

func TestDecodeTellsNewerFromDamaged(t *testing.T) {
	for stored, newer := range map[string]bool{
		string(compressed(t, []byte(`{"version": 2, "objects": 7}`))): true,
		string(compressed(t, []byte(`{"version": 1, "objects": 7}`))): false,
		string(compressed(t, []byte(`{}`))):                           false,
		`{"version": 1}`:                                              false,
	} {
		if s, err := snapshot.Decode([]byte(stored)); s != nil || err == nil || errors.Is(err, snapshot.ErrNewer) != newer {
			t.Errorf("%q gives %v and %v", stored, s, err)
		}
	}
}

func TestSnapshotPastTheLimitKeepsOnlyDigests(t *testing.T) {
	noise := make([]byte, snapshot.MaxBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	object := manifest.Object{Kind: "ConfigMap", Name: "large"}
	s := &snapshot.Snapshot{Version: 1, Objects: []snapshot.Entry{{Object: object, Digest: "d", Manifest: json.RawMessage(fmt.Sprintf(`"%x"`, noise))}}}
	if _, err := s.Encode(); !errors.Is(err, snapshot.ErrTooLarge) {
		t.Fatalf("got %v", err)
	}
	smaller := s.WithoutManifests()
	_, err := smaller.Encode()
	if _, canRepair := smaller.Manifests([]manifest.Object{object}); err != nil || canRepair || !smaller.TooLarge || smaller.Objects[0].Digest != "d" {
		t.Errorf("got %+v, %v", smaller, err)
	}
}
