package history_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func gzipped(t *testing.T, text []byte) []byte {
	t.Helper()
	var stored bytes.Buffer
	compressor := gzip.NewWriter(&stored)
	if _, err := compressor.Write(text); errors.Join(err, compressor.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return stored.Bytes()
}

func TestVersion1IsReadWholeAndCarriedOn(t *testing.T) {
	text, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	f := newFleet(t, "dev", "prod")
	if f.history, err = history.Decode(gzipped(t, text)); err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(f.history)
	if want, _ := json.Marshal(json.RawMessage(text)); !bytes.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}

	f.history.Rollouts[1].Key = described(toTwo).Key // Package migrate finds it.
	f.now, f.app("prod").Group = start.Add(6*time.Minute), "addon=dns"
	f.want(toTwo, "prod")
	f.deploy("prod")
	if want := `#2 addon=dns["chart 1 -> 2"] Finished 1-8, dev 2-3, prod 7-8; 4 Approved prod ann CHG-1`; !strings.Contains(f.String(), want) {
		t.Errorf("got:\n%s\nwant:\n%s", f, want)
	}
}

func TestWhatCannotBeRead(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 3, "since": "then"}`:    "a newer release",
		`{"version": 3}`:                     "a newer release",
		`{}`:                                 "no version",
		`{"version": 1`:                      "not valid JSON",
		`{"version": 1, "since": "then"}`:    "damaged",
		`{"version": 1, "rollouts": [null]}`: "damaged",
		`{"version": 1, "rollouts": [{"stages": "w"}]}`:                                                                        "damaged",
		`{"version": 2, "applications": [{}], "rollouts": [{"syncs": {"of": [0], "at": [], "with": [0], "settings": [{}]}}]}`:  "damaged",
		`{"version": 2, "applications": [{}], "rollouts": [{"syncs": {"of": [1], "at": [0], "with": [0], "settings": [{}]}}]}`: "damaged",
		`{"version": 2, "applications": [{}], "rollouts": [{"syncs": {"of": [0], "at": [0], "with": [1], "settings": [{}]}}]}`: "damaged",
	} {
		_, err := history.Decode(gzipped(t, []byte(text)))
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, record.ErrNewer) != (want == "a newer release") {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
