package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// setting is one inline setting that differs. A nil side has no value.
type setting struct {
	// kind is values or manifests.
	kind     rule.Change
	key      string
	from, to any
	// whole is that of its place.
	whole bool
}

// inlineChange names settings in its summary and its Key, and no value but an image's.
func inlineChange(p Move, after Source, imageKeys []string) Change {
	c := Change{Part: Inline, IDs: []string{after.inlineID()}, moves: []Move{p}, origin: after.Name(), Obstacle: overlayObstacle(p.Before, after)}
	var summaries []string
	var edits [][3]string
	values := []any{after.Name()}
	keys := map[rule.Change][]string{}
	for _, s := range settingsBetween(p.Before, after) {
		image := ""
		if s.isImage(imageKeys) {
			c.claim(rule.ChangeImage, s.kind)
			image = shortened(printed(s.to), longestImage)
			summaries = append(summaries, "image "+arrow(shortened(printed(s.from), longestImage), image))
		} else {
			c.claimSetting(s)
			keys[s.kind] = append(keys[s.kind], shortened(s.key, longestKey))
		}
		edits, values = append(edits, [3]string{string(s.kind), s.key, image}), append(values, s.to)
	}
	if c.edit = document.Digest(slices.Compact(edits)); len(edits) > 0 {
		c.values = document.Digest(append(values, c.edit))
	}
	for _, kind := range slices.Sorted(maps.Keys(keys)) {
		summaries = append(summaries, fmt.Sprintf("%s (%s)", kind, problem.Enumerate(keys[kind])))
	}
	if len(c.Claims) == 0 { // Only a comment, the order or the place of a value differs.
		kind := rule.ChangeValues
		if document.Equal(decode(p.Before.Inline)["helm"], decode(after.Inline)["helm"]) {
			kind = rule.ChangeManifests
		}
		c.claim(kind)
		summaries, c.Cosmetic = []string{string(kind) + " (formatting)"}, true
	}
	c.Summary = problem.Enumerate(slices.Compact(summaries))
	return c
}

// claimSetting is for one that is not known to be an image. Values that were compared as a whole may hide one.
func (c *Change) claimSetting(s setting) {
	if c.claim(s.kind); s.whole {
		c.claim(rule.ChangeImage, s.kind)
	}
}

const kustomizeImagePrefix = "kustomize.images."

func (s setting) isImage(imageKeys []string) bool {
	if s.kind == rule.ChangeManifests {
		return strings.HasPrefix(s.key, kustomizeImagePrefix)
	}
	return slices.ContainsFunc(imageKeys, func(key string) bool { return strings.HasSuffix("."+s.key, "."+key) })
}

// place is where a setting is written. Helm takes one key from several origins, so each is compared alone.
type place struct {
	kind        rule.Change
	key, origin string
	// whole is true of values that are too large to compare by key.
	whole bool
}

func settingsBetween(before, after Source) []setting {
	defer budget.InTurn(before.Weight() + after.Weight())()
	return differingLeaves(leavesOf(decode(before.Inline)), leavesOf(decode(after.Inline)))
}

// ClaimsOfSettings says what kinds of change lie between the inline settings of two sources.
func ClaimsOfSettings(before, after Source, imageKeys []string) []Claim {
	return claimsOf(settingsBetween(before, after), imageKeys)
}

// ClaimsOfValues says the same of two sets of Helm values.
func ClaimsOfValues(before, after map[string]any, imageKeys []string) []Claim {
	from, to := map[place]any{}, map[place]any{}
	flatten(from, place{kind: rule.ChangeValues}, before)
	flatten(to, place{kind: rule.ChangeValues}, after)
	return claimsOf(differingLeaves(from, to), imageKeys)
}

func claimsOf(settings []setting, imageKeys []string) []Claim {
	var c Change
	for _, s := range settings {
		if s.isImage(imageKeys) {
			c.claim(rule.ChangeImage, s.kind)
		} else {
			c.claimSetting(s)
		}
	}
	return c.Claims
}

func differingLeaves(from, to map[place]any) []setting {
	either := maps.Clone(from)
	maps.Copy(either, to)
	var settings []setting
	for _, at := range slices.SortedFunc(maps.Keys(either), func(a, b place) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.origin, b.origin), cmp.Compare(a.kind, b.kind))
	}) {
		was, wasSet := from[at]
		is, isSet := to[at]
		if wasSet != isSet || !document.Equal(was, is) {
			settings = append(settings, setting{at.kind, at.key, was, is, at.whole})
		}
	}
	return settings
}

func leavesOf(inline document.Document) map[place]any {
	leaves := map[place]any{}
	for field, value := range inline.Object("helm") {
		at := place{kind: rule.ChangeValues, origin: field}
		var parsed map[string]any
		switch text, _ := value.(string); {
		case (field == "valuesObject" || field == "values") && !ValuesFit(value):
			at.key, at.whole = "too large to compare by key", true
			leaves[at] = value
		case field == "valuesObject":
			flatten(leaves, at, value)
		case field == "values" && yaml.Unmarshal([]byte(text), &parsed) == nil:
			flatten(leaves, at, parsed)
		case field == "parameters":
			for _, parameter := range inline.Objects("helm", field) {
				at.key, at.origin = parameter.Text("name"), fmt.Sprint(field, parameter.Bool("forceString"))
				leaves[at] = parameter.Text("value")
			}
		default:
			at.key = "helm." + field
			leaves[at] = value
		}
	}
	namesakes := map[string]int{}
	for _, image := range inline.Texts("kustomize", "images") {
		name, _, _ := strings.Cut(strings.NewReplacer(":", "=", "@", "=").Replace(image), "=")
		at := place{kind: rule.ChangeManifests, key: kustomizeImagePrefix + name}
		at.origin = fmt.Sprintf("%09d", namesakes[name]) // Images of one registry with a port share their start.
		leaves[at] = image
		namesakes[name]++
	}
	for _, tool := range []string{"kustomize", "directory"} {
		for field, value := range inline.Object(tool) {
			if tool != "kustomize" || field != "images" {
				leaves[place{kind: rule.ChangeManifests, key: tool + "." + field}] = value
			}
		}
	}
	return leaves
}

func flatten(leaves map[place]any, at place, value any) {
	below := func(key string) place {
		// A key with a dot of its own must not pass for a nested one.
		return place{kind: at.kind, key: shortened(strings.TrimPrefix(at.key+"."+strings.ReplaceAll(key, ".", `\.`), "."), longestKey), origin: at.origin}
	}
	object, isObject := value.(map[string]any)
	list, _ := value.([]any)
	for key, item := range object {
		flatten(leaves, below(key), item)
	}
	for i, item := range list {
		flatten(leaves, below(strconv.Itoa(i)), item)
	}
	if isRoot := isObject && at.key == ""; len(object)+len(list) == 0 && !isRoot {
		leaves[at] = value
	}
}

// Each leaf repeats all of the key above it, and a summary has to fit into a status.
const longestKey, longestImage = 256, 1024

// shortened puts a digest in place of the middle of a text that is longer.
func shortened(text string, longest int) string {
	const start, end = 32, 160
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:start]+"~"+document.Digest(text)+"~"+text[len(text)-end:], "")
}

func printed(value any) string {
	if value == nil {
		return "unset"
	}
	if plain, credentials := problem.SplitCredentials(fmt.Sprint(value)); len(credentials) > 0 {
		return plain
	}
	return fmt.Sprint(value)
}
