// Command writers is a vet tool that keeps each part of a record to the one package that writes it.
// `make lint` runs it. The tags of record.Record name those packages.
package main

import (
	"go/ast"
	"go/types"
	"path"
	"reflect"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"
)

var analyzer = &analysis.Analyzer{
	Name: "writers",
	Doc:  "reports a write to a part of a record outside the package that owns that part",
	Run:  run,
}

func main() { unitchecker.Main(analyzer) }

// mayWriteAll are the packages that define the record and that migrate it.
var mayWriteAll = map[string]bool{"record": true, "migrate": true}

func run(pass *analysis.Pass) (any, error) {
	record := recordOf(pass.Pkg, map[*types.Package]bool{})
	if record == nil || mayWriteAll[pass.Pkg.Name()] {
		return nil, nil
	}
	parts := partsOf(record)
	for _, file := range pass.Files {
		if strings.HasSuffix(pass.Fset.File(file.Pos()).Name(), "_test.go") {
			continue
		}
		for node := range ast.Preorder(file) {
			for _, target := range writtenBy(node, pass.TypesInfo) {
				if field, writer := parts.writerOf(target, pass.TypesInfo); writer != "" && writer != pass.Pkg.Name() {
					pass.Reportf(target.Pos(), "only package %s writes the record's %s", writer, field.Name())
				}
			}
		}
	}
	return nil, nil
}

// recordOf finds the type record.Record among all that a package imports.
func recordOf(pkg *types.Package, seen map[*types.Package]bool) *types.Struct {
	if found := pkg.Scope().Lookup("Record"); found != nil && path.Base(pkg.Path()) == "record" {
		record, _ := found.Type().Underlying().(*types.Struct)
		return record
	}
	for _, imported := range pkg.Imports() {
		if !seen[imported] {
			seen[imported] = true
			if record := recordOf(imported, seen); record != nil {
				return record
			}
		}
	}
	return nil
}

// parts has the writer of each field.
type parts struct {
	// own has the fields of the parts themselves.
	own map[*types.Var]string
	// nested has those of the types within one part. A copy of such a value may be edited anywhere, so only a write through a pointer counts.
	nested map[*types.Var]string
}

func partsOf(record *types.Struct) parts {
	p := parts{map[*types.Var]string{}, map[*types.Var]string{}}
	for i := range record.NumFields() {
		part, writer := record.Field(i), reflect.StructTag(record.Tag(i)).Get("writer")
		fields, isStruct := part.Type().Underlying().(*types.Struct)
		if !isStruct {
			p.own[part] = writer
			continue
		}
		for field := range fields.Fields() {
			p.own[field] = writer
			p.addNested(field, writer)
		}
	}
	return p
}

func (p parts) addNested(field *types.Var, writer string) {
	t := field.Type().Underlying()
	if holder, holds := t.(interface{ Elem() types.Type }); holds {
		t = holder.Elem().Underlying()
	}
	fields, isStruct := t.(*types.Struct)
	if !isStruct {
		return
	}
	for nested := range fields.Fields() {
		switch known, isKnown := p.nested[nested]; {
		case nested.Pkg() != field.Pkg():
		case !isKnown:
			p.nested[nested] = writer
			p.addNested(nested, writer)
		case known != writer: // Several parts have the type.
			p.nested[nested] = ""
		}
	}
}

// writtenBy lists the places that a statement or a call of a built-in function changes.
func writtenBy(node ast.Node, info *types.Info) []ast.Expr {
	switch n := node.(type) {
	case *ast.AssignStmt:
		return n.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	case *ast.CallExpr:
		if name, isName := n.Fun.(*ast.Ident); isName && info.Types[name].IsBuiltin() {
			if name.Name == "delete" || name.Name == "clear" || name.Name == "copy" {
				return n.Args[:1]
			}
		}
	}
	return nil
}

// writerOf returns the field of a part that a place lies in, with its writer. That is empty for any other place.
func (p parts) writerOf(place ast.Expr, info *types.Info) (field *types.Var, writer string) {
	var nested *types.Var
	for {
		switch e := ast.Unparen(place).(type) {
		case *ast.IndexExpr:
			place = e.X
		case *ast.StarExpr:
			place = e.X
		case *ast.SelectorExpr:
			selection := info.Selections[e]
			if selection == nil {
				return field, writer
			}
			selected := selection.Obj().(*types.Var)
			if p.own[selected] != "" {
				return selected, p.own[selected]
			}
			if p.nested[selected] != "" {
				nested = selected
			}
			if nested == selected && selection.Indirect() {
				field, writer = nested, p.nested[nested]
			}
			place = e.X
		default:
			return field, writer
		}
	}
}
