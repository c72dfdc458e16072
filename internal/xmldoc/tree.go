package xmldoc

import (
	"iter"
	"strings"
	"unicode"

	"github.com/beevik/etree"
)

// Walk visits e and, if visit returns true, everything in it, in document order.
func Walk(e *etree.Element, visit func(*etree.Element) bool) {
	if visit(e) {
		for child := range e.ChildElementsSeq() {
			Walk(child, visit)
		}
	}
}

// Is reports whether e has that namespace and name. Like the functions below,
// it takes a nil element for one that is empty.
func Is(e *etree.Element, space, tag string) bool {
	return e != nil && e.Tag == tag && e.Space == space
}

// Children yields the children of e that have that namespace and name.
func Children(e *etree.Element, space, tag string) iter.Seq[*etree.Element] {
	return func(yield func(*etree.Element) bool) {
		if e == nil {
			return
		}
		for child := range e.ChildElementsSeq() {
			if Is(child, space, tag) && !yield(child) {
				return
			}
		}
	}
}

// Child returns the first of Children, or nil.
func Child(e *etree.Element, space, tag string) *etree.Element {
	for child := range Children(e, space, tag) {
		return child
	}
	return nil
}

// Attr returns the value of an attribute that has no prefix, or "".
func Attr(e *etree.Element, name string) string { return AttrIn(e, "", name) }

// AttrIn returns the value of an attribute in a namespace, or "".
func AttrIn(e *etree.Element, space, name string) string {
	if e == nil {
		return ""
	}
	for _, a := range e.Attr {
		if a.Key == name && a.Space == space {
			return a.Value
		}
	}
	return ""
}

// Flag reads a boolean attribute, as XML Schema writes it. One that is empty or not there is unset.
func Flag(e *etree.Element, name string, unset bool) bool {
	value := strings.TrimSpace(Attr(e, name))
	return value == "true" || value == "1" || value == "" && unset
}

// Ref returns the id in an attribute that refers to another element. Some
// tools write it with the prefix of their own namespace.
func Ref(e *etree.Element, name string) string { return LocalName(Attr(e, name)) }

// LocalName returns a qualified name without its prefix.
func LocalName(name string) string {
	return strings.TrimSpace(name[strings.LastIndexByte(name, ':')+1:])
}

// Text returns the text directly inside e, without the white space around it.
func Text(e *etree.Element) string {
	if e == nil {
		return ""
	}
	var text strings.Builder
	for _, token := range e.Child {
		if data, ok := token.(*etree.CharData); ok {
			text.WriteString(data.Data)
		}
	}
	return strings.TrimSpace(text.String())
}

// InWords spells a tag as a person would: "service task".
func InWords(tag string) string {
	var words strings.Builder
	for _, r := range tag {
		if unicode.IsUpper(r) && words.Len() > 0 {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToLower(r))
	}
	return words.String()
}
