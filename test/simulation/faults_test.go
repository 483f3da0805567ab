package simulation_test

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// eventfulDay has a step for each use of an answer, and returns what was synced and what ran after each.
func eventfulDay(w *world) string {
	story := ""
	for _, step := range []func(){
		func() { w.push(unrelated) },
		func() { w.push(newToken); w.bump("dev") },
		func() { w.editByHand(w.app("prod")) },
		func() { w.release(record.ReleaseOptions{Class: "all"}); w.push(unrelated) },
		func() { w.tell("dev", record.RollBack) },
		func() { w.push(unrelated) },
		func() { w.push(newSetting) },
		func() { w.release(record.ReleaseOptions{Class: "all"}) },
	} {
		step()
		w.settle()
		story += fmt.Sprintln(w.started, w.app("dev").live.content, w.app("prod").live.content, w.app("prod").live.edited, w.status("dev").Reason, w.status("prod").Reason)
	}
	return story
}

func TestNoSingleErrorChangesWhatIsDeployed(t *testing.T) {
	t.Parallel()
	fields := "classes: [" + class("all", "chart_version", "split", "soak: 3s", "") + "], prune: true, guards: [{name: data, maxDeletions: 0}]" + corrects
	// run fails one query, and gives it an answer beside its error that must not be believed.
	run := func(failing int) (story string, topics []topic) {
		w := blindWorld(t, fields, "dev", "prod")
		w.intercept = func(q question) reply {
			if topics = append(topics, q.topic); len(topics) != failing {
				return nil
			}
			return misleadingRefusal("no answer")
		}
		return eventfulDay(w), topics
	}
	want, topics := run(0)
	t.Logf("%d queries, and with no error:\n%s", len(topics), want)
	for i, topic := range topics {
		if got, _ := run(i + 1); got != want {
			t.Fatalf("when query %d, about %s, fails:\n%s", i+1, topic, got)
		}
	}
}
