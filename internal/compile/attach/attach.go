// Package attach compiles rules into an object that someone else owns, and keeps on that object what it takes to undo that.
//
// It is pure, and may import compile and what compile may.
package attach

import (
	"encoding/json"
	"fmt"
	"slices"

	k8sjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Annotation holds an Attachment, on the target's own metadata. An empty value
// means none, because the Argo CD API cannot remove an annotation from a set.
const Annotation = "argosync.io/attachment"

// Version is the format of Attachment that this release writes and reads.
const Version = 1

// Attachment says who patched an object that someone else owns, with what, and how to undo it.
type Attachment struct {
	Version int    `json:"version"`
	Owner   string `json:"owner"`

	Rules       []string            `json:"rules"`
	Labels      map[string]string   `json:"labels,omitempty"`
	Enforcement compile.Enforcement `json:"enforcement,omitempty"`

	Edits []Edit `json:"edits,omitempty"`
}

// Decode reads the value of Annotation. It returns nil for an empty one.
func Decode(text string) (*Attachment, error) {
	if text == "" {
		return nil, nil
	}
	var a Attachment
	err := k8sjson.Unmarshal([]byte(text), &a) // It keeps whole numbers whole.
	switch {
	case a.Version != Version && a.Version != 0:
		return nil, fmt.Errorf("it has version %d, and this release reads version %d", a.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("it is not the JSON of a record: %w", err)
	case a.Version == 0 || a.Owner == "" || slices.ContainsFunc(a.Edits, func(e Edit) bool { return len(e.Path) == 0 }):
		return nil, fmt.Errorf("it lacks a part that a record of version %d has", Version)
	}
	return &a, nil
}

// Attach compiles a's rules into a live object, in place of the earlier attachment if that is not nil.
// The result's document carries the attachment, and of the rest of metadata only labels and annotations.
// Problem paths start at "target" where Compile's start at "manifest".
func (a Attachment) Attach(live document.Document, earlier *Attachment) (*compile.Result, problem.List) {
	detached := Detach(live, earlier)
	result, problems := compile.Compile(compile.Input{
		Manifest: string(detached.JSON()), Rules: a.Rules,
		Options: compile.Options{Labels: a.Labels, Enforcement: a.Enforcement},
	})
	for _, p := range problems {
		if len(p.Path) > 0 && p.Path[0].Key == "manifest" {
			p.Path[0].Key = "target"
		}
	}
	if result == nil {
		return nil, problems
	}
	a.Version, a.Edits = Version, editsBetween(detached, result.Document)
	keepOrder(result.Document, live, a.Edits)
	text, _ := json.Marshal(a) // Strings and decoded JSON always encode.
	result.Document.Set(string(text), "metadata", "annotations", Annotation)
	if !live.IsSet() {
		result.Document.DeleteIfEmpty("spec", "syncPolicy") // Argo CD would, and that is no hand edit.
	}
	return result, problems
}

// Detach returns a live object as its owner would have it without the attachment, which may be nil.
// A field that someone has set since the attachment did keeps their value.
func Detach(live document.Document, a *Attachment) document.Document {
	detached := Patchable(live)
	if a == nil {
		return detached
	}
	undo(detached, a.Edits)
	detached.Template().Delete("metadata", "annotations", policy.Annotation)
	detached.Template().DeleteIfEmpty("metadata", "annotations")
	return detached
}

// Patchable returns a copy of the parts of a live object that rules can change, without the attachment.
func Patchable(live document.Document) document.Document {
	part := document.Document{"apiVersion": document.APIVersion, "kind": live.Kind()}
	part.Set(live["spec"], "spec")
	for _, key := range []string{"name", "namespace", "labels", "annotations"} {
		if value := live.Get("metadata", key); value != nil {
			part.Set(value, "metadata", key)
		}
	}
	part.Delete("metadata", "annotations", Annotation)
	return part.WithoutServerFields()
}
