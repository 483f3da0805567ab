package commit

import (
	"slices"
	"strings"
	"text/template/parse"
)

// A template can get at its chart's files only through the context that Helm passes to it. A trace follows that
// context through variables, dicts and named templates, and notes each file that is asked of it by a literal name.
// Whatever else is done with the context or with its .Files may read any file, and is a doubt.

// trace is what is known so far of a chart's use of its files.
type trace struct {
	// names are the files and globs that are read. With a doubt, any other may be too.
	names map[string]bool
	doubt bool
	// keys are those under which some dict holds the context.
	keys map[string]bool
	// callsTpl is true if a text runs as a template with the context. decodes is true if a text may come from no file or value.
	callsTpl, decodes bool
	// literals are the strings in templates that are templates themselves.
	literals map[string]bool
	// calls has the names of the templates that get the context. callsAny is true if one name is computed.
	calls    map[string]bool
	callsAny bool
}

func newTrace() *trace {
	return &trace{names: map[string]bool{}, keys: map[string]bool{}, literals: map[string]bool{}, calls: map[string]bool{}}
}

// findings grows with each thing that the trace learns, so the trace is complete once another round leaves it as it is.
func (t *trace) findings() int {
	count := len(t.names) + len(t.keys) + len(t.literals) + len(t.calls)
	for _, found := range []bool{t.callsTpl, t.callsAny} {
		if found {
			count++
		}
	}
	return count
}

// scope is the trace of one template. Its methods return whether an expression may be, or may hold, the context.
type scope struct {
	*trace
	// holders are the variables that may hold the context. A name counts for the whole template.
	holders map[string]bool
	// matches are the variables that hold a match of a literal glob, inside its loop.
	matches []string
	// isText is true for what tpl runs. That may have been edited on the way, so even its literal names prove nothing.
	isText bool
}

// run traces a template, which gets the context or something else.
func (t *trace) run(template *parse.Tree, getsContext, isText bool) {
	s := &scope{trace: t, holders: map[string]bool{"$": getsContext}, isText: isText}
	s.list(template.Root, getsContext)
}

func (s *scope) doubtIf(condition bool) { s.doubt = s.doubt || condition }

func (s *scope) list(list *parse.ListNode, dot bool) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch n := node.(type) {
		case *parse.ActionNode:
			s.doubtIf(s.pipe(n.Pipe, dot) && len(n.Pipe.Decl) == 0)
		case *parse.IfNode:
			s.pipe(n.Pipe, dot)
			s.list(n.List, dot)
			s.list(n.ElseList, dot)
		case *parse.WithNode:
			s.list(n.List, s.pipe(n.Pipe, dot))
			s.list(n.ElseList, dot)
		case *parse.RangeNode:
			s.loop(n, dot)
		case *parse.TemplateNode:
			if n.Pipe != nil && s.pipe(n.Pipe, dot) {
				s.calls[n.Name] = true
			}
		}
	}
}

func (s *scope) loop(n *parse.RangeNode, dot bool) {
	s.doubtIf(s.pipe(n.Pipe, dot))
	outer := s.matches
	if len(n.Pipe.Decl) == 2 && !n.Pipe.IsAssign && isGlobOfFiles(n.Pipe) {
		s.matches = append(slices.Clip(outer), n.Pipe.Decl[0].Ident[0])
	}
	s.list(n.List, false)
	s.matches = outer
	s.list(n.ElseList, dot)
}

func isGlobOfFiles(pipe *parse.PipeNode) bool {
	words := pipe.Cmds[0].Args
	if inner, isNested := words[0].(*parse.PipeNode); isNested {
		return len(pipe.Cmds) == 1 && isGlobOfFiles(inner)
	}
	return len(pipe.Cmds) == 1 && strings.HasSuffix(words[0].String(), ".Files.Glob")
}

// argument is one of a command. It has no node if the command before it has given it.
type argument struct {
	node      parse.Node
	isContext bool
}

func (a argument) literal() (string, bool) {
	if text, isText := a.node.(*parse.StringNode); isText {
		return text.Text, true
	}
	return "", false
}

func (s *scope) pipe(pipe *parse.PipeNode, dot bool) bool {
	isContext := false
	for i, command := range pipe.Cmds {
		var arguments []argument
		for _, node := range command.Args[1:] {
			arguments = append(arguments, argument{node, s.term(node, nil, dot)})
		}
		if i > 0 {
			arguments = append(arguments, argument{nil, isContext})
		}
		isContext = s.term(command.Args[0], arguments, dot)
	}
	for _, variable := range pipe.Decl {
		name := variable.Ident[0]
		// An assignment reaches the lines above it, in a loop's next turn.
		s.doubtIf(slices.Contains(s.matches, name) || pipe.IsAssign && isContext && !s.holders[name])
		s.holders[name] = s.holders[name] || isContext
	}
	return isContext
}

func (s *scope) term(node parse.Node, arguments []argument, dot bool) bool {
	switch n := node.(type) {
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		return s.fields(dot, n.Ident, arguments)
	case *parse.VariableNode:
		return s.fields(s.holders[n.Ident[0]], n.Ident[1:], arguments)
	case *parse.ChainNode:
		return s.fields(s.term(n.Node, nil, dot), n.Field, arguments)
	case *parse.PipeNode:
		return s.pipe(n, dot)
	case *parse.IdentifierNode:
		return s.function(n.Ident, arguments)
	case *parse.StringNode:
		if strings.Contains(n.Text, "{{") {
			s.literals[n.Text] = true
		}
	}
	return false
}

var (
	methodsOfFiles   = []string{"Get", "GetBytes", "Lines", "Glob"}
	methodsOfContext = []string{"AsMap", "Encode", "PathValue", "Table", "YAML"}
)

func (s *scope) fields(isContext bool, names []string, arguments []argument) bool {
	for i, name := range names {
		if isContext && name == "Files" {
			s.readFiles(names[i+1:], arguments)
			return false
		}
		s.doubtIf(isContext && slices.Contains(methodsOfContext, name))
		isContext = isContext && s.keys[name]
	}
	return isContext
}

func (s *scope) readFiles(method []string, arguments []argument) {
	if s.isText || len(method) != 1 || !slices.Contains(methodsOfFiles, method[0]) || len(arguments) != 1 {
		s.doubt = true
	} else if name, isLiteral := arguments[0].literal(); isLiteral {
		s.names[name] = true
	} else {
		variable, _ := arguments[0].node.(*parse.VariableNode)
		s.doubtIf(variable == nil || method[0] == "Glob" || !slices.Contains(s.matches, variable.String()))
	}
}

func (s *scope) function(name string, arguments []argument) bool {
	s.decodes = s.decodes || slices.Contains([]string{"b32dec", "b64dec", "decryptAES", "lookup"}, name)
	if !slices.ContainsFunc(arguments, func(a argument) bool { return a.isContext }) {
		return false
	}
	switch name {
	case "empty", "eq", "hasKey", "keys", "kindIs", "kindOf", "len", "ne", "not", "typeIs", "typeOf":
		return false
	case "and", "append", "coalesce", "deepCopy", "default", "first", "last", "list", "mustDeepCopy", "omit", "or", "pick", "required", "ternary", "tuple":
	case "dict":
		s.store(arguments)
	case "set":
		s.doubtIf(!canHoldContext(arguments[0]))
		s.store(arguments[1:])
	case "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite":
		s.doubtIf(!canHoldContext(arguments[0]))
	case "get", "index":
		return s.index(arguments)
	case "include":
		s.include(arguments[0])
		return false
	case "tpl":
		s.callsTpl = true
		return false
	default:
		s.doubt = true
	}
	return true
}

// canHoldContext is true of a dict that is traced already, or that is new, so that nothing else refers to it.
func canHoldContext(dict argument) bool {
	node := dict.node
	if pipe, isPipe := node.(*parse.PipeNode); isPipe && len(pipe.Cmds) == 1 && len(pipe.Decl) == 0 {
		node = pipe.Cmds[0].Args[0]
	}
	function, _ := node.(*parse.IdentifierNode)
	return dict.isContext || function != nil && (function.Ident == "dict" || function.Ident == "deepCopy")
}

// store takes keys and values in turn.
func (s *scope) store(arguments []argument) {
	for pair := range slices.Chunk(arguments, 2) {
		if key, isLiteral := pair[0].literal(); pair[0].isContext || pair[len(pair)-1].isContext {
			// The chart's dependencies would find it in the values, and they are not traced from there.
			s.doubtIf(!isLiteral || key == "Values")
			s.keys[key] = true
		}
	}
}

func (s *scope) index(arguments []argument) bool {
	isContext := arguments[0].isContext
	for _, key := range arguments[1:] {
		if name, isLiteral := key.literal(); isLiteral {
			isContext = s.fields(isContext, []string{name}, nil)
		} else if _, isPosition := key.node.(*parse.NumberNode); !isPosition {
			s.doubtIf(isContext)
		}
	}
	return isContext
}

func (s *scope) include(template argument) {
	if name, isLiteral := template.literal(); isLiteral {
		s.calls[name] = true
		return
	}
	// A name that is made from the base path is that of one of the chart's own files, which all get the context anyway.
	s.callsAny = s.callsAny || template.node == nil || !strings.Contains(template.node.String(), ".Template.BasePath")
}
