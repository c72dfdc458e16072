package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

// go doc shows nothing of an alias but its comment.
func TestEachAliasOfTheEngineLeadsToItsDeclaration(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "../../engine/aliases.go", nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for _, declaration := range file.Decls {
		if d, ok := declaration.(*ast.GenDecl); ok && d.Tok == token.TYPE {
			for _, spec := range d.Specs {
				alias, comment := spec.(*ast.TypeSpec), d.Doc.Text()
				if link := "[" + types.ExprString(alias.Type) + "]"; !strings.HasPrefix(comment, alias.Name.Name+" ") || !strings.Contains(comment, link) {
					t.Errorf("%s needs a comment of its own, which says what it is and has the link %s", alias.Name, link)
				}
			}
		}
	}
}
