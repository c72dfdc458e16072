package dmn

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// library holds the files that imports may refer to. They are parsed only if
// there is an import, and read only if one needs them.
type library struct {
	files   []File
	root    *reader
	readers []*reader
	// importable is the bytes that may still be imported.
	importable int
}

// imported is another model, with the name by which this one knows it.
type imported struct {
	name   string
	reader *reader // nil if the import has failed
}

func (l *library) inNamespace(namespace string) (found []*reader) {
	if l.readers == nil {
		l.readers = []*reader{l.root}
		for _, file := range l.files {
			if file.Name != l.root.file {
				l.readers = append(l.readers, newReader(file))
			}
		}
	}
	for _, r := range l.readers {
		if r.document != nil && attr(r.document.Root, "namespace") == namespace {
			found = append(found, r)
		}
	}
	return found
}

func (r *reader) readImports(files *library) {
	r.imports = map[string]imported{}
	for e := range r.children(r.document.Root, "import") {
		name, other := attr(e, "name"), r.resolveImport(e, files)
		r.imports[attr(e, "namespace")] = imported{name, other}
		if other == nil {
			continue
		}
		r.model.Imports = append(append(r.model.Imports, other.file), other.model.Imports...)
		other.declareNames(r.vocabulary)
		maps.Copy(r.resultTypes, other.resultTypes)
		for definition := range other.children(other.document.Root, "itemDefinition") {
			typeName := attr(definition, "name")
			r.vocabulary.Types[strings.TrimPrefix(name+"."+typeName, ".")] = other.vocabulary.Types[typeName]
		}
	}
	slices.Sort(r.model.Imports)
	r.model.Imports = slices.Compact(r.model.Imports)
}

// resolveImport finds and reads an imported model, or reports why it cannot.
func (r *reader) resolveImport(e *etree.Element, files *library) *reader {
	if kind := attr(e, "importType"); kind != "" && !strings.Contains(kind, "omg.org/spec/DMN/") {
		r.errorAt(e, "imports a file of the type %s; only DMN models can be imported", value.Brief(kind))
		return nil
	}
	namespace := attr(e, "namespace")
	candidates := slices.DeleteFunc(files.inNamespace(namespace), func(other *reader) bool { return other == r })
	if len(candidates) > 1 {
		location := path.Base(attr(e, "locationURI"))
		candidates = slices.DeleteFunc(candidates, func(other *reader) bool { return path.Base(other.file) != location })
		if len(candidates) != 1 {
			r.errorAt(e, "several files have the namespace %q; name one in locationURI", namespace)
			return nil
		}
	}
	if len(candidates) == 0 {
		r.errorAt(e, "no other file has the namespace %q; deploy the imported model together with this one", namespace)
		return nil
	}
	other := candidates[0]
	if other.model == nil {
		other.read(files)
	}
	switch {
	case !other.done:
		r.errorAt(e, "imports %q, which in turn imports this file", other.file)
	case other.failed:
		cause := other.problems[slices.IndexFunc(other.problems, func(p Problem) bool { return !p.Warning })]
		r.errorAt(e, "imports %q, which has an error in line %d: %s", other.file, cause.Line, cause.Message)
	case other.costOfImport() > files.importable:
		r.errorAt(e, "brings the imported models to over %d bytes, which is the limit, with each counted as often as it is imported; deploy them in parts", maxImportedBytes)
	default:
		files.importable -= other.costOfImport()
		return other
	}
	return nil
}

// costOfImport is the file's size, and a little for each that it passes on.
func (r *reader) costOfImport() int {
	const bytesPerImport = 128
	return r.bytes + bytesPerImport*len(r.model.Imports)
}

// reference resolves an href to an element of this file or of an imported one.
// If there is none it returns nil, and the problem is reported.
func (r *reader) reference(e *etree.Element) (target element, importName string) {
	href := attr(e, "href")
	namespace, id, found := strings.Cut(href, "#")
	if !found {
		namespace, id = "", href
	}
	source, isImported := r.imports[namespace]
	switch {
	case isImported && source.reader == nil:
		return nil, ""
	case isImported && source.reader.elements[id] != nil:
		return source.reader.elements[id], source.name
	case (namespace == "" || namespace == r.model.Namespace) && r.elements[id] != nil:
		return r.elements[id], ""
	}
	r.errorAt(e, "refers to %s, which is neither in this file nor in one that it imports", value.Brief(href))
	return nil, ""
}
