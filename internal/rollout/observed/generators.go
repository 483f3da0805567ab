package observed

import (
	"cmp"
	"iter"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// NamingOf reduces a set to what decides which Applications it generates, and for which clusters. The Argo CD API can
// generate from that although it refuses a templated project, and its answer has none of the template's values.
func NamingOf(set document.Document) document.Document {
	naming := document.Document{"apiVersion": document.APIVersion, "kind": document.KindApplicationSet}
	for _, field := range [][]string{
		{"metadata", "name"},
		{"metadata", "namespace"},
		{"spec", "generators"},
		{"spec", "goTemplate"},
		{"spec", "goTemplateOptions"},
		{"spec", "applyNestedSelectors"},
		{"spec", "templatePatch"},
		{"spec", "template", "metadata", "name"},
		{"spec", "template", "spec", "destination"},
	} {
		if value := set.Get(field...); value != nil {
			naming.Set(value, field...)
		}
	}
	project := set.Template().Text("spec", "project")
	if strings.Contains(project, "{{") {
		project = "default"
	}
	naming.Set(project, "spec", "template", "spec", "project")
	return naming
}

// Generators yields the kind and the settings of each generator of a set, those within a matrix or a merge included.
func Generators(set document.Document) iter.Seq2[string, document.Document] {
	return func(yield func(string, document.Document) bool) {
		for left := set.Objects("spec", "generators"); len(left) > 0; left = left[1:] {
			for _, kind := range document.Keys(left[0], nil) {
				settings := left[0].Object(kind)
				if left = append(left, settings.Objects("generators")...); !yield(kind, settings) {
					return
				}
			}
		}
	}
}

// listInterval is a minute, unless a generator calls a service outside Argo CD. Those have rate limits,
// so the agent asks no more often than the set's controller does.
func listInterval(set document.Document) time.Duration {
	var ofController time.Duration
	isFixed, callsOthers := true, false
	for kind, settings := range Generators(set) {
		usual := 3 * time.Minute
		switch kind {
		case "list", "matrix", "merge", "selector":
			continue
		case "clusters":
			isFixed = false
			continue
		case "scmProvider", "pullRequest", "plugin":
			usual, callsOthers = 30*time.Minute, true
		}
		seconds, _ := settings["requeueAfterSeconds"].(int64)
		own := cmp.Or(time.Duration(min(max(seconds, 0), 24*60*60))*time.Second, usual)
		isFixed, ofController = false, min(cmp.Or(ofController, own), own)
	}
	switch {
	case isFixed:
		return 0
	case callsOthers:
		return max(time.Minute, ofController)
	}
	return time.Minute
}
