package manifest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Render is all that an Application's sources give at some revisions, hooks included. Secrets are masked.
type Render []document.Document

// Digest is the same for renders that have the same objects, in any order.
func (r Render) Digest() string {
	digests := make([]string, len(r))
	for i, object := range r {
		digests[i] = document.Digest(object)
	}
	slices.Sort(digests)
	return document.Digest(digests)
}

// HasObjects is false for a render that has at most hooks.
func (r Render) HasObjects() bool {
	return slices.ContainsFunc(r, func(object document.Document) bool { return !IsHook(object) })
}

// DiffersOnlyByChance reports whether other differs only in fields that are random, as with randAlphaNum.
// again is a second render of the same revisions as r. Objects are paired by position, since a name can be random too.
func (r Render) DiffersOnlyByChance(other, again Render) bool {
	if len(other) != len(r) || len(again) != len(r) {
		return false
	}
	for i := range r {
		random := map[string]bool{}
		for _, field := range Diff(r[i], again[i]) {
			// The second render is had by writing a commit in capitals, and a manifest may quote its commit.
			from, isText := field.From.(string)
			to, _ := field.To.(string)
			random[field.Pointer] = !isText || !strings.EqualFold(from, to)
		}
		if slices.ContainsFunc(Diff(r[i], other[i]), func(field Field) bool { return !random[field.Pointer] }) {
			return false
		}
	}
	return true
}

// containerImage matches the pointer of a container's image, in a Pod or in any kind that has a Pod's template.
var containerImage = regexp.MustCompile(`/(containers|initContainers|ephemeralContainers)/\d+/image$`)

// DiffersOnlyInImages reports whether other has other container images, and is otherwise the same.
// It is false where there is a Secret with data, since its mask would hide a change.
func (r Render) DiffersOnlyInImages(other Render) bool {
	if len(other) != len(r) {
		return false
	}
	differs := false
	for i := range r {
		if isMaskedSecret(r[i]) {
			return false
		}
		for _, field := range Diff(r[i], other[i]) {
			if differs = containerImage.MatchString(field.Pointer); !differs {
				return false
			}
		}
	}
	return differs
}
