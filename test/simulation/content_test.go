package simulation_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// release is the inputs of a simulated Application. Each field counts up from 1.
type release struct {
	// chart and commit come from repositories, and Argo CD resolves them late.
	chart, commit int
	// image and message are inline values, which the set writes late.
	image, message int
	// pinned is what a split has in the place of the commit's settings.yaml, if anything.
	pinned values
}

// at returns the release with the chart and the commit of another.
func (r release) at(other release) release {
	return release{chart: other.chart, commit: other.commit, image: r.image, message: r.message}
}

// String leaves out what is still as it was at the beginning, but for the chart.
func (r release) String() string {
	text := fmt.Sprint("chart ", r.chart)
	for i, number := range []int{r.commit, r.image, r.message} {
		if number > 1 {
			text += fmt.Sprintf(", %s %d", []string{"commit", "image", "message"}[i], number)
		}
	}
	if r.pinned != (values{}) {
		text += ", with settings.yaml pinned"
	}
	return text
}

func (r release) inputs() change.Inputs {
	inline := fmt.Sprintf(`{"helm":{"valuesObject":{"image":%d,"message":%d}}}`, r.image, r.message)
	return change.Inputs{Project: "default", Sources: []change.Source{
		{RepoURL: "charts", Chart: "app", TargetRevision: "*", Revision: strconv.Itoa(r.chart), Inline: inline},
		{RepoURL: "git", Ref: "values", TargetRevision: "main", Revision: strconv.Itoa(r.commit)},
	}}
}

// chartOf reads a version such as "2" or "2.0.0".
func chartOf(version string) int {
	chart, _ := strconv.Atoi(strings.TrimSuffix(version, ".0.0"))
	return chart
}

func releaseOf(inputs change.Inputs) release {
	var r release
	r.chart = chartOf(inputs.Sources[0].Revision)
	r.commit, _ = strconv.Atoi(inputs.Sources[1].Revision)
	_, _ = fmt.Sscanf(inputs.Sources[0].Inline, `{"helm":{"valuesObject":{"image":%d,"message":%d}`, &r.image, &r.message)
	r.pinned = pinnedIn(inputs.Sources[1])
	return r
}

// content is what a release renders. The same release can give another.
type content struct {
	chart int
	// build counts how often the chart has been published under its version.
	build          int
	image, message int
	values
}

// values are what a commit has. A commit for someone else repeats the last.
type values struct {
	setting, password int
	// hook is in no object that Argo CD compares.
	hook int
	// token is in a Secret that is a hook, so no render shows it either.
	token int
	// tag is that of an image. It has a file of its own, and the others share settings.yaml.
	tag int
}

// settings are the values without the tag.
func (v values) settings() values {
	v.tag = 0
	return v
}

// since names what differs from earlier values.
func (v values) since(earlier values) string {
	var names []string
	for name, differs := range map[string]bool{
		"a setting": v.setting != earlier.setting, "the password": v.password != earlier.password,
		"a hook": v.hook != earlier.hook, "a hook's Secret": v.token != earlier.token, "the image tag": v.tag != earlier.tag,
	} {
		if differs {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return cmp.Or(strings.Join(names, " and "), "no file that is read")
}

// objects is the content without its hook.
func (c content) objects() content {
	c.hook, c.token = 0, 0
	return c
}

func (c content) masked() content {
	c.password, c.token = 0, 0
	return c
}

// renderOf renders without a cache.
func (c *argo) renderOf(r release) content {
	v := c.commits[r.commit]
	if r.pinned != (values{}) {
		r.pinned.tag = v.tag
		v = r.pinned
	}
	return content{r.chart, c.builds[r.chart], r.image, r.message, v}
}

// cachedRender gives what Argo CD rendered the first time that it was asked for these inputs.
func (c *argo) cachedRender(a *application, r release) content {
	if _, cached := a.renders[r]; !cached {
		a.renders[r] = c.renderOf(r)
	}
	return a.renders[r]
}

// The simulated Application has two objects.
var (
	configMap = manifest.Object{Kind: "ConfigMap", Namespace: "web", Name: "settings"}
	secret    = manifest.Object{Kind: "Secret", Namespace: "web", Name: "password"}
)

func manifestOf(object manifest.Object, data map[string]any) document.Document {
	metadata := map[string]any{"namespace": object.Namespace, "name": object.Name}
	return document.Document{"apiVersion": "v1", "kind": object.Kind, "metadata": metadata, "data": data}
}

func (c content) configMap() document.Document {
	return manifestOf(configMap, map[string]any{"content": fmt.Sprint(c.chart, c.build, c.image, c.message, c.setting, c.tag), "edited": "no"})
}

// withConfigMap returns the content after a sync of that manifest alone.
func (c content) withConfigMap(applied document.Document) content {
	_, _ = fmt.Sscan(applied.Text("data", "content"), &c.chart, &c.build, &c.image, &c.message, &c.setting, &c.tag)
	return c
}

// cluster is an Application's live objects.
type cluster struct {
	// content is what Argo CD has applied. It is zero before the first sync.
	content
	edited, configMapDeleted, secretDeleted bool
	// namespace is empty for as long as that exists.
	namespace record.NamespaceState
	// added is a key that a person has added to the ConfigMap. It leaves that Synced, and outlasts a sync.
	added bool
	// applies and writes count those of Argo CD, and those of anyone.
	applies, writes int
}

func (c *cluster) apply(applied content) {
	*c = cluster{content: applied, added: c.added, applies: c.applies + 1, writes: c.writes + 1}
}

func (c *cluster) delete(object manifest.Object) {
	c.configMapDeleted, c.secretDeleted = c.configMapDeleted || object == configMap, c.secretDeleted || object == secret
	c.writes++
}

func (c cluster) has(object manifest.Object) bool {
	isDeleted := object == configMap && c.configMapDeleted || object == secret && c.secretDeleted
	return c.applies > 0 && !isDeleted
}

func (c cluster) existing() []manifest.Object {
	return slices.DeleteFunc([]manifest.Object{configMap, secret}, func(object manifest.Object) bool { return !c.has(object) })
}

func (c cluster) isAbsent() bool { return !c.has(configMap) && !c.has(secret) }

// outOfSync compares as Argo CD does.
func (c cluster) outOfSync(rendered content) []manifest.Object {
	var objects []manifest.Object
	if c.edited || c.configMapDeleted || c.objects().masked() != rendered.objects().masked() {
		objects = append(objects, configMap)
	}
	if c.password != rendered.password || c.secretDeleted {
		objects = append(objects, secret)
	}
	return objects
}

// resources answers as the Argo CD API does, for objects that were applied client-side.
func (c cluster) resources(rendered content) []manifest.Resource {
	const mask, otherMask = "++++++++", "++++++++++++"
	resources := []manifest.Resource{
		{Object: configMap, Desired: rendered.configMap()},
		{Object: secret, Desired: manifestOf(secret, map[string]any{"password": mask})},
	}
	applied := []document.Document{c.configMap(), manifestOf(secret, map[string]any{"password": mask})}
	if c.password != rendered.password {
		applied[1].Set(otherMask, "data", "password")
	}
	for i := range resources {
		r := &resources[i]
		if r.Modified, r.Predicted = slices.Contains(c.outOfSync(rendered), r.Object), r.Desired; c.has(r.Object) {
			r.Live = c.liveObject(applied[i], c.edited && r.Object == configMap)
			if c.added && r.Object == configMap {
				fields := map[string]any{"f:data": map[string]any{"f:added": map[string]any{}}}
				r.Live.Set("yes", "data", "added")
				r.Live.Append(map[string]any{"manager": "kubectl-patch", "fieldsV1": fields}, "metadata", "managedFields")
			}
			r.Normalized = r.Live
		}
	}
	return resources
}

func (c cluster) liveObject(applied document.Document, edited bool) document.Document {
	const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	live, fields := applied.Clone(), document.Document{}
	fields.Set(map[string]any{}, "f:metadata", "f:annotations", "f:"+lastApplied)
	managers := []any{map[string]any{"manager": "argocd-controller", "time": fmt.Sprintf("%09d", c.applies), "fieldsV1": fields}}
	if edited {
		live.Set("yes", "data", "edited")
	}
	live.Set(managers, "metadata", "managedFields")
	live.Set(string(applied.JSON()), "metadata", "annotations", lastApplied)
	live.Set(strconv.Itoa(c.writes), "metadata", "resourceVersion")
	return live
}
