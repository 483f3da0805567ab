package manifest

import (
	"strconv"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Difference is one place where two objects disagree.
type Difference struct {
	Path     problem.Path
	From, To any
	// Added and Removed tell a key or an item that is absent on one side from one that is null there.
	Added, Removed bool
}

// Walk calls visit for each place where two objects differ, a parent before its children and in order of key.
// It goes on into the keys or the items of a place only if visit returns true. Every comparison of two objects is built on it.
func Walk(from, to document.Document, visit func(Difference) (enter bool)) {
	walk(Difference{From: map[string]any(from), To: map[string]any(to)}, visit)
}

func walk(d Difference, visit func(Difference) bool) {
	same := !d.Added && !d.Removed && document.Equal(d.From, d.To)
	if same || !visit(d) {
		return
	}
	fromObject, _ := d.From.(map[string]any)
	toObject, _ := d.To.(map[string]any)
	for _, key := range document.Keys(fromObject, toObject) {
		from, had := fromObject[key]
		to, has := toObject[key]
		walk(Difference{Path: d.Path.Key(key), From: from, To: to, Added: !had, Removed: !has}, visit)
	}
	fromList, _ := d.From.([]any)
	toList, _ := d.To.([]any)
	for i := range max(len(fromList), len(toList)) {
		item := Difference{Path: d.Path.Index(i), Added: i >= len(fromList), Removed: i >= len(toList)}
		if !item.Added {
			item.From = fromList[i]
		}
		if !item.Removed {
			item.To = toList[i]
		}
		walk(item, visit)
	}
}

// IsBetweenObjects reports whether both sides are objects.
func (d Difference) IsBetweenObjects() bool {
	_, wasObject := d.From.(map[string]any)
	_, isObject := d.To.(map[string]any)
	return wasObject && isObject
}

func (d Difference) isBetweenLists() bool {
	_, wasList := d.From.([]any)
	_, isList := d.To.([]any)
	return wasList && isList
}

// Keys returns the path with its list positions as text.
func (d Difference) Keys() []string {
	keys := make([]string, len(d.Path))
	for i, step := range d.Path {
		if keys[i] = step.Key; step.IsIndex {
			keys[i] = strconv.Itoa(step.Index)
		}
	}
	return keys
}

// LastKey returns the key of the place, or "" for the root and for an item of a list.
func (d Difference) LastKey() string {
	if len(d.Path) == 0 {
		return ""
	}
	return d.Path[len(d.Path)-1].Key
}

func (d Difference) pointer() string {
	pointer := ""
	for _, key := range d.Keys() {
		pointer = below(pointer, key)
	}
	return pointer
}
