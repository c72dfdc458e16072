package form

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Document is a stored file, as a variable refers to it.
type Document struct {
	ID, Hash, Name, ContentType string
}

func documentOf(reference value) Document {
	id := member[string](reference, "documentId")
	return Document{
		ID: id, Hash: member[string](reference, "contentHash"),
		Name: cmp.Or(member[string](reference, "metadata", "fileName"), id), ContentType: member[string](reference, "metadata", "contentType"),
	}
}

// IsImage reports whether the document is a picture that cannot run scripts.
func (d Document) IsImage() bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"}, d.ContentType)
}

// IsPDF reports whether the document is for the browser's PDF viewer.
func (d Document) IsPDF() bool { return d.ContentType == "application/pdf" }

// references lists the references to documents in a value, which is one or a list of them.
func references(v value) []value {
	items, isList := v.([]value)
	if !isList {
		items = []value{v}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item value) bool { return documentOf(item).ID == "" })
}

// keptFiles is the text of each reference that was posted. Where only one file is allowed, a new one replaces the others.
func (p *part) keptFiles() []string {
	texts := slices.DeleteFunc(slices.Clone(p.typed), func(text string) bool { return documentOf(decode(text)).ID == "" || strings.Contains(text, "\n") })
	if last := len(texts) - 1; last > 0 && !p.allowsMany && !slices.Contains(p.shown, texts[last]) {
		return texts[last:]
	}
	return texts
}

// parseFiles gives a list even for one file.
func (p *part) parseFiles() value {
	var files []value
	for _, text := range p.keptFiles() {
		files = append(files, decode(text))
	}
	if files == nil {
		return nil
	}
	return files
}

// accepts reads a list such as ".pdf, image/*".
func accepts(list string, d Document) bool {
	contentType, _, _ := strings.Cut(strings.ToLower(d.ContentType), ";")
	return strings.TrimSpace(list) == "" || slices.ContainsFunc(strings.Split(strings.ToLower(list), ","), func(wanted string) bool {
		if wanted = strings.TrimSpace(wanted); strings.HasPrefix(wanted, ".") {
			return strings.HasSuffix(strings.ToLower(d.Name), wanted)
		}
		matches, _ := path.Match(wanted, contentType)
		return matches
	})
}

// refersTo reports whether the variables refer to a document, at any depth.
func (s *Sheet) refersTo(id string) bool {
	if s.held == nil {
		s.held = map[string]bool{}
		for _, d := range documentsIn(s.top.stored) {
			s.held[d.ID] = true
		}
	}
	return s.held[id]
}

// FindDocument looks for the reference to a document in a variable's JSON, at any depth.
func FindDocument(json []byte, id string) (Document, bool) {
	for _, d := range documentsIn(decode(string(json))) {
		if d.ID == id {
			return d, true
		}
	}
	return Document{}, false
}

func documentsIn(v value) (found []Document) {
	switch v := v.(type) {
	case *object:
		if d := documentOf(v); d.ID != "" {
			return []Document{d}
		}
		for _, item := range v.All() {
			found = append(found, documentsIn(item)...)
		}
	case []value:
		for _, item := range v {
			found = append(found, documentsIn(item)...)
		}
	}
	return found
}

// Picked is a file that the person has added, with the field and the text by which it was posted.
type Picked struct {
	Document
	Field, Text string
}

// Picked lists the files that a submission adds to the variables.
func (s *Sheet) Picked() (files []Picked) {
	walk(s.top.parts, func(p *part) {
		if p.Type != filePicker || !p.takesTyped() {
			return
		}
		for _, text := range p.keptFiles() {
			if !slices.Contains(p.shown, text) {
				files = append(files, Picked{documentOf(decode(text)), ValuePrefix + p.name, text})
			}
		}
	})
	return files
}
