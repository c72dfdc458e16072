package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// order lists the folders so that each imports only those before it. An entry
// stands for all below it, except that each package of internal/ needs its own.
var order = []string{
	"internal/grow",
	"internal/chunks",
	"internal/jsonparts",
	"internal/panics",
	"internal/seam",
	"internal/text/brief",
	"internal/text/excerpt",
	"internal/text/suggest",
	"internal/text/terminal",
	"internal/tracecontext",
	"internal/xmldoc",
	"expressions",
	"bpmn",
	"boundary",
	"api",
	"internal/progress",
	"internal/refuse",
	"internal/room",
	"internal/state",
	"interpreter",
	"internal/sqldb",
	"internal/figures",
	"internal/search",
	"persistence",
	"engine",
	"connectors",
	"internal/wire",
	"internal/client",
	"internal/load",
	"internal/project",
	"internal/sandbox",
	"internal/scenario",
	"internal/trial",
	"internal/explore",
	"internal/rehearse",
	"fixtures",
	"internal/demo",
	"server",
	"cmd",
	"internal/image",
	// No product code may import these.
	"internal/testkit",
	"test",
}

const (
	module         = "github.com/belay-bpmn/belay/"
	mostImportable = 14
)

// place is the folder's position in the order, or -1.
func place(folder string) int {
	return slices.IndexFunc(order, func(entry string) bool {
		coversBelow := !strings.HasPrefix(entry, "internal/") || entry == "internal/testkit"
		return folder == entry || coversBelow && strings.HasPrefix(folder, entry+"/")
	})
}

// source is a Go file that is not a test.
type source struct {
	name, packageName string
	// imports has the folders of this module.
	imports []string
}

func sources(t *testing.T) (all []source) {
	root := os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() {
			_, notModule := fs.Stat(root, name+"/go.mod")
			if notModule == nil || entry.Name() == "testdata" || entry.Name() == "node_modules" || entry.Name()[0] == '.' {
				return fs.SkipDir
			}
		} else if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			all = append(all, read(t, name))
		}
		return nil
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("found %d files: %v", len(all), err)
	}
	return all
}

func read(t *testing.T, name string) source {
	file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	s := source{name: name, packageName: file.Name.Name}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if folder, isOurs := strings.CutPrefix(imported, module); isOurs {
			s.imports = append(s.imports, folder)
		}
	}
	return s
}

func TestImportsFollowTheOrder(t *testing.T) {
	for _, s := range sources(t) {
		own := place(path.Dir(s.name))
		if own < 0 {
			t.Errorf("%s has no place: add its folder to the order in test/layout", s.name)
			continue
		}
		for _, folder := range s.imports {
			if place(folder) > own {
				t.Errorf("%s imports %s, which comes later in the order", s.name, folder)
			}
		}
	}
}

func TestFewPackagesCanBeImported(t *testing.T) {
	importable := map[string]bool{}
	for _, s := range sources(t) {
		// A suite under test/ has only its package comment outside its tests.
		isSuite := strings.HasPrefix(s.name, "test/") && path.Base(s.name) == "doc.go"
		if s.packageName != "main" && !isSuite && !strings.Contains("/"+s.name, "/internal/") {
			importable[path.Dir(s.name)] = true
		}
	}
	if len(importable) > mostImportable {
		t.Errorf("%d packages can be imported, and %d may: %v", len(importable), mostImportable, slices.Sorted(maps.Keys(importable)))
	}
}
