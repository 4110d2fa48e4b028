package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// printPlaces lists what cites each rule, kind by kind. A file of vectors takes one line.
func (m *matrix) printPlaces(w io.Writer, root fs.FS) {
	for _, r := range m.rows {
		fmt.Fprintf(w, "%s (%s; %s) %s\n%s\n", r.ID, r.roles(), r.Level, r.verdict(), r.Text)
		fmt.Fprintf(w, "  %-9s  spec/%s:%d\n", "rule", r.File, r.Line)
		for _, column := range columns {
			for rest := r.citedBy(column); len(rest) > 0; {
				c, all := rest[0], len(rest)
				rest = slices.DeleteFunc(rest, func(other citation) bool { return other == c || column == "vector" && other.file == c.file })
				note := functionAt(root, c)
				if more := all - len(rest) - 1; more > 0 && column == "vector" {
					note = fmt.Sprintf("and %d more", more)
				}
				fmt.Fprintf(w, "  %-9s  %s\n", column, strings.TrimSpace(c.place()+"  "+note))
			}
		}
		fmt.Fprintln(w)
	}
}

// functionAt names the Go function that holds a citation in its body or its comment, if there is one.
func functionAt(root fs.FS, c citation) string {
	text, err := fs.ReadFile(root, c.file)
	if err != nil || !strings.HasSuffix(c.file, ".go") {
		return ""
	}
	lines := token.NewFileSet()
	file, _ := parser.ParseFile(lines, c.file, text, parser.ParseComments) // as much of it as parses
	for _, decl := range file.Decls {
		f, ok := decl.(*ast.FuncDecl)
		if !ok {
			continue
		}
		start := f.Pos()
		if f.Doc != nil {
			start = f.Doc.Pos()
		}
		if c.line < lines.Position(start).Line || c.line > lines.Position(f.End()).Line {
			continue
		}
		if f.Recv == nil {
			return f.Name.Name
		}
		return strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*") + "." + f.Name.Name
	}
	return ""
}
