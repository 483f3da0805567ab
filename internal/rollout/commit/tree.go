package commit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
)

// Type is what an entry of a folder is.
type Type uint8

// The types. The zero Entry is Absent.
const (
	Absent Type = iota
	File
	Folder
	Link
	Submodule
)

// Object is the content of a file, a link or a folder. It never changes, so commits share it.
type Object struct {
	// ID is equal where the content is. A folder that a split has made has none.
	ID   string
	Data []byte
	// Entries are sorted by name.
	Entries []Entry
}

// Entry is one name in a folder. A commit's tree is the entry of its root.
type Entry struct {
	Name string
	Type Type
	*Object
	// Share, which may be nil, bounds the work on a tree. It is given on the root, and passed on to each entry that is read.
	Share *budget.Share
}

func (e Entry) search(name string) (int, bool) {
	return slices.BinarySearchFunc(e.children(), name, func(child Entry, name string) int { return strings.Compare(child.Name, name) })
}

func (e Entry) children() []Entry {
	if e.Type != Folder {
		return nil
	}
	return e.Entries
}

func (e Entry) child(name string) Entry {
	if i, found := e.search(name); found {
		return e.own(e.Entries[i])
	}
	return Entry{}
}

// own returns one of the children, with the folder's share.
func (e Entry) own(child Entry) Entry {
	child.Share = e.Share
	return child
}

// at follows no link.
func (e Entry) at(file string) Entry {
	for name := range strings.SplitSeq(file, "/") {
		if name != "" {
			e = e.child(name)
		}
	}
	return e
}

// content is empty for anything but a file.
func (e Entry) content() []byte {
	if e.Type != File {
		return nil
	}
	return e.Data
}

// with returns a tree in which one file is replaced, added or removed.
func (e Entry) with(file string, replacement Entry) Entry {
	name, rest, isBelow := strings.Cut(file, "/")
	if isBelow {
		replacement = e.child(name).with(rest, replacement)
	}
	replacement.Name = name
	entries := slices.Clone(e.children())
	i, found := e.search(name)
	if found {
		entries = slices.Delete(entries, i, i+1)
	}
	if replacement.Type != Absent {
		entries = slices.Insert(entries, i, replacement)
	}
	return Entry{Name: e.Name, Type: Folder, Object: &Object{Entries: entries}, Share: e.Share}
}

// walk visits all beneath a folder but the folders, with paths that start at prefix.
func (e Entry) walk(prefix string, visit func(file string, e Entry)) {
	for _, child := range e.children() {
		if e.Share.Err() != nil {
			return
		}
		if file := path.Join(prefix, child.Name); child.Type == Folder {
			e.own(child).walk(file, visit)
		} else {
			visit(file, e.own(child))
		}
	}
}

// compare visits each file, link and submodule that differs at or beneath a path. A rename is two of them.
func compare(at string, before, after Entry, visit func(file string, before, after Entry)) {
	if before.Type == after.Type && (before.Type == Absent || before.ID != "" && before.ID == after.ID) {
		return
	}
	if before.Share.Err() != nil || after.Share.Err() != nil {
		return
	}
	leaf := func(e Entry) Entry {
		if e.Type == Folder {
			return Entry{}
		}
		return e
	}
	if from, to := leaf(before), leaf(after); from.Type != Absent || to.Type != Absent {
		visit(at, from, to)
	}
	for _, child := range before.children() {
		if other := after.child(child.Name); other.Object != child.Object || other.Type != child.Type {
			compare(path.Join(at, child.Name), before.own(child), other, visit)
		}
	}
	for _, child := range after.children() {
		if before.child(child.Name).Type == Absent {
			compare(path.Join(at, child.Name), Entry{}, after.own(child), visit)
		}
	}
}

// maxLinks is how many links one path may go through, as on Linux.
const maxLinks = 40

// location is where a path leads.
type location struct {
	// path goes through no link. It ends early at a submodule.
	path string
	Entry
	// links are those on the way.
	links []string
}

// locate follows a path from the root, and refuses one that leaves the repository.
func (e Entry) locate(file string) (location, error) {
	var found location
	if len(file) > MaxPathBytes {
		return found, longPath(file)
	} else if err := e.Share.Err(); err != nil {
		return found, err
	}
	var names []string
	rest := strings.Split(file, "/")
	leaves := func() error {
		if len(found.links) > 0 {
			return fmt.Errorf("the link %s leaves the repository", found.links[len(found.links)-1])
		}
		return fmt.Errorf("the path %s leaves the repository", file)
	}
	for len(rest) > 0 {
		name := rest[0]
		rest = rest[1:]
		switch {
		case name == "" || name == ".":
			continue
		case name == ".." && len(names) == 0:
			return found, leaves()
		case name == "..":
			names = names[:len(names)-1]
			continue
		}
		here := path.Join(path.Join(names...), name)
		next := e.at(here)
		if len(here) > MaxPathBytes || next.Type == Link && len(next.Data) > MaxPathBytes {
			return found, longPath(file)
		}
		switch next.Type {
		case Link:
			if found.links = append(found.links, here); len(found.links) > maxLinks {
				return found, fmt.Errorf("the links on the way to %s form a circle", file)
			}
			if path.IsAbs(string(next.Data)) {
				return found, leaves()
			}
			rest = append(strings.Split(string(next.Data), "/"), rest...)
		case Submodule:
			names, rest = append(names, name), nil
		default:
			names = append(names, name)
		}
	}
	found.path = path.Join(names...)
	found.Entry = e.at(found.path)
	return found, nil
}
