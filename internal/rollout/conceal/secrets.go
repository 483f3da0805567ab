package conceal

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unique"

	yaml "go.yaml.in/yaml/v3"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// secrets is what a Filter knows. Values are kept folded, so that no change of case or punctuation gets one past.
type secrets struct {
	// rendered is true if a chart or another tool has had inline values to work on.
	rendered bool
	// folded has all values, with a line break around each.
	folded string
	// punctuation has the values of which folding leaves nothing.
	punctuation []string
	// fewestDigits is the length of the shortest value that is a number, or 0.
	fewestDigits int
	// public has the words that are shown in any case, in lower case.
	public map[string]bool
}

// collector gathers secrets.
type collector struct {
	secrets
	values []string
}

func newCollector() *collector { return &collector{secrets: secrets{public: map[string]bool{}}} }

func (c *collector) result() secrets {
	if slices.Sort(c.values); len(c.values) > 0 {
		c.folded = unique.Make("\n" + strings.Join(slices.Compact(c.values), "\n") + "\n").Value() // A set's Applications mostly have the same.
	}
	return c.secrets
}

func secretsOf(names []string, sources []change.Source) secrets {
	c := newCollector()
	c.addPublic(names...)
	seen := map[change.Source]bool{}
	for _, source := range sources {
		c.addPublic(source.Revision, change.Short(source.Revision), source.TargetRevision)
		if source.Revision, source.TargetRevision, source.Files = "", "", ""; !seen[source] {
			seen[source] = true
			c.addSource(source.Document())
		}
	}
	return c.result()
}

// fieldReference matches an expression of a set's template that only names a parameter.
var fieldReference = regexp.MustCompile(`\{\{-?\s*(\.[\w.]+)\s*-?\}\}`)

func secretsOfSet(set document.Document) secrets {
	c := newCollector()
	c.addPublic(set.Name())
	for _, source := range set.Sources() {
		c.addSource(source)
	}
	for _, reference := range fieldReference.FindAllString(string(set.Object("spec").JSON()), -1) {
		c.addPublic(reference)
	}
	c.rendered = false
	return c.result()
}

func (c *collector) addPublic(texts ...string) {
	for _, text := range texts {
		for _, word := range wordPattern.FindAllString(strings.ToLower(text), -1) {
			c.public[word] = true
		}
	}
}

func (c *collector) addSource(source document.Document) {
	c.addURL(source.Text("repoURL"))
	c.addPublic(source.Text("chart"), source.Text("path"), source.Text("helm", "releaseName"))
	c.addPublic(source.Texts("kustomize", "images")...)
	for _, file := range source.Texts("helm", "valueFiles") {
		c.addURL(file)
	}

	c.addYAML(source.Text("helm", "values"))
	c.addTree(nil, source.Get("helm", "valuesObject"))
	for _, parameter := range source.Objects("helm", "parameters") {
		c.addLeaf(strings.Split(parameter.Text("name"), "."), parameter.Text("value"))
	}
	for _, patch := range source.Objects("kustomize", "patches") {
		c.addPatch(patch.Text("patch"))
	}
	for _, field := range []string{"commonAnnotations", "commonLabels"} {
		c.addTree([]string{field}, source.Get("kustomize", field))
	}
	for _, variable := range slices.Concat(
		source.Objects("plugin", "env"), source.Objects("directory", "jsonnet", "extVars"), source.Objects("directory", "jsonnet", "tlas"),
	) {
		c.addLeaf(nil, variable.Text("value"))
	}
	for _, parameter := range source.Objects("plugin", "parameters") {
		// Of the order plugin's parameters, the others are rules and the names of files.
		if source.Text("plugin", "name") == "argosync-order" {
			if parameter.Text("name") == "values" {
				c.addYAML(parameter.Text("string"))
			}
			continue
		}
		for _, form := range []string{"string", "array", "map"} {
			c.addTree([]string{form}, parameter[form])
		}
	}
}

func (c *collector) addURL(address string) {
	plain, credentials := problem.SplitCredentials(address)
	c.addPublic(plain)
	for _, credential := range credentials {
		c.add(credential)
	}
}

// addPatch leaves out the patches by which the compiler sets sync waves.
func (c *collector) addPatch(patch string) {
	if !syncWavePatch.MatchString(patch) {
		c.addYAML(patch)
	}
}

var syncWavePatch = regexp.MustCompile(`^kind: Any\nmetadata:\n  name: argosync\n  annotations:\n    \S+/sync-wave: "\d+"\n$`)

// addYAML follows no alias, so that its work is in proportion to the text.
func (c *collector) addYAML(text string) {
	if !change.ValuesFit(text) { // Any word of it may be a value, or a boolean.
		c.addLeaf(nil, text)
		c.values = append(c.values, "true", "false")
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,:[]{}"'`, r) }) {
			c.addLeaf(nil, word)
		}
		return
	}
	for part := range strings.SplitSeq(text, "\n---") {
		var root yaml.Node
		if yaml.Unmarshal([]byte(part), &root) == nil {
			c.addNode(nil, &root)
		} else {
			c.addLeaf(nil, part) // The tool's error will quote some of it.
		}
	}
}

func (c *collector) addNode(keys []string, node *yaml.Node) {
	switch node.Kind {
	case yaml.ScalarNode:
		c.addLeaf(keys, node.Value)
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			c.addNode(append(keys, pair[0].Value), pair[1])
		}
	default:
		for _, item := range node.Content {
			c.addNode(append(keys, ""), item)
		}
	}
	if len(node.Content) == 0 && node.Kind != yaml.ScalarNode {
		c.addEmpty(keys)
	}
}

func (c *collector) addTree(keys []string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			c.addTree(append(keys, key), item)
		}
		if len(value) == 0 {
			c.addEmpty(keys)
		}
	case []any:
		for _, item := range value {
			c.addTree(append(keys, ""), item)
		}
	case nil:
		c.addEmpty(keys)
	default:
		c.addLeaf(keys, fmt.Sprint(value))
	}
}

// addEmpty takes keys that have no value. Below the top, they are a map that a chart may render.
func (c *collector) addEmpty(keys []string) { c.rendered = c.rendered || len(keys) > 1 }

var (
	imageReference = regexp.MustCompile(`^[\w./:-]*(@?sha256:[0-9a-f]+)?$`)
	// booleans are those of YAML 1.1, which Helm reads.
	booleans = []string{"true", "false", "yes", "no", "on", "off", "y", "n"}
)

// addLeaf takes one inline value. An image is no secret: every status names it.
func (c *collector) addLeaf(keys []string, value string) {
	lastKeys := "." + strings.Join(keys[max(0, len(keys)-2):], ".")
	isImageKey := func(key string) bool { return strings.HasSuffix(lastKeys, "."+key) }
	if slices.ContainsFunc(rule.DefaultImageKeys, isImageKey) && imageReference.MatchString(value) {
		c.addPublic(value)
		return
	}
	c.rendered = true
	c.add(value)
	if number, err := strconv.ParseInt(value, 0, 64); err == nil {
		c.add(strconv.FormatInt(number, 10))
	}
	if slices.Contains(booleans, strings.ToLower(value)) {
		c.values = append(c.values, "true", "false")
	}
	if strings.HasPrefix(value, "{") { // A parameter writes a list like that.
		for item := range strings.SplitSeq(value, ",") {
			c.add(item)
		}
	}
}

func (c *collector) add(value string) {
	folded := fold(value)
	if value = strings.TrimSpace(value); folded == "" {
		if len(value) > 1 && !slices.Contains(c.punctuation, value) {
			c.punctuation = append(c.punctuation, value)
		}
		return
	}
	if isNumber(folded) && (c.fewestDigits == 0 || len(folded) < c.fewestDigits) {
		c.fewestDigits = len(folded)
	}
	c.values = append(c.values, folded)
}

// fold keeps only the letters, in lower case, and the digits.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// hasValue reports whether a folded text is one of the values, and hasPart whether it is within one.
func (s *secrets) hasValue(folded string) bool { return strings.Contains(s.folded, "\n"+folded+"\n") }
func (s *secrets) hasPart(folded string) bool  { return strings.Contains(s.folded, folded) }
