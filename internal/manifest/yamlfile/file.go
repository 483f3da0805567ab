// Package yamlfile reads Kubernetes objects from YAML and JSON as people save them. It knows the
// line of every value, and can change an annotation without touching the rest of the text.
//
// It is pure, and may import problem.
package yamlfile

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Input is the content of a file, under the name that problems give it.
type Input struct {
	Name string
	Data []byte
}

// File is a parsed input.
type File struct {
	name string
	// text is the input as UTF-8, with its own line endings.
	text      string
	documents []*document
}

// document is one part of a file, from a --- line to the next.
type document struct {
	file       *File
	start, end int
	// linesBefore turns the lines of nodes into lines of the file.
	linesBefore int
	tree        *yaml.Node
	// isJSON is set where a node's Column holds its offset in the file.
	isJSON bool
}

// Read parses an input within the limits. The file is nil if there is a problem.
func Read(input Input) (*File, Problems) {
	text, problems := decodeText(input)
	if problems != nil {
		return nil, problems
	}
	f := &File{name: input.Name, text: text}
	limits := limiter{aliasBudget: maxAliasBytes}
	for _, d := range f.split() {
		if stream := d.parseJSON(); stream != nil {
			f.documents = append(f.documents, stream...)
		} else if err := d.parse(); err != nil {
			problems = append(problems, d.syntaxProblem(err))
		} else if d.tree != nil {
			if problems = append(problems, limits.check(d, d.tree, 0, nil)...); limits.aliasBudget < 0 {
				break
			}
			f.documents = append(f.documents, d)
		}
	}
	if problems != nil {
		return nil, problems
	}
	return f, nil
}

// split cuts the text at document markers, which YAML allows nowhere else at the start of a line.
func (f *File) split() []*document {
	documents := []*document{{file: f}}
	offset, lines := 0, 0
	cut := func(end int) {
		documents[len(documents)-1].end = end
		documents = append(documents, &document{file: f, start: offset, linesBefore: lines})
	}
	for offset < len(f.text) {
		rest := f.text[offset:]
		if hasMarker(rest, "---") {
			cut(offset)
		}
		_, next := lineEnd(rest)
		offset, lines = offset+next, lines+1
		// These lines belong to no document. The parser refuses "%YAML 1.2", which changes nothing here.
		if hasMarker(rest, "...") || hasMarker(rest, "%YAML") {
			cut(offset - next)
		}
	}
	documents[len(documents)-1].end = offset
	return documents
}

func hasMarker(text, marker string) bool {
	rest, found := strings.CutPrefix(text, marker)
	return found && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n"))
}

// lineEnd returns where the first line ends and where the next starts, as the parser counts them.
func lineEnd(text string) (end, next int) {
	for i, r := range text {
		switch r {
		case '\r', '\n', '\u0085', '\u2028', '\u2029':
			if strings.HasPrefix(text[i:], "\r\n") {
				return i, i + 2
			}
			return i, i + len(string(r))
		}
	}
	return len(text), len(text)
}

func (d *document) text() string { return d.file.text[d.start:d.end] }

// parse leaves the tree nil for an empty document.
func (d *document) parse() error {
	if d.start == d.end {
		return nil
	}
	var tree, more yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(d.text()))
	err := decoder.Decode(&tree)
	if err == nil {
		if tree.Content[0].ShortTag() != "!!null" {
			d.tree = &tree
		}
		if err = decoder.Decode(&more); err == nil {
			err = errors.New("a second document starts without a --- line")
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func (d *document) syntaxProblem(err error) Problem {
	match := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	cause, fix := match[2], "Correct the YAML or JSON from this line on; check indentation, quotes and brackets."
	switch {
	case strings.Contains(cause, "max depth"):
		return d.tooDeep(line)
	case strings.Contains(cause, "unknown anchor"):
		// The parser gives no line for this one.
		_, name, _ := strings.Cut(cause, "'")
		name, _, _ = strings.Cut(name, "'")
		before, _, _ := strings.Cut(d.text(), "*"+name)
		line = strings.Count(before, "\n") + 1
		cause = "an alias has no anchor" // Its name may be a password that starts with *.
		fix = "Define the anchor earlier in the same document, or quote a value that starts with *."
	case codeFence.MatchString(d.text()):
		fix = "Remove the ``` lines, which are Markdown."
	case strings.Contains(d.text(), ":\u00a0"):
		before, _, _ := strings.Cut(d.text(), ":\u00a0")
		line = strings.Count(before, "\n") + 1
		fix = "A no-break space follows the colon on this line, as after a copy from a web page. Replace it with a space."
	case strings.Contains(d.text(), "\n\t"):
		fix = "Indent with spaces; YAML does not allow tabs there."
	case unquotedTemplate.MatchString(d.text()):
		fix = "Quote a value that starts with {{, and render a Helm template before you pass it."
	}
	return d.errorf(line, "Invalid YAML", "The text cannot be read: %s. %s", cause, fix)
}

var (
	unquotedTemplate = regexp.MustCompile(`(?m)(^|[:-] )\s*\{\{`)
	codeFence        = regexp.MustCompile("(?m)^```")
)
