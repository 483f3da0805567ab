package commit

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// role is what a source reads a file for.
type role int

const (
	unread role = iota
	asChart
	// asOwnValues is a value file of a chart in the same commit, which a split can pin. asValues is any other.
	asOwnValues
	asValues
	// asParameter is a file whose text becomes one Helm value.
	asParameter
	asKustomization
	// asOverride is an .argocd-source.yaml.
	asOverride
	asManifest
)

// A use is a file or a folder that a source reads.
type use struct {
	path string
	// roleOf takes a path below that one, which is empty for itself.
	roleOf func(below string) role
}

func always(r role) func(string) role { return func(string) role { return r } }

// The tools, as an Application's status names them.
const (
	helmTool      = "Helm"
	kustomizeTool = "Kustomize"
	directoryTool = "Directory"
	pluginTool    = "Plugin"
)

// The limits of a reading. Links can multiply the paths, or lead back to their own folder.
const maxUses, maxNesting = 10000, 8

// reading is what one source reads in one tree.
type reading struct {
	tree Entry
	// source has the settings of its .argocd-source files merged in, and overrides has those alone.
	source, overrides document.Document
	// sameCommit has the names, such as $values, of the ref sources that are at this commit too.
	sameCommit []string
	tool       string
	uses       []use
	// opaque is true where any file may matter.
	opaque bool
	// visited has each Chart.yaml, and the folder of each kustomization, that has been read.
	visited map[string]bool
	// nesting counts the links that readFolder is in the middle of.
	nesting int
	err     error
}

// read works out what the source reads, and what the other sources of the Application read through its ref.
func (q *Question) read(tree Entry, source change.Source, all []change.Source) *reading {
	r := &reading{tree: tree, visited: map[string]bool{}}
	source.Overlay = ""
	r.source = source.Document()
	for _, other := range all {
		shares := other.RepoURL == source.RepoURL && other.Revision == source.Revision
		if shares && other.Ref != "" {
			r.sameCommit = append(r.sameCommit, "$"+other.Ref)
		}
		if source.Ref != "" && (!shares || other.Path == "") { // A chart in this commit reads its own.
			other.Overlay = ""
			r.readThroughRef(other.Document(), "$"+source.Ref)
		}
	}
	if source.Path == "" && source.Ref != "" {
		return r
	}
	folder := r.follow(source.Path, asManifest)
	r.mergeOverrides(folder.path, q.Application)
	// Argo CD can put the commit's ID into the render.
	r.opaque = r.opaque || folder.Type != Folder || strings.Contains(string(r.source.JSON()), "ARGOCD_APP_REVISION")
	switch r.tool = r.toolFor(folder.Entry); r.tool {
	case helmTool:
		r.readHelm(folder.path)
	case kustomizeTool:
		r.readKustomize(folder.path)
	case directoryTool:
		r.readDirectory(folder)
	default:
		r.opaque = true
	}
	return r
}

func (r *reading) toolFor(folder Entry) string {
	for _, tool := range []string{pluginTool, helmTool, kustomizeTool, directoryTool} {
		if r.source[strings.ToLower(tool)] != nil {
			return tool
		}
	}
	switch {
	case kustomizationIn(folder) != "":
		return kustomizeTool
	case folder.child("Chart.yaml").Type != Absent:
		return helmTool
	}
	return directoryTool
}

// follow locates a path. The links on the way are read in the given role, since another target is another file.
func (r *reading) follow(file string, as role) location {
	found, err := r.tree.locate(file)
	if len(r.uses) > maxUses {
		err = fmt.Errorf("the source reads over %d paths", maxUses)
	} else if r.nesting > maxNesting {
		err = fmt.Errorf("the link %s leads back to its own folder, or through over %d others", file, maxNesting)
	}
	if r.err = cmp.Or(r.err, err); r.err != nil {
		return location{}
	}
	for _, link := range found.links {
		r.uses = append(r.uses, use{link, always(as)})
	}
	if found.Type == Submodule {
		r.uses = append(r.uses, use{found.path, always(as)})
	}
	return found
}

func (r *reading) readFile(file string, as role) location {
	found := r.follow(file, as)
	if r.err == nil {
		r.uses = append(r.uses, use{found.path, always(as)})
	}
	return found
}

// readFolder reads all beneath a path, and where the links among that lead.
func (r *reading) readFolder(folder string, linksAs role, roleOf func(below string) role) {
	found := r.follow(folder, linksAs)
	if r.err != nil {
		return
	}
	r.uses = append(r.uses, use{found.path, roleOf})
	r.nesting++
	defer func() { r.nesting-- }()
	found.walk("", func(link string, e Entry) {
		if e.Type != Link || r.err != nil {
			return
		}
		target, _ := r.tree.locate(path.Join(found.path, link)) // The call below reports an error.
		as := roleOf(link)
		if target.Type == Folder {
			as = cmp.Or(as, linksAs)
		}
		r.readFolder(path.Join(found.path, link), as, func(below string) role { return roleOf(path.Join(link, below)) })
	})
}

// mergeOverrides takes in the files in which Argo CD, and its Image Updater, let Git override a source's settings.
func (r *reading) mergeOverrides(folder, application string) {
	r.overrides = document.Document{}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + application + ".yaml"} {
		file := r.readFile(path.Join(folder, name), asOverride)
		if file.Type != File {
			continue
		}
		patch, err := yaml.YAMLToJSON(file.Data)
		if string(patch) == "null" {
			continue
		}
		merged, mergeErr := jsonpatch.MergePatch(r.source.JSON(), patch)
		source, decodeErr := document.FromJSON(merged)
		override, _ := document.FromJSON(patch)
		if cmp.Or(err, mergeErr, decodeErr) != nil {
			r.opaque = true
			continue
		}
		r.source, r.overrides = source, change.MergeValues(r.overrides, override)
	}
}

func (r *reading) readDirectory(folder location) {
	options := r.source.Object("directory")
	for option := range options { // A newer one may select other files.
		r.opaque = r.opaque || !slices.Contains([]string{"recurse", "include", "exclude", "jsonnet"}, option)
	}
	include, exclude := rule.Glob(options.Text("include")), rule.Glob(options.Text("exclude"))
	roleOf := func(below string) role {
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(below))
		inReach := options.Bool("recurse") || !strings.Contains(below, "/")
		isOverride := strings.HasPrefix(below, ".argocd-source")
		if isManifest && inReach && !isOverride && include.Matches(below) && (exclude == "" || !exclude.Matches(below)) {
			return asManifest
		}
		return unread
	}
	r.readFolder(folder.path, asManifest, roleOf)
	folder.walk("", func(file string, e Entry) {
		if e.Type == Submodule && options.Bool("recurse") {
			r.readFile(path.Join(folder.path, file), asManifest)
		}
		// Jsonnet can import any file.
		r.opaque = r.opaque || path.Ext(file) == ".jsonnet" && roleOf(file) != unread
	})
}
