package agent

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func TestPollsSignalNewsAndBackOffFromObjectsThatKeepChanging(t *testing.T) {
	rendered, child := manifest.Object{Kind: "Service", Name: "it"}, manifest.Object{Kind: "Endpoints", Name: "it"}
	application := observed.ApplicationOf(document.Document{"status": map[string]any{"resources": []any{map[string]any{"kind": "Service", "name": "it"}}}})
	var said string
	polled := &turn{Poll: evidence.Poll{Application: application}}
	polled.signal = func(signal evidence.Signal) {
		if said = "failed "; signal.Err == nil {
			said, polled.Versions = "news ", signal.Versions
		}
	}
	var got []string
	for i, version := range strings.Fields("1 1 2 3 4 5 6 7 7 error error 7") {
		r := rounds{readVersions: func(observed.Name) (map[manifest.Object]string, error) {
			if version == "error" {
				return nil, errors.New("503")
			}
			return map[manifest.Object]string{rendered: version, child: fmt.Sprint(i)}, nil
		}}
		said = ""
		wait := r.poll(polled, polled.Poll)
		got = append(got, fmt.Sprint(said, wait.Seconds()))
	}
	const want = "news 10, 10, news 10, news 20, news 40, news 80, news 160, news 160, 10, failed 10, 10, news 10"
	if strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
}
