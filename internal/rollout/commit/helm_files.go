package commit

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// The limits of a search of templates. Beyond them, a chart may read any of its files.
const (
	maxTemplateBytes, maxChartBytes = 128 << 10, 512 << 10
	maxRounds                       = 30
)

// What each byte of a template and of a .helmignore may take once it is parsed.
const templateCost, ignoreRuleCost = 100, 10

// embedding tells which files of its folder a chart may read through .Files.
type embedding struct {
	// names are files and globs. With all, they are not complete.
	names   []string
	all     bool
	ignored ignoreRules
}

func (e embedding) isEmpty() bool { return !e.all && len(e.names) == 0 }

func (e embedding) has(file string) bool {
	matches := func(name string) bool {
		// Helm's globs are like doublestar's but for these, so only the text before the first special character is compared.
		if strings.Contains(name, "**") || strings.ContainsAny(name, `[\`) {
			return strings.HasPrefix(file, name[:strings.IndexAny(name, `*?[{\`)])
		}
		matched, err := rule.MatchPath(name, file)
		return name == file || matched || err != nil
	}
	return (e.all || slices.ContainsFunc(e.names, matches)) && !e.ignored.has(file)
}

// search is the work of tracing one chart.
type search struct {
	tree   Entry
	folder string
	// own has the chart's templates by name, and borrowed has those of its dependencies.
	own, borrowed map[string][]*parse.Tree
	// hasUnseen is true if some dependency is packed, or is not in the repository.
	hasDependencies, hasUnseen bool
	// values are the value files, and parameters are the file parameters. One that is no File cannot be seen.
	values, parameters []Entry
	settings           document.Document

	visited map[string]bool
	parsed  map[string]map[string]*parse.Tree
	size    int
}

// embeddedFiles traces the chart in a folder. It takes the values too, since a template can run them with tpl.
func (r *reading) embeddedFiles(folder string, values, parameters []Entry) embedding {
	s := &search{
		tree: r.tree, folder: folder, values: values, parameters: parameters, settings: r.source.Object("helm"),
		own: map[string][]*parse.Tree{}, borrowed: map[string][]*parse.Tree{}, visited: map[string]bool{}, parsed: map[string]map[string]*parse.Tree{},
	}
	rules, _ := r.tree.locate(path.Join(folder, ".helmignore")) // Reading the folder reports an error.
	if r.tree.Share.Take(rules.Name, ignoreRuleCost*len(rules.content())) != nil {
		return embedding{all: true}
	}
	e := embedding{all: true, ignored: parseIgnoreRules(string(rules.content()))}
	if !s.addTemplates(s.own, folder) {
		return e
	}
	if len(s.own) == 0 { // A dependency sees only its own files.
		return embedding{}
	}
	s.addDependencies(folder)
	t := newTrace()
	for range maxRounds {
		findings := t.findings()
		if s.round(t); t.doubt {
			break
		} else if t.findings() == findings {
			e.names, e.all = slices.Collect(maps.Keys(t.names)), false
			break
		}
	}
	return e
}

// fileTemplate stands for the name of the template that a file is, apart from those that it defines.
const fileTemplate = "\x00"

// parse is false for a text that is no template, or is beyond the limits.
func (s *search) parse(text string) (map[string]*parse.Tree, bool) {
	templates, isParsed := s.parsed[text]
	if isParsed {
		return templates, true
	}
	if s.size += len(text); len(text) > maxTemplateBytes || s.size > maxChartBytes || s.tree.Share.Borrow("the chart", templateCost*s.size) != nil {
		return nil, false
	}
	templates = map[string]*parse.Tree{}
	parser := parse.New(fileTemplate)
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(text, "", "", templates); err != nil {
		return nil, false
	}
	s.parsed[text] = templates
	return templates, true
}

// contents visits each file beneath a folder that is wanted. It is false if one of them, or a folder, cannot be seen.
func (s *search) contents(folder string, wanted func(file string) bool, visit func(text string) bool) bool {
	found, err := s.tree.locate(folder)
	seen := err == nil && found.Type != Submodule
	found.walk("", func(file string, e Entry) {
		if e.Type == Link {
			target, _ := s.tree.locate(path.Join(found.path, file)) // Reading the folder reports an error.
			e = target.Entry
		}
		if e.Type == File {
			seen = seen && (!wanted(file) || !isLFSPointer(e) && visit(e.text()))
		} else {
			seen = seen && e.Type == Absent
		}
	})
	return seen
}

func (s *search) addTemplates(to map[string][]*parse.Tree, chart string) bool {
	return s.contents(path.Join(chart, "templates"), func(string) bool { return true }, func(text string) bool {
		templates, isTemplate := s.parse(text)
		for name, template := range templates {
			to[name] = append(to[name], template)
		}
		return isTemplate
	})
}

func (s *search) addDependencies(chart string) {
	dependencies, known := dependenciesOf(s.tree, chart)
	vendored, err := s.tree.locate(path.Join(chart, "charts"))
	s.hasUnseen = s.hasUnseen || !known || err != nil || vendored.Type == Submodule
	var folders []string
	for _, dependency := range dependencies {
		if local, isLocal := strings.CutPrefix(dependency.Text("repository"), "file://"); isLocal {
			folders = append(folders, path.Join(chart, local))
		} else if dependency.Text("repository") != "" {
			s.hasUnseen = true
		}
	}
	for _, e := range vendored.children() {
		folders = append(folders, path.Join(vendored.path, e.Name))
	}
	s.hasDependencies = s.hasDependencies || s.hasUnseen || len(folders) > 0
	for _, folder := range folders {
		switch found, _ := s.tree.locate(folder); {
		case found.Type != Folder || len(s.visited) > maxRounds:
			s.hasUnseen = true
		case !s.visited[found.path]:
			s.visited[found.path] = true
			s.hasUnseen = !s.addTemplates(s.borrowed, found.path) || s.hasUnseen
			defaults, _ := s.tree.locate(path.Join(found.path, defaultValues))
			s.values = append(s.values, orEmpty(defaults.Entry))
			s.addDependencies(found.path)
		}
	}
}

// round traces every template once, with what the earlier rounds have found.
func (s *search) round(t *trace) {
	for name, templates := range s.own {
		for _, template := range templates {
			t.run(template, name == fileTemplate || t.callsAny || t.calls[name], false)
		}
	}
	for name, templates := range s.borrowed {
		for _, template := range templates {
			t.run(template, t.calls[name], false)
		}
	}
	for name := range t.calls { // The chart's own template of a name replaces a dependency's.
		t.doubt = t.doubt || s.own[name] == nil && s.hasDependencies && (s.hasUnseen || s.borrowed[name] == nil)
	}
	if t.callsAny && s.hasDependencies || t.callsTpl && (t.decodes || s.hasUnseen || !s.runTexts(t)) {
		t.doubt = true
	}
}

// runTexts traces each text that tpl may get. It is false if one cannot be seen or parsed.
func (s *search) runTexts(t *trace) bool {
	run := func(text string) bool {
		if !strings.Contains(text, "{{") {
			return true
		}
		templates, isTemplate := s.parse(text)
		for _, template := range templates {
			t.run(template, true, true)
		}
		return isTemplate
	}
	seen := allTexts(map[string]any(s.settings), run) && allTexts(change.InlineValues(document.Document{"helm": map[string]any(s.settings)}), run)
	for _, literal := range slices.Collect(maps.Keys(t.literals)) {
		seen = seen && run(literal)
	}
	for _, file := range s.parameters {
		seen = seen && file.Type == File && !isLFSPointer(file) && run(file.text())
	}
	for _, file := range s.values {
		values, isYAML := parseYAML(file)
		seen = seen && file.Type == File && isYAML && allTexts(values, run)
	}
	embedded := embedding{names: slices.Collect(maps.Keys(t.names))}
	return seen && (embedded.isEmpty() || s.contents(s.folder, embedded.has, run))
}

// allTexts reports whether a test holds for every key and string in a value.
func allTexts(value any, holds func(string) bool) bool {
	switch v := value.(type) {
	case string:
		return holds(v)
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !allTexts(item, holds) })
	case map[string]any:
		for key, item := range v {
			if !holds(key) || !allTexts(item, holds) {
				return false
			}
		}
	}
	return true
}

// orEmpty takes a value file that is absent for an empty one.
func orEmpty(file Entry) Entry {
	if file.Type == Absent {
		return Entry{Type: File, Object: &Object{}}
	}
	return file
}

// isLFSPointer is true of a file whose content Git LFS keeps outside the repository.
func isLFSPointer(file Entry) bool {
	return bytes.HasPrefix(file.content(), []byte("version https://git-lfs.github.com/spec/"))
}
