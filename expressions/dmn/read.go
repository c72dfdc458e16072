package dmn

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// File is a file of the same deployment, which a model may import.
type File struct {
	Name string
	Data []byte
}

// Problem is an error, which refuses a file, or a warning. It has the fields
// of bpmn.Problem, and converts to it.
type Problem struct {
	File        string
	Line        int // from 1, or 0 if the problem has no place in the file
	ElementType string
	ElementID   string
	ElementName string
	Warning     bool
	Message     string
}

// Read reads a DMN file and reports all of its problems, in the order of their
// lines. The model is nil if any is an error. Imports are looked for among the
// other files, which may include this one and files that are not DMN.
func Read(name string, data []byte, others ...File) (*Model, []Problem) {
	r := newReader(File{name, data})
	r.read(&library{files: others, root: r, importable: math.MaxInt})
	return r.result()
}

// maxImportedBytes bounds the work of ReadAll, since each importer takes in the names of what it imports.
const maxImportedBytes = 64 << 20

// ReadAll is Read for each of some files that may import each other, and reads each only once.
func ReadAll(files ...File) (models []*Model, problems [][]Problem) {
	all := &library{importable: maxImportedBytes}
	for _, file := range files {
		all.readers = append(all.readers, newReader(file))
	}
	for _, r := range all.readers {
		if r.model == nil {
			r.read(all)
		}
		model, found := r.result()
		models, problems = append(models, model), append(problems, found)
	}
	return models, problems
}

func (r *reader) result() (*Model, []Problem) {
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if r.failed {
		return nil, r.problems
	}
	return r.model, r.problems
}

var modelNamespace = regexp.MustCompile(`^https?://www\.omg\.org/spec/DMN/\d{8}/(?:MODEL/?|dmn\.xsd)$`)

// reader reads one file.
type reader struct {
	file     string
	bytes    int
	document *xmldoc.Document // nil if the file is not DMN
	model    *Model           // nil until reading starts
	done     bool
	failed   bool
	problems []Problem

	imports     map[string]imported // by namespace
	elements    map[string]element  // by id
	vocabulary  *syntax.Vocabulary
	resultTypes map[*value.Type]*value.Type // of the function types
	visible     map[string]bool             // what the element that is being read may call
	// Tables repeat their cells, so each text is compiled once.
	testCells   map[string]*compile.Tests
	outputCells map[string]*compile.Program
}

func newReader(file File) *reader {
	r := &reader{file: file.Name, bytes: len(file.Data)}
	document, err := xmldoc.Parse(file.Data)
	var located *xmldoc.Error
	switch {
	case errors.As(err, &located):
		r.add(Problem{Line: located.Line, Message: "the file is not well-formed XML: " + located.Message})
	case document.Root.Tag != "definitions" || !modelNamespace.MatchString(document.Root.Space):
		r.add(Problem{Line: document.Line(document.Root), Message: fmt.Sprintf(
			"the file is not DMN: its root element is %s in the namespace %s", value.Brief(document.Root.Tag), value.Brief(document.Root.Space))})
	default:
		r.document = document
	}
	return r
}

func (r *reader) add(problem Problem) {
	problem.File = r.file
	r.problems, r.failed = append(r.problems, problem), r.failed || !problem.Warning
}

func (r *reader) errorAt(e *etree.Element, format string, arguments ...any) {
	r.report(e, false, fmt.Sprintf(format, arguments...))
}

func (r *reader) warnAt(e *etree.Element, format string, arguments ...any) {
	r.report(e, true, fmt.Sprintf(format, arguments...))
}

// maxShown keeps a long id or name from being repeated in full for each problem.
const maxShown = 1000

// report places a problem at e's line, and names the top-level element around e.
func (r *reader) report(e *etree.Element, warning bool, message string) {
	owner := e
	for owner != r.document.Root && owner.Parent() != r.document.Root {
		owner = owner.Parent()
	}
	r.add(Problem{
		Line: r.document.Line(e), Warning: warning, Message: message,
		ElementType: xmldoc.InWords(owner.Tag), ElementID: excerpt.Clip(maxShown, attr(owner, "id")), ElementName: excerpt.Clip(maxShown, attr(owner, "name")),
	})
}

func attr(e *etree.Element, name string) string { return strings.TrimSpace(xmldoc.Attr(e, name)) }

func (r *reader) child(e *etree.Element, tag string) *etree.Element {
	return xmldoc.Child(e, r.document.Root.Space, tag)
}

func (r *reader) children(e *etree.Element, tag string) iter.Seq[*etree.Element] {
	return xmldoc.Children(e, r.document.Root.Space, tag)
}

// text returns the FEEL within a literal expression or unary tests.
func (r *reader) text(e *etree.Element) string { return xmldoc.Text(r.child(e, "text")) }

func (r *reader) read(files *library) {
	if r.document == nil {
		return
	}
	root := r.document.Root
	r.model = &Model{ID: attr(root, "id"), Name: attr(root, "name"), Namespace: attr(root, "namespace")}
	r.model.ID = cmp.Or(r.model.ID, r.model.Name)
	r.elements, r.resultTypes = map[string]element{}, map[*value.Type]*value.Type{}
	r.testCells, r.outputCells = map[string]*compile.Tests{}, map[string]*compile.Program{}
	r.vocabulary = &syntax.Vocabulary{Types: map[string]*value.Type{}}

	r.readImports(files)
	r.declareNames(r.vocabulary)
	r.readTypes()
	r.readGraph()
	r.done = true
}

// declareNames collects the names that may hold spaces and symbols in FEEL.
func (r *reader) declareNames(vocabulary *syntax.Vocabulary) {
	xmldoc.Walk(r.document.Root, func(e *etree.Element) bool {
		switch e.Tag {
		case "decision":
			vocabulary.Declare(attr(e, "id"))
		case "variable", "formalParameter", "itemDefinition", "itemComponent", "column", "output", "import",
			"businessKnowledgeModel", "decisionService":
			vocabulary.Declare(attr(e, "name"))
		}
		return e.Tag != "rule" && e.Space == r.document.Root.Space
	})
}
