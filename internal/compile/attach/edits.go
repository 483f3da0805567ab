package attach

import (
	"slices"
	"strconv"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Edit is one change that an attachment made. What it wrote is kept as a digest of the canonical
// form, since Argo CD adds and drops empty values. With none of the last three set, it removed Was.
type Edit struct {
	// Path has keys, and the position of a source.
	Path []string `json:"path"`
	// Was is the displaced value, if there was one.
	Was any `json:"was,omitempty"`

	Wrote string `json:"wrote,omitempty"`
	// Added has the items that joined a list, whose other items stay the owner's.
	Added []string `json:"added,omitempty"`
	// Created marks an object that was made to hold later edits.
	Created bool `json:"created,omitempty"`
}

// editsBetween lists the smallest edits that turn before into after, each parent before its children.
func editsBetween(before, after document.Document) []Edit {
	canonical := after.Canonical()
	var edits []Edit
	manifest.Walk(before, after, func(d manifest.Difference) bool {
		path := d.Keys()
		written := valueAt(canonical, path)
		_, isObject := d.To.(map[string]any)
		wasList, _ := d.From.([]any)
		nowList, isList := d.To.([]any)
		onlyGrew := len(nowList) > len(wasList) && slices.EqualFunc(wasList, nowList[:len(wasList)], document.Equal)
		switch {
		case d.From == nil && d.To == nil:
		case isObject:
			if d.From == nil {
				edits = append(edits, Edit{Path: path, Created: true})
			}
			return true
		case isList && d.LastKey() == "sources":
			return true
		case onlyGrew && d.LastKey() != "steps":
			edits = append(edits, Edit{Path: path, Added: itemDigests(written)[len(wasList):]})
		default:
			edits = append(edits, Edit{Path: path, Was: d.From, Wrote: digestOrNone(written)})
		}
		return false
	})
	return edits
}

// keepOrder leaves a list as it is in live if only its order differs, as when the owner has added an
// item after the attachment's. Kustomize patches are the exception: the last one wins.
func keepOrder(patched, live document.Document, edits []Edit) {
	sorted := func(d document.Document, path []string) []string {
		return slices.Sorted(slices.Values(itemDigests(valueAt(d.Canonical(), path))))
	}
	for _, e := range edits {
		if e.Added != nil && e.Path[len(e.Path)-1] != "patches" && slices.Equal(sorted(patched, e.Path), sorted(live, e.Path)) {
			putAt(patched, e.Path, valueAt(live, e.Path))
		}
	}
}

// undo reverts the edits that still stand.
func undo(d document.Document, edits []Edit) {
	canonical := d.Canonical()
	// If all that was written has gone, the owner has written the object afresh, and a field that it lacks is their choice.
	wrote := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return e.Wrote == "" && e.Added == nil })
	if len(wrote) > 0 && !slices.ContainsFunc(wrote, func(e Edit) bool { return e.standsIn(canonical) }) {
		return
	}
	for _, e := range slices.Backward(edits) {
		switch {
		case e.Created:
			if object, isObject := valueAt(d, e.Path).(map[string]any); isObject && len(object) == 0 {
				putAt(d, e.Path, nil)
			}
		case !e.standsIn(canonical):
		case e.Added != nil:
			putAt(d, e.Path, withoutItems(valueAt(d, e.Path), itemDigests(valueAt(canonical, e.Path)), e.Added))
		default:
			putAt(d, e.Path, e.Was)
		}
	}
}

func (e Edit) standsIn(canonical document.Document) bool {
	value := valueAt(canonical, e.Path)
	if e.Added != nil {
		return slices.ContainsFunc(itemDigests(value), func(digest string) bool { return slices.Contains(e.Added, digest) })
	}
	return digestOrNone(value) == e.Wrote
}

// withoutItems returns nil in place of an empty list.
func withoutItems(list any, digests, unwanted []string) any {
	items, _ := list.([]any)
	var kept []any
	for i, item := range items {
		if !slices.Contains(unwanted, digests[i]) {
			kept = append(kept, item)
		}
	}
	if kept == nil {
		return nil
	}
	return kept
}

func digestOrNone(value any) string {
	if value == nil {
		return ""
	}
	return document.Digest(value)
}

func itemDigests(list any) []string {
	items, _ := list.([]any)
	digests := make([]string, len(items))
	for i, item := range items {
		digests[i] = document.Digest(item)
	}
	return digests
}

func valueAt(d document.Document, path []string) any {
	holder, keys := holderOf(d, path)
	return holder.Get(keys...)
}

// putAt stores a value, or removes the field if it is nil.
func putAt(d document.Document, path []string, value any) {
	switch holder, keys := holderOf(d, path); {
	case holder == nil || len(keys) == 0:
	case value == nil:
		holder.Delete(keys...)
	default:
		holder.Set(value, keys...)
	}
}

// holderOf returns the source that a path leads through and the rest of the path, or else d and all of it.
func holderOf(d document.Document, path []string) (document.Document, []string) {
	at := slices.Index(path, "sources") + 1
	if at == 0 || at == len(path) {
		return d, path
	}
	sources := d.Objects(path[:at]...)
	if i, err := strconv.Atoi(path[at]); err == nil && i >= 0 && i < len(sources) {
		return sources[i], path[at+1:]
	}
	return nil, nil
}
