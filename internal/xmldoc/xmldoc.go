// Package xmldoc turns the bytes of a BPMN or DMN file into a tree whose names
// no longer depend on the prefixes that the file happens to use.
package xmldoc

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/beevik/etree"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The namespaces of a Camunda Modeler file.
const (
	BPMN     = "http://www.omg.org/spec/BPMN/20100524/MODEL"
	BPMNDI   = "http://www.omg.org/spec/BPMN/20100524/DI"
	DC       = "http://www.omg.org/spec/DD/20100524/DC"
	DI       = "http://www.omg.org/spec/DD/20100524/DI"
	Zeebe    = "http://camunda.org/schema/zeebe/1.0"
	Modeler  = "http://camunda.org/schema/modeler/1.0"
	Camunda7 = "http://camunda.org/schema/1.0/bpmn"
	// Activiti is the namespace that Camunda 7's settings had at first.
	Activiti = "http://activiti.org/bpmn"
)

// MaxDepth is the limit on the nesting of elements.
const MaxDepth = 256

// Document is a parsed file. In its tree, the Space of each element and
// attribute is the namespace's URI and not a prefix.
type Document struct {
	Root *etree.Element

	text   []byte
	hadBOM bool
	lines  map[*etree.Element]int
}

// Error says why a file is not XML that Belay reads.
type Error struct {
	// Line is 0 if it is not known.
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Parse reads data in the encoding that its byte order mark or its declaration
// names. Its error is an *Error.
func Parse(data []byte) (*Document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{Message: err.Error()}
	}
	d := &Document{text: text, hadBOM: !bytes.Equal(text, data)}
	tree := etree.NewDocument()
	tree.ReadSettings = etree.ReadSettings{CharsetReader: d.decode, MaxDepth: MaxDepth}
	if err := tree.ReadFromBytes(text); err != nil {
		// etree says neither where nor, for an unclosed element, what.
		if _, located := d.scan(); located != nil {
			return nil, located
		}
		return nil, &Error{Message: err.Error()}
	}
	if roots := len(tree.ChildElements()); roots != 1 {
		return nil, &Error{Message: fmt.Sprintf("expected one root element, found %d", roots)}
	}
	d.Root = tree.Root()
	resolve(d.Root, map[string][]string{})
	return d, nil
}

// decode applies a declared encoding. A byte order mark overrules it, and a
// declaration that could be read without one is not in UTF-16, whatever it says.
func (d *Document) decode(label string, input io.Reader) (io.Reader, error) {
	if d.hadBOM || strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return input, nil
	}
	return charset.NewReaderLabel(label, input)
}

// Line returns the line on which e begins. The first call reads the file again.
func (d *Document) Line(e *etree.Element) int {
	if d.lines == nil {
		starts, _ := d.scan()
		d.lines = make(map[*etree.Element]int, len(starts))
		Walk(d.Root, func(e *etree.Element) bool {
			if i := len(d.lines); i < len(starts) {
				d.lines[e] = starts[i]
			}
			return true
		})
	}
	return d.lines[e]
}

// scan returns the first line of each element, in document order.
func (d *Document) scan() (starts []int, fault *Error) {
	decoder := xml.NewDecoder(bytes.NewReader(d.text))
	decoder.CharsetReader = d.decode
	for depth := 0; ; {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		var syntax *xml.SyntaxError
		switch {
		case errors.Is(err, io.EOF):
			return starts, nil
		case errors.As(err, &syntax):
			return starts, &Error{Line: syntax.Line, Message: syntax.Msg}
		case err != nil:
			return starts, &Error{Line: line, Message: err.Error()}
		}
		switch token.(type) {
		case xml.StartElement:
			starts = append(starts, line)
			depth++
			if depth > MaxDepth {
				return starts, &Error{Line: line, Message: fmt.Sprintf("elements are nested deeper than the limit of %d", MaxDepth)}
			}
		case xml.EndElement:
			depth--
		}
	}
}

// resolve replaces prefixes by URIs. bound holds the declarations of each
// prefix that are in force, innermost last.
func resolve(e *etree.Element, bound map[string][]string) {
	var declared []string
	for _, a := range e.Attr {
		if a.Space == "xmlns" {
			declared, bound[a.Key] = append(declared, a.Key), append(bound[a.Key], a.Value)
		} else if a.Space == "" && a.Key == "xmlns" {
			declared, bound[""] = append(declared, ""), append(bound[""], a.Value)
		}
	}
	uri := func(prefix string) string {
		if uris := bound[prefix]; len(uris) > 0 {
			return uris[len(uris)-1]
		}
		return prefix
	}
	e.Space = uri(e.Space)
	for i, a := range e.Attr {
		if a.Space != "" {
			e.Attr[i].Space = uri(a.Space)
		}
	}
	for child := range e.ChildElementsSeq() {
		resolve(child, bound)
	}
	for _, prefix := range declared {
		bound[prefix] = bound[prefix][:len(bound[prefix])-1]
	}
}
