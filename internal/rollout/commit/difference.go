package commit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// edit is a file that differs for the Application.
type edit struct {
	path string
	// content identifies what the file has become.
	content string
	claims  []rule.FileChange
	// fixed is true if a split cannot pin it, since something reads it as other than its own chart's values.
	fixed bool
}

// mover is a source that moves to the commit.
type mover struct {
	change.Move
	after change.Source
	// tree is what was deployed, with the files of an earlier split in place.
	tree     Entry
	isPlugin bool
}

// commitItself stands for a commit that may change the render with no file changed.
const commitItself = "the commit's ID"

// editsUpTo lists what differs between what was deployed and a tree, in order of path.
func (j *judging) editsUpTo(tree Entry) ([]edit, error) {
	defer j.target.Share.Mark()() // A search of earlier commits keeps only a few lists at a time.
	edits := map[string]*edit{}
	for _, m := range j.movers {
		err := j.addEdits(edits, m, tree)
		if err := cmp.Or(j.shareErr(), tree.Share.Err(), err); err != nil {
			return nil, err
		}
	}
	sorted := make([]edit, 0, len(edits))
	for _, file := range slices.Sorted(maps.Keys(edits)) {
		sorted = append(sorted, *edits[file])
	}
	return sorted, nil
}

func (j *judging) addEdits(edits map[string]*edit, m mover, tree Entry) error {
	from, to := j.read(m.tree, m.after, j.After.Sources), j.read(tree, m.after, j.After.Sources)
	readings := []*reading{from, to}
	if !j.sameSettings { // The commit may ship with the settings pinned.
		readings = append(readings, j.read(m.tree, m.Before, j.Before.Sources), j.read(tree, m.Before, j.Before.Sources))
	}
	add := func(file, content string, fixed bool, claims ...change.Claim) {
		for _, kinds := range claims {
			e := cmp.Or(edits[file], &edit{path: file, content: content})
			for _, uninspected := range m.after.Kinds() {
				e.claims = append(e.claims, rule.FileChange{Path: file, Kinds: kinds, Uninspected: uninspected})
			}
			e.fixed, edits[file] = e.fixed || fixed, e
		}
	}

	var err error
	opaque := m.isPlugin || from.tool != to.tool || !slices.Equal(from.tools, to.tools) && from.tool != from.tools[0]
	judged := map[string][]role{}
	for _, r := range readings {
		opaque, err = opaque || r.opaque, cmp.Or(err, r.err)
		for _, u := range r.uses {
			compare(u.path, m.tree.at(u.path), tree.at(u.path), func(file string, before, after Entry) {
				as := u.roleOf(strings.TrimPrefix(file[len(u.path):], "/"))
				if as == unread || slices.Contains(judged[file], as) {
					return
				}
				if before.Type == Submodule || after.Type == Submodule {
					err = cmp.Or(err, fmt.Errorf("the submodule %s has changed, and the agent does not look inside one", file))
				}
				j.target.keep(file)
				judged[file] = append(judged[file], as)
				isLink := before.Type == Link || after.Type == Link
				add(file, contentOf(after, as), as != asOwnValues || isLink, j.claimsOf(as, before, after, from, to)...)
			})
		}
	}
	if opaque {
		compare("", m.tree, tree, func(file string, _, after Entry) {
			if m.isPlugin || edits[file] == nil {
				j.target.keep(file)
				add(file, contentOf(after, asManifest), true, manifestsClaim)
			}
			edits[file].fixed = true
		})
		if len(edits) == 0 {
			add(commitItself, m.after.Revision, true, manifestsClaim)
		}
	}
	return err
}

func (j *judging) claimsOf(as role, before, after Entry, from, to *reading) []change.Claim {
	switch as {
	case asChart:
		return []change.Claim{chartClaim}
	case asParameter:
		return []change.Claim{valuesClaim}
	case asOverride:
		return claimsOfOverride(from.source, to.source, j.Policy.ImageKeys())
	case asOwnValues, asValues, asKustomization:
		return claimsOfFile(as, before, after, j.Policy.ImageKeys())
	default:
		return []change.Claim{manifestsClaim}
	}
}

// contentOf leaves out the comments and the layout of a file that is only read as data.
func contentOf(e Entry, as role) string {
	if e.Type == Absent {
		return ""
	}
	if as == asOwnValues || as == asValues || as == asKustomization || as == asOverride {
		if values, isYAML := parseYAML(e); isYAML {
			return document.Digest(values)
		}
	}
	return fmt.Sprintf("%d %x", e.Type, e.ID)
}
