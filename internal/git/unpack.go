package git

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

const (
	// What an object, and an entry of a folder, take beside their bytes.
	objectOverhead, entryOverhead = 160, 64
	// unpackingOverhead is what each object takes beside that, until its pack has been read.
	unpackingOverhead = 128
	// maxTags is how many tags may lead from one to the next.
	maxTags = 100
)

// unpacking is one pack on its way into a store, which takes all of it or nothing.
type unpacking struct {
	*store
	added map[plumbing.Hash]stored
	order []plumbing.Hash
	claim *claim
	// taken is the size of what has been added.
	taken int64
}

// unpack checks each object's size before it is inflated, which the library's own parser cannot do.
func (s *store) unpack(pack io.Reader, memory *claim) error {
	u := &unpacking{store: s, added: map[plumbing.Hash]stored{}, claim: memory}
	scanner := packfile.NewScanner(pack)
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	if err := cmp.Or(u.take(int64(count)*objectOverhead), memory.take(int(count)*unpackingOverhead)); err != nil {
		return err
	}
	byOffset := map[int64]stored{}
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		if byOffset[header.Offset], err = u.next(scanner, header, byOffset); err != nil {
			return err
		}
	}
	revisions, err := u.link()
	if err != nil {
		return err
	}
	maps.Copy(s.objects, u.added)
	maps.Copy(s.revisions, revisions)
	if i := slices.IndexFunc(u.order, func(hash plumbing.Hash) bool { return u.added[hash].kind == plumbing.CommitObject }); i >= 0 {
		s.latest = u.order[i]
	}
	s.size += int(u.taken)
	return nil
}

func (u *unpacking) take(size int64) error {
	u.taken += size
	return u.claim.take(int(min(size, math.MaxInt)))
}

func (u *unpacking) release(size int64) {
	u.taken -= size
	u.claim.release(int(size))
}

func (u *unpacking) find(hash plumbing.Hash) stored { return cmp.Or(u.objects[hash], u.added[hash]) }

func (u *unpacking) next(scanner *packfile.Scanner, header *packfile.ObjectHeader, byOffset map[int64]stored) (stored, error) {
	if err := u.take(header.Length); err != nil {
		return stored{}, err
	}
	inflated := &fixedBuffer{make([]byte, 0, header.Length)}
	if _, _, err := scanner.NextObject(inflated); err != nil {
		return stored{}, err
	}
	kind, data := header.Type, inflated.data
	if kind.IsDelta() {
		base := byOffset[header.OffsetReference]
		if kind == plumbing.REFDeltaObject {
			base = u.find(header.Reference)
		}
		var err error
		if data, err = u.patch(base, data); err != nil {
			return stored{}, err
		}
		kind = base.kind
	}
	hash := plumbing.ComputeHash(kind, data)
	if known := u.find(hash); known.Object != nil {
		u.release(int64(len(data) + objectOverhead))
		return known, nil
	}
	u.added[hash], u.order = stored{kind, &commit.Object{ID: string(hash[:]), Data: data}}, append(u.order, hash)
	return u.added[hash], nil
}

// patch applies a delta, which begins with the sizes of its base and its result.
func (u *unpacking) patch(base stored, delta []byte) ([]byte, error) {
	_, skipped := binary.Uvarint(delta)
	if base.Object == nil || skipped <= 0 {
		return nil, errIncomplete
	}
	size, _ := binary.Uvarint(delta[skipped:])
	defer u.release(int64(len(delta)))
	if err := u.take(int64(size)); err != nil {
		return nil, err
	}
	// The library doubles its buffer as it goes, so the result is copied to one of the right size.
	if err := u.claim.take(2 * int(size)); err != nil {
		return nil, err
	}
	defer u.claim.release(2 * int(size))
	data, err := packfile.PatchDelta(base.Data, delta)
	return bytes.Clone(data), err
}

// fixedBuffer refuses more than its capacity.
type fixedBuffer struct{ data []byte }

func (b *fixedBuffer) Write(p []byte) (int, error) {
	if len(p) > cap(b.data)-len(b.data) {
		return 0, errors.New("the server has sent an object that is longer than it says")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

var errIncomplete = errors.New("the server has left out a part of a commit")

// link fills in the entries of each new folder, and returns the new revisions.
func (u *unpacking) link() (map[plumbing.Hash]revision, error) {
	revisions := map[plumbing.Hash]revision{}
	for _, hash := range u.order {
		var err error
		switch added := u.added[hash]; added.kind {
		case plumbing.TreeObject:
			err = u.linkFolder(added)
		case plumbing.CommitObject, plumbing.TagObject:
			revisions[hash], err = u.revisionOf(hash, 0)
		default:
		}
		if err != nil {
			return nil, err
		}
	}
	return revisions, nil
}

func (s stored) decode(into object.Object) error {
	if s.Object == nil {
		return errIncomplete
	}
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(s.kind)
	_, _ = encoded.Write(s.Data) // It is in memory.
	return into.Decode(encoded)
}

func (u *unpacking) linkFolder(folder stored) error {
	// The library copies the folder, and makes a list in which the shortest entry takes a few times its bytes.
	const copies = 6
	if err := u.claim.take(copies * len(folder.Data)); err != nil {
		return err
	}
	defer u.claim.release(copies * len(folder.Data))
	var tree object.Tree
	if err := cmp.Or(folder.decode(&tree), u.take(int64(len(tree.Entries))*entryOverhead)); err != nil {
		return err
	}
	folder.Entries = make([]commit.Entry, len(tree.Entries))
	for i, entry := range tree.Entries {
		linked := commit.Entry{Name: entry.Name, Type: commit.File, Object: u.find(entry.Hash).Object}
		switch entry.Mode {
		case filemode.Dir:
			linked.Type = commit.Folder
		case filemode.Symlink:
			linked.Type = commit.Link
		case filemode.Submodule:
			linked.Type, linked.Object = commit.Submodule, &commit.Object{ID: string(entry.Hash[:])}
		}
		if linked.Object == nil {
			return errIncomplete
		}
		folder.Entries[i] = linked
	}
	slices.SortFunc(folder.Entries, func(a, b commit.Entry) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// revisionOf is zero for a tag of something other than a commit. tags counts those that have led to the object.
func (u *unpacking) revisionOf(hash plumbing.Hash, tags int) (revision, error) {
	found := u.find(hash)
	if found.Object == nil {
		return revision{}, errIncomplete
	}
	// Git writes these two headers first. The library would decode all the others too, and the message.
	first, rest, _ := bytes.Cut(found.Data, []byte("\n"))
	second, _, _ := bytes.Cut(rest, []byte("\n"))
	if found.kind == plumbing.TagObject {
		if tags == maxTags || string(second) != "type commit" && string(second) != "type tag" {
			return revision{}, nil
		}
		return u.revisionOf(hashAfter("object ", first), tags+1)
	}
	r := revision{root: u.find(hashAfter("tree ", first)).Object, parent: hashAfter("parent ", second)}
	if r.root == nil {
		return r, errIncomplete
	}
	return r, nil
}

// hashAfter is zero for any other header.
func hashAfter(name string, header []byte) plumbing.Hash {
	if value, has := bytes.CutPrefix(header, []byte(name)); has && len(value) == 2*len(plumbing.ZeroHash) {
		return plumbing.NewHash(string(value))
	}
	return plumbing.ZeroHash
}
