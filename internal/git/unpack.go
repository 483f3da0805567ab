package git

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// ErrTooLarge means that the commits do not fit into the cache.
var ErrTooLarge = errors.New("it is too large")

// errCrowded means that they may fit once other fetches have ended.
var errCrowded = errors.New("other fetches take the memory for now")

// What an object, and an entry of a folder, take beside their bytes.
const objectOverhead, entryOverhead = 160, 64

// unpacking is one pack on its way into a store, which takes all of it or nothing.
type unpacking struct {
	*store
	added map[plumbing.Hash]stored
	order []plumbing.Hash
	// taken is the size of what has been added, and inFlight is that of all the cache's fetches.
	taken, limit int64
	inFlight     *atomic.Int64
}

// unpack checks each object's size before it is inflated, which the library's own parser cannot do.
func (s *store) unpack(pack io.Reader, limit int, inFlight *atomic.Int64) error {
	u := &unpacking{store: s, added: map[plumbing.Hash]stored{}, limit: int64(limit), inFlight: inFlight}
	defer func() { u.release(u.taken) }()
	scanner := packfile.NewScanner(pack)
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	if err := u.take(int64(count) * objectOverhead); err != nil {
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
	if size < 0 || size > u.limit-int64(u.size)-u.taken {
		return ErrTooLarge
	}
	if u.taken += size; u.inFlight.Add(size) > u.limit {
		return errCrowded
	}
	return nil
}

func (u *unpacking) release(size int64) {
	u.taken -= size
	u.inFlight.Add(-size)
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
	u.release(int64(len(delta)))
	if err := u.take(int64(size)); err != nil {
		return nil, err
	}
	return packfile.PatchDelta(base.Data, delta)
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
			revisions[hash], err = u.revisionOf(hash)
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

// revisionOf is zero for a tag of something other than a commit.
func (u *unpacking) revisionOf(hash plumbing.Hash) (revision, error) {
	found := u.find(hash)
	if found.kind == plumbing.TagObject {
		var tag object.Tag
		if err := found.decode(&tag); err != nil || tag.TargetType != plumbing.CommitObject && tag.TargetType != plumbing.TagObject {
			return revision{}, err
		}
		return u.revisionOf(tag.Target)
	}
	var decoded object.Commit
	if err := found.decode(&decoded); err != nil {
		return revision{}, err
	}
	r := revision{root: u.find(decoded.TreeHash).Object}
	if len(decoded.ParentHashes) > 0 {
		r.parent = decoded.ParentHashes[0]
	}
	if r.root == nil {
		return r, errIncomplete
	}
	return r, nil
}
