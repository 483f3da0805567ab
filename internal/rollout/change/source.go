package change

import (
	"maps"
	"strings"
	"unique"

	k8sjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Source is one source of an Application, taken apart into the pieces that can change separately.
type Source struct {
	RepoURL string `json:"repoURL"`
	Chart   string `json:"chart,omitempty"`
	Path    string `json:"path,omitempty"`
	Ref     string `json:"ref,omitempty"`
	// TargetRevision is the branch, tag or range, and Revision is what it resolved to.
	TargetRevision string `json:"targetRevision,omitempty"`
	Revision       string `json:"revision"`
	// Inline is JSON of the Helm values and the Kustomize and directory options.
	Inline string `json:"inline,omitempty"`
	// Other is JSON of all the rest, the fields of newer Argo CD releases included.
	Other string `json:"other,omitempty"`
	// Overlay is JSON of an Overlay, where a split has some files at another commit than Revision.
	Overlay string `json:"overlay,omitempty"`
	// Files is the ID of the automatic files that an inspected commit changes. A later commit that leaves
	// those alone has the same one, so it is not taken for a fix, and voids no approval. It changes no sync.
	Files string `json:"files,omitempty"`
}

var inlineFields = [][]string{
	{"helm", "values"},
	{"helm", "valuesObject"},
	{"helm", "valueFiles"},
	{"helm", "ignoreMissingValueFiles"},
	{"helm", "parameters"},
	{"helm", "fileParameters"},
	{"kustomize"},
	{"directory"},
}

// NewSource takes apart a source as Argo CD writes it.
func NewSource(written document.Document, revision string) Source {
	other, inline := document.CanonicalSource(written), document.Document{}
	take := func(key string) string {
		defer delete(other, key)
		return shared(other.Text(key))
	}
	source := Source{
		RepoURL: take("repoURL"), Chart: take("chart"), Path: take("path"), Ref: take("ref"),
		TargetRevision: take("targetRevision"), Revision: shared(revision),
	}
	if name, _, marked := strings.Cut(other.Text("name"), pinMark); marked {
		if other["name"] = name; name == "" {
			delete(other, "name")
		}
	}
	for _, field := range inlineFields {
		if value := other.Get(field...); value != nil {
			inline.Set(value, field...)
			other.Delete(field...)
		}
	}
	if len(other.Object("helm")) == 0 {
		delete(other, "helm")
	}
	source.Inline, source.Other = encode(inline), encode(other)
	return source
}

// Document puts the source together again, without its resolved revision.
func (s Source) Document() document.Document {
	whole, inline := decode(s.Other), decode(s.Inline)
	if helm := whole.Object("helm"); helm != nil {
		maps.Copy(helm, inline.Object("helm"))
		delete(inline, "helm")
	}
	maps.Copy(whole, inline)
	for key, value := range map[string]string{
		"repoURL": s.RepoURL, "chart": s.Chart, "path": s.Path, "ref": s.Ref, "targetRevision": s.TargetRevision,
	} {
		if value != "" {
			whole[key] = value
		}
	}
	OverlayOf(s).applyTo(whole)
	return whole
}

// pinMark begins what Uncached adds to a source's name.
const pinMark = "@argosync-"

// Uncached names a source's document after a sync. The name is part of the key of Argo CD's cache of
// renders and changes no render, so that sync gets a render of its own. NewSource takes the addition off.
func Uncached(source document.Document, syncID string) document.Document {
	source["name"] = source.Text("name") + pinMark + syncID
	return source
}

// unnamed drops the name, which is only a label for people.
func (s Source) unnamed() Source {
	if strings.Contains(s.Other, `"name"`) {
		other := decode(s.Other)
		delete(other, "name")
		s.Other = encode(other)
	}
	return s
}

// Repository is the same for each way to write a Git repository's URL that Argo CD takes for one. Compare this, and never
// RepoURL. Argo CD takes a chart's URL as it is written.
func (s Source) Repository() string {
	if s.IsChart() {
		return s.RepoURL
	}
	return document.GitRepository(s.RepoURL)
}

// respelled is only for IDs, since a server need not know the URL that it has.
func (s Source) respelled() Source {
	s.RepoURL = s.Repository()
	return s
}

// RespelledIDs are the further IDs by which a rejection knows the sources again once a repository's URL is written otherwise.
func (in Inputs) RespelledIDs() []string {
	var ids []string
	for _, source := range in.Sources {
		ids = append(ids, source.respelled().revisionID(), source.respelled().inlineID())
	}
	return ids
}

// Track is the same for all sources that resolve to one revision.
func (s Source) Track() string { return s.Origin() + "\n" + s.TargetRevision }

// Artifact names the exact chart or commit, in the same way for every Application that has it.
func (s Source) Artifact() string { return s.Origin() + "\n" + s.Revision }

// IsChart reports whether the source's revision is the version of an artifact, and not a commit.
func (s Source) IsChart() bool { return s.Chart != "" || s.IsOCI() }

// Kinds says what kind of change a new revision of the source is.
func (s Source) Kinds() []rule.Change { return rule.KindsOfRevision(s.RepoURL, s.Chart, s.Path, s.Ref) }

// IsOCI reports whether the source is an artifact that Argo CD pulls itself, and resolves to a digest.
func (s Source) IsOCI() bool { return strings.HasPrefix(s.RepoURL, "oci://") }

// identity has the URL as it is written, because records keep the IDs that are made from it.
func (s Source) identity() string {
	return strings.Join([]string{s.RepoURL, s.Chart, s.Path, s.Ref}, "\n")
}

func (s Source) revisionID() string {
	return document.Digest("revision", s.identity(), s.Revision+s.Overlay)
}
func (s Source) inlineID() string { return document.Digest("inline", s.identity(), s.Inline) }

func encode(d document.Document) string {
	if len(d) == 0 {
		return ""
	}
	return shared(string(d.JSON()))
}

// shared lets equal texts share their bytes. The spec, the last sync and history mostly have the same.
func shared(text string) string { return unique.Make(text).Value() }

func decode(text string) document.Document {
	var decoded map[string]any
	if k8sjson.Unmarshal([]byte(text), &decoded) != nil || decoded == nil {
		return document.Document{}
	}
	return decoded
}

// Origin names the chart or the repository, whatever its revision.
func (s Source) Origin() string { return s.Repository() + "\n" + s.Chart }
