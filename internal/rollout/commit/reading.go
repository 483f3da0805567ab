package commit

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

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
	// repository and path are the source's. The path may go through links.
	repository, path string
	// refs has the name of each ref source, such as $values, and whether that is at this commit too.
	refs map[string]bool
	// tool is the one of tools that renders the source.
	tool  string
	tools []string
	uses  []use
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
	r := &reading{tree: tree, repository: source.Repository(), path: path.Clean(source.Path), refs: map[string]bool{}, visited: map[string]bool{}}
	reported := q.toolOf(source)
	source.Overlay = ""
	r.source = source.Document()
	for _, other := range all {
		shares := other.Artifact() == source.Artifact()
		if other.Ref != "" {
			r.refs["$"+other.Ref] = shares
		}
		if source.Ref != "" && (!shares || other.Path == "") { // A chart in this commit reads its own.
			q.readForReferrer(r, other, "$"+source.Ref)
		}
	}
	if source.Path == "" && source.Ref != "" && len(all) > 1 {
		return r
	}
	folder := r.follow(r.path, asManifest)
	r.mergeOverrides(folder.path, q.Application)
	// Argo CD can put the commit's ID into the render.
	r.opaque = r.opaque || folder.Type != Folder || strings.Contains(string(r.source.JSON()), "ARGOCD_APP_REVISION")
	r.tools = r.toolsFor(folder.Entry)
	if r.tool = r.tools[0]; slices.Contains(r.tools, reported) {
		r.tool = reported
	} else if reported != "" {
		r.opaque = true
	}
	switch r.tool {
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

// toolOf returns the tool that Argo CD reports for a desired source, and "" for any other.
func (q *Question) toolOf(source change.Source) string {
	if i := slices.Index(q.After.Sources, source); i >= 0 && i < len(q.Tools) {
		return q.Tools[i]
	}
	return ""
}

// toolsFor lists the tools that fit the source. Argo CD takes the first that its settings, such as kustomize.enable, leave on.
func (r *reading) toolsFor(folder Entry) []string {
	for _, tool := range []string{pluginTool, helmTool, kustomizeTool, directoryTool} {
		if r.source[strings.ToLower(tool)] != nil {
			return []string{tool, directoryTool}
		}
	}
	var tools []string
	if kustomizationIn(folder) != "" {
		tools = append(tools, kustomizeTool)
	}
	if folder.child("Chart.yaml").Type != Absent {
		tools = append(tools, helmTool)
	}
	return append(tools, directoryTool)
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
	r.tree.keep(found.path)
	for _, link := range found.links {
		r.tree.keep(link)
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

func (r *reading) isSubmodule(file string) bool {
	found, _ := r.tree.locate(file) // Reading it reports an error.
	return found.Type == Submodule
}

// readSubmodules reads those beneath a folder, where a file inside one may be read.
func (r *reading) readSubmodules(folder string, as role) {
	found := r.follow(folder, as)
	found.walk(found.path, func(file string, e Entry) {
		if e.Type != File && r.isSubmodule(file) {
			r.readFile(file, as)
		}
	})
}

// fixedRevision finds a commit or a version in the end of a URL.
var fixedRevision = regexp.MustCompile(`[=/]([0-9a-f]{40}|v?\d+\.\d+[^/&]*)($|[/&])`)

// readURL is for a remote base or value file. One that is on a branch of the source's own repository may be any of its files.
func (r *reading) readURL(url string) {
	_, name, hasPath := strings.Cut(strings.Replace(r.repository, "://", "", 1), "/")
	_, rest, isMentioned := strings.Cut(strings.ToLower(url), strings.TrimSuffix(name, "/"))
	rest = strings.TrimPrefix(rest, ".git")
	isOwn := hasPath && isMentioned && (rest == "" || rest[0] == '/' || rest[0] == '?')
	r.opaque = r.opaque || isOwn && !fixedRevision.MatchString(rest)
}

func (r *reading) readDirectory(folder location) {
	options := r.source.Object("directory")
	for option := range options { // A newer one may select other files.
		r.opaque = r.opaque || !slices.Contains([]string{"recurse", "include", "exclude", "jsonnet"}, option)
	}
	include, exclude := rule.Glob(options.Text("include")), rule.Glob(options.Text("exclude"))
	if len(include)+len(exclude) > rule.MaxText { // They would take too much to compile, so every file counts.
		include, exclude = "", ""
	}
	roleOf := func(below string) role {
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(below))
		inReach := options.Bool("recurse") || !strings.Contains(below, "/")
		isOverride := strings.HasPrefix(below, ".argocd-source") && !bytes.Contains(folder.at(below).content(), []byte("apiVersion"))
		if isManifest && inReach && !isOverride && include.Matches(below) && (exclude == "" || !exclude.Matches(below)) {
			return asManifest
		}
		return unread
	}
	r.readFolder(folder.path, asManifest, roleOf)
	if options.Bool("recurse") {
		r.readSubmodules(folder.path, asManifest)
	}
	folder.walk("", func(file string, _ Entry) {
		// Jsonnet can import any file.
		r.opaque = r.opaque || path.Ext(file) == ".jsonnet" && roleOf(file) != unread
	})
}
