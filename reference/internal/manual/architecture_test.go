package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// The page gives a path in code, and after it in parentheses the names that the file declares.
func TestTheArchitectureNamesRealCode(t *testing.T) {
	place := regexp.MustCompile("`([a-z]+/[\\w/.]*)`(?:\\s+\\((`[^)]+`)\\))?")
	checked := 0
	for _, match := range place.FindAllStringSubmatch(read(t, "../../../ARCHITECTURE.md"), -1) {
		paths := []string{filepath.Join("..", match[1]), filepath.Join("../..", match[1]), filepath.Join("../../..", match[1])}
		i := slices.IndexFunc(paths, func(path string) bool { _, err := os.Stat(path); return err == nil })
		if i < 0 {
			t.Errorf("there is no %s", match[1])
			continue
		}
		for _, name := range submatches(codeSpan, match[2]) {
			if checked++; !slices.Contains(declared(t, paths[i]), name) {
				t.Errorf("%s does not declare %s", match[1], name)
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d names were found on the page", checked)
	}
}

// declared returns a file's functions and types, and its methods and fields as Type.name.
func declared(t *testing.T, path string) (names []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			prefix := ""
			if node.Recv != nil {
				prefix = firstName(node.Recv.List[0].Type) + "."
			}
			names = append(names, prefix+node.Name.Name)
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
			if s, ok := node.Type.(*ast.StructType); ok {
				for _, field := range s.Fields.List {
					for _, name := range field.Names {
						names = append(names, node.Name.Name+"."+name.Name)
					}
				}
			}
		}
	}
	return names
}

func firstName(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
